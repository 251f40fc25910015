// The members of Model that touch files.
#include "abreast/paths.h"
#include "formats/archive.h"
#include "formats/mjcf/context.h"
#include "formats/mjcf/schema.h"
#include "formats/model_edit.h"
#include "formats/urdf/urdf.h"
#include "model/limits.h"

namespace abreast {
namespace {

// The robot as one MJCF tree.
MjcfDocument read_robot(FileReader& reader) {
  const Path& main = reader.files().main;
  const Source file = reader.source(main);
  std::size_t elements = 0;
  XmlElement root = parse_xml(reader.read(main, limits::kXmlBytes, file), file, elements);
  if (root.name == "robot") return translate_urdf(root, reader);
  if (root.name != "mujoco") {
    root.source.fail("a robot file starts with <mujoco> (MJCF) or <robot> (URDF)");
  }
  const UrdfOptions& options = reader.files().options;
  if (options.floating_base || options.ground || options.self_collision ||
      !options.package_dirs.empty()) {
    file.fail(
        "floating_base, ground, self_collision and package_dirs are for URDF; an MJCF file says "
        "these things itself");
  }
  return assemble_mjcf(std::move(root), reader, elements);
}

MjcfDocument read_document(FileReader& reader) {
  MjcfDocument document = read_robot(reader);
  apply_model_edits(reader.files(), document);
  return document;
}

Model read_model(FileReader reader) {
  const MjcfDocument document = read_document(reader);
  auto data = std::make_shared<ModelData>(compile(read_mjcf(document, reader)));
  if (reader.files().options.ground) lift_onto_ground(*data, reader.source(reader.files().main));
  data->files = std::make_shared<const ModelFiles>(reader.release());
  return Model(std::move(data));
}

Path absolute_path(const Path& path) {
  std::error_code ignored;
  return path.empty() ? std::filesystem::current_path(ignored)
                      : std::filesystem::absolute(expand_path(path), ignored);
}

const ModelFiles& files_of(const ModelData& data) {
  if (!data.files) throw ModelError("this model was not read from a file");
  return *data.files;
}

}  // namespace

Model Model::load(const Path& path, const UrdfOptions& options) {
  ModelFiles files{absolute_path(path), options, {}, {}};
  for (auto& [name, folder] : files.options.package_dirs) folder = absolute_path(folder);
  return read_model(FileReader(std::move(files), true));
}

Model Model::from_xml_string(const std::string& xml,
                             const std::map<std::string, std::string>& assets, const Path& folder) {
  const Path base = absolute_path(folder);
  ModelFiles files{base / "<string>", {}, {}, {}};
  files.contents[files.main] = xml;
  for (const auto& [name, bytes] : assets) {
    // As in MuJoCo, a bare name matches a file of that name in any folder.
    const Path path =
        Path(name).has_parent_path() ? (base / name).lexically_normal() : handed_over(name);
    files.present.insert(path);
    files.contents[path] = bytes;
  }
  return read_model(FileReader(std::move(files), true));
}

Model Model::with_options(const std::map<std::string, std::string>& options) const {
  const Source source{"with_options", 0, ""};
  XmlElement model_edit{"mujoco", source};
  XmlElement& option = model_edit.add("option", source);
  XmlElement& flag = option.add("flag", source);
  for (const auto& [name, value] : options)
    (value == "enable" || value == "disable" ? flag : option).set(name, value);
  check_schema(model_edit);
  // Reading the options alone reports a bad value under this name, and before any slow work.
  Description checked;
  read_options(MjcfContext(model_edit), model_edit, checked);
  return edit_model(*this, model_edit);
}

Model Model::from_archive(const std::string& archive) {
  return read_model(FileReader(read_archive(archive), false));
}

Model edit_model(const Model& model, const XmlElement& model_edit) {
  ModelFiles files = files_of(model.data());
  record_model_edit(files, model_edit);
  return read_model(FileReader(std::move(files), false));
}

Model detail::edited(const Model& model, const std::string& model_edit) {
  std::size_t elements = 0;
  return edit_model(model, parse_xml(model_edit, {"the task's scene", 0, ""}, elements));
}

std::string Model::to_mjcf() const {
  FileReader as_loaded(files_of(*data_), false);
  MjcfDocument document = read_document(as_loaded);
  if (as_loaded.files().options.ground) copy_lift(*data_, document);
  FileReader with_visuals(as_loaded.release(), true);
  return write_mjcf(document, with_visuals);
}

std::string Model::to_archive() const { return write_archive(files_of(*data_)); }

}  // namespace abreast
