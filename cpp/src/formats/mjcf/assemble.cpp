// Makes one tree in today's MJCF out of a file and those that it includes or attaches.
#include <algorithm>

#include "formats/attributes.h"
#include "formats/locating.h"
#include "formats/mjcf/composition.h"
#include "formats/mjcf/schema.h"
#include "model/limits.h"

namespace abreast {
namespace {

class Includer {
 public:
  Includer(FileReader& reader, const Path& main, std::size_t& elements,
           std::vector<std::string>& notes)
      : reader_(reader),
        folder_(main.parent_path()),
        notes_(notes),
        elements_(elements),
        bytes_(reader.files().contents.at(main).size()),
        open_{main.lexically_normal()} {}

  void expand(XmlElement& element, std::size_t depth) {
    element.source.check_limit(depth + open_.size() - 1, limits::kDepth, "nested elements");
    std::vector<XmlElement> children;
    for (XmlElement& child : element.children) {
      if (child.name == "include") {
        std::ranges::move(include(child, depth).children, std::back_inserter(children));
      } else {
        expand(child, depth + 1);
        children.push_back(std::move(child));
      }
    }
    element.children = std::move(children);
  }

 private:
  XmlElement include(const XmlElement& element, std::size_t depth) {
    const Source source = element.source_of("file");
    const Search search = locate_file(reader_, Attributes(element).required_text("file"),
                                      {folder_, open_.back().parent_path()}, source);
    if (!search.found) source.fail("the file is missing; " + search.places);
    if (search.guessed) notes_.push_back(source.message(guess_note(*search.found)));
    const Path path = search.found->lexically_normal();
    if (std::ranges::find(open_, path) != open_.end()) {
      source.fail("include cycle: this file is already being included; remove one <include>");
    }
    if (!included_.insert(path).second) {
      source.fail("this file is already included elsewhere; remove one <include>");
    }
    source.check_limit(included_.size(), limits::kIncludes, "included files");
    const std::string& bytes = reader_.read(*search.found, limits::kXmlBytes, source);
    bytes_ += bytes.size();
    source.check_limit(bytes_, limits::kXmlBytes, "bytes of XML, includes counted");

    XmlElement root = parse_xml(bytes, reader_.source(path), elements_);
    open_.push_back(path);
    expand(root, depth);
    open_.pop_back();
    return root;
  }

  FileReader& reader_;
  Path folder_;
  std::vector<std::string>& notes_;
  std::size_t& elements_;
  std::size_t bytes_;
  std::vector<Path> open_;
  std::set<Path> included_;
};

void drop(XmlElement& element, std::string_view attribute, std::vector<std::string>& notes) {
  if (element.find(attribute) == nullptr) return;
  notes.push_back(element.source_of(attribute).message("ignored: MuJoCo no longer has it"));
  element.erase(attribute);
}

void stop_filtered_collisions(XmlElement& element) {
  if (element.name == "geom") element.set("contype", 0.0).set("conaffinity", 0.0);
  for (XmlElement& child : element.children) stop_filtered_collisions(child);
}

// <option collision> chose between explicit pairs, filtered pairs, and both.
void apply_collision_option(XmlElement& root, int choice) {
  for (XmlElement& section : root.children) {
    if (choice == 1 && section.name == "worldbody") stop_filtered_collisions(section);
    if (choice == 2 && section.name == "contact") {
      std::erase_if(section.children, [](const XmlElement& entry) { return entry.name == "pair"; });
    }
  }
}

void update_flags(XmlElement& flags, std::vector<std::string>& notes) {
  drop(flags, "sensornoise", notes);
  if (flags.find("passive") == nullptr) return;
  const std::string value = *flags.find("passive");
  flags.set("spring", value).set("damper", value).erase("passive");
}

void update_old_spellings(MjcfDocument& document) {
  int collision = 0;
  for (XmlElement& section : document.root.children) {
    if (section.name == "compiler") drop(section, "convexhull", document.notes);
    if (section.name != "option") continue;
    if (section.find("collision") != nullptr) {
      collision = Attributes(section).choice("collision", "all predefined dynamic", 0);
      document.notes.push_back(section.source_of("collision").message("applied as in MuJoCo 2"));
      section.erase("collision");
    }
    for (const char* name : {"mpr_iterations", "mpr_tolerance", "apirate"}) {
      drop(section, name, document.notes);
    }
    for (XmlElement& flags : section.children) update_flags(flags, document.notes);
  }
  apply_collision_option(document.root, collision);
}

// `mains` has the model's main file, after those of the models that it is attached to.
MjcfDocument assemble(XmlElement root, const std::vector<Path>& mains, FileReader& reader,
                      std::size_t& elements) {
  MjcfDocument document{std::move(root)};
  Includer(reader, mains.back(), elements, document.notes).expand(document.root, 1);
  update_old_spellings(document);
  check_schema(document.root);
  const auto open_model = [&](const XmlElement& asset) {
    const Source source = asset.source_of("file");
    const Path beside = (reader.folder() / asset.source.file).parent_path();
    const Search search = locate_file(reader, Attributes(asset).required_text("file"),
                                      {mains.back().parent_path(), beside}, source);
    if (!search.found) source.fail("the file is missing; " + search.places);
    const Path& path = *search.found;
    if (std::ranges::count(mains, path) > 0) source.fail("a model cannot be a part of itself");
    source.check_limit(mains.size(), limits::kAttachDepth, "nested models");
    std::vector<Path> inner = mains;
    inner.push_back(path);
    XmlElement tree =
        parse_xml(reader.read(path, limits::kXmlBytes, source), reader.source(path), elements);
    if (tree.name != "mujoco") source.refuse("attaching a model that is not MJCF");
    MjcfDocument model = assemble(std::move(tree), inner, reader, elements);
    std::ranges::move(model.notes, std::back_inserter(document.notes));
    return std::pair{std::move(model.root), path.parent_path()};
  };
  compose(document.root, open_model, reader, elements, document.notes);
  return document;
}

}  // namespace

MjcfDocument assemble_mjcf(XmlElement root, FileReader& reader, std::size_t elements) {
  return assemble(std::move(root), {reader.files().main}, reader, elements);
}

}  // namespace abreast
