// Writes a document so that MuJoCo loads it from any folder: each asset gets its absolute path, or
// is written out in full if MuJoCo could not read it from there.
#include <algorithm>
#include <charconv>

#include "formats/meshes/meshes.h"
#include "formats/mjcf/context.h"
#include "formats/text.h"
#include "model/limits.h"

namespace abreast {
namespace {

constexpr std::size_t kMostStlFaces = 200'000;  // that MuJoCo reads

// In single precision, as MuJoCo keeps them.
void append(std::string& text, auto number) {
  std::array<char, 24> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr).append(" ");
}

void write_out(const TriangleMesh& mesh, XmlElement& element) {
  std::string vertices;
  std::string faces;
  for (const Vector3& vertex : mesh.vertices) {
    for (const double value : vertex) append(vertices, static_cast<float>(value));
  }
  for (const Triangle& triangle : mesh.triangles) {
    for (const int corner : triangle) append(faces, corner);
  }
  element.erase("file");
  element.erase("content_type");
  element.set("vertex", std::move(vertices));
  if (!faces.empty()) element.set("face", std::move(faces));
}

bool mujoco_reads(std::string_view bytes, std::string_view extension, const TriangleMesh& mesh) {
  if (extension == ".stl") return is_binary_stl(bytes) && mesh.triangles.size() <= kMostStlFaces;
  if (extension != ".obj") return extension == ".msh";
  return mesh.later_objects == 0 && mujoco_reads_obj(bytes);
}

// MuJoCo drops ".." with the name before it, which leads elsewhere if that name is a symbolic link.
// The file itself may be a link too, but its target might have another extension.
std::string path_for_mujoco(const Path& path) {
  if (path == path.lexically_normal()) return path.string();
  std::error_code ignored;
  return (std::filesystem::weakly_canonical(path.parent_path(), ignored) / path.filename())
      .string();
}

class Exporter {
 public:
  Exporter(const MjcfDocument& document, FileReader& reader)
      : context_(document.root),
        from_urdf_(document.from_urdf),
        reader_(reader),
        loaded_(without_contents(reader.files()), false),
        disk_({reader.files().main, {}, {}, {}}, true) {}

  void rewrite(XmlElement& element) {
    std::erase_if(element.attributes, [](const auto& attribute) {
      return attribute.first.starts_with("xmlns") || attribute.first.starts_with("xsi:");
    });
    if (element.name == "compiler") {
      for (const char* name : {"assetdir", "meshdir", "texturedir", "strippath"})
        element.erase(name);
    }
    if (element.name == "camera") element.erase("orthographic");
    if (element.name == "texture") rewrite_texture(element);
    if (element.find("file") != nullptr) {
      if (element.name == "mesh") rewrite_mesh(element);
      if (element.name == "hfield") rewrite_height_field(element);
      if (element.name == "skin" && !set_path(element, "file", "meshdir")) element.name.clear();
    }
    for (XmlElement& child : element.children) rewrite(child);
    std::erase_if(element.children, [](const XmlElement& child) { return child.name.empty(); });
  }

 private:
  static ModelFiles without_contents(const ModelFiles& files) {
    ModelFiles names{files.main, files.options, files.present, {}};
    if (const auto home = files.contents.find("~"); home != files.contents.end())
      names.contents.insert(*home);
    return names;
  }

  // A file that has appeared since the load must not take the place of the one that was found.
  std::optional<Path> locate(const XmlElement& element) {
    const std::optional<Path> path = context_.locate(loaded_, element, "file", "meshdir").found;
    return path ? path : context_.locate(reader_, element, "file", "meshdir").found;
  }

  // Whether the file is still there, as it was when the model was read.
  bool is_on_disk(const Path& path, std::string_view bytes) {
    try {
      return is_utf8(path.string()) && disk_.read(path, limits::kAssetBytes, {}) == bytes;
    } catch (const ModelError&) {
      return false;
    }
  }

  bool set_path(XmlElement& element, const char* attribute, const char* folder) {
    if (Attributes(element).text(attribute).empty()) return false;
    const Search search = context_.locate(disk_, element, attribute, folder);
    if (!search.found || !is_utf8(search.found->string())) return false;
    element.set(attribute, path_for_mujoco(*search.found));
    return true;
  }

  void rewrite_texture(XmlElement& element) {
    const std::string name = asset_name(element);
    bool complete = true;
    for (const char* side :
         {"file", "fileback", "filedown", "filefront", "fileleft", "fileright", "fileup"}) {
      if (element.find(side) != nullptr) complete &= set_path(element, side, "texturedir");
    }
    if (complete && !name.empty()) element.set("name", name);
    if (complete) return;
    std::erase_if(element.attributes,
                  [](const auto& attribute) { return attribute.first != "type"; });
    element.set("builtin", "flat").set("width", 1).set("height", 1);
    if (!name.empty()) element.set("name", name);
  }

  // The model was compiled, so a mesh that cannot be read is only drawn. A speck takes its place.
  void rewrite_mesh(XmlElement& element) {
    element.set("name", asset_name(element));
    if (link_or_write_out(element)) return;
    write_out({{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {}}, element);
    element.set("scale", "0.001 0.001 0.001");
  }

  bool link_or_write_out(XmlElement& element) {
    const std::optional<Path> path = locate(element);
    if (!path) return false;
    try {
      const std::string& bytes = reader_.read(*path, limits::kAssetBytes, element.source);
      const std::string extension = mesh_extension(element, *path);
      TriangleMesh mesh = read_mesh(bytes, extension, element.source);
      // MJCF means a file's first object, and URDF all of them.
      if (!from_urdf_)
        mesh.triangles.resize(mesh.triangles.size() - std::exchange(mesh.later_objects, 0));
      if (mujoco_reads(bytes, extension, mesh) && is_on_disk(*path, bytes)) {
        element.set("file", path_for_mujoco(*path));
      } else {
        write_out(mesh, element);
      }
      return mesh.vertices.size() >= 4;
    } catch (const ModelError&) {
      return false;
    }
  }

  void rewrite_height_field(XmlElement& element) {
    const Path path = locate(element).value_or("");
    const HeightField field = read_height_field(context_, element, reader_);
    element.set("name", field.name).set("file", path_for_mujoco(path));
    if (is_on_disk(path, reader_.read(path, limits::kAssetBytes, element.source))) return;
    std::string heights;
    for (int row = field.rows - 1; row >= 0; --row) {
      for (int i = 0; i < field.columns; ++i)
        append(heights, field.heights[row * field.columns + i]);
    }
    element.erase("file");
    element.erase("content_type");
    element.set("nrow", field.rows).set("ncol", field.columns).set("elevation", std::move(heights));
  }

  MjcfContext context_;
  bool from_urdf_;
  FileReader& reader_;  // the files as they were read
  FileReader loaded_;   // only which were found
  FileReader disk_;
};

}  // namespace

std::string write_mjcf(const MjcfDocument& document, FileReader& reader) {
  XmlElement root = document.root;
  Exporter(document, reader).rewrite(root);
  return write_xml(root);
}

}  // namespace abreast
