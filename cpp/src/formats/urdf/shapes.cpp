// <collision> and <visual>, and the search for their meshes.
#include <algorithm>

#include "formats/locating.h"
#include "formats/text.h"
#include "formats/urdf/parts.h"
#include "model/limits.h"
#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;

// Half-sizes, as MJCF has them.
std::vector<double> primitive_size(const XmlElement& shape) {
  const Attributes attributes(shape);
  if (shape.name == "box") {
    attributes.require("size");
    const Vector3 half = attributes.numbers<3>("size", {}) / 2;
    return {half.begin(), half.end()};
  }
  attributes.require("radius");
  if (shape.name == "sphere") return {attributes.number("radius", 0)};
  attributes.require("length");
  return {attributes.number("radius", 0), attributes.number("length", 0) / 2};
}

const XmlElement& geometry_of(const XmlElement& shape) {
  constexpr std::string_view kShapes = "box cylinder sphere capsule mesh";
  const XmlElement* geometry = shape.child("geometry");
  if (geometry == nullptr || geometry->children.empty()) {
    shape.source.fail("it has no <geometry> with a shape in it");
  }
  for (const XmlElement& child : geometry->children) {
    if (word_index(kShapes, child.name) >= 0) return child;
  }
  const XmlElement& unknown = geometry->children.front();
  unknown.source.fail("not a shape that URDF has" + nearest_word(kShapes, unknown.name).text());
}

}  // namespace

UrdfShapes::UrdfShapes(const XmlElement& robot, FileReader& reader, MjcfDocument& document)
    : reader_(reader), document_(document), assets_{"asset", robot.source} {
  const XmlElement* block = robot.child("mujoco");
  if (const XmlElement* compiler = block == nullptr ? nullptr : block->child("compiler")) {
    mesh_folder_ = named_folder(reader, Attributes(*compiler).text("meshdir"), compiler->source);
  }
  std::vector<const XmlElement*> materials = robot.all("material");
  for (const XmlElement* link : robot.all("link")) {
    for (const XmlElement* visual : link->all("visual"))
      materials.push_back(visual->child("material"));
  }
  for (const XmlElement* material : materials) {
    if (material == nullptr || material->child("color") == nullptr) continue;
    colours_.try_emplace(Attributes(*material).text("name"), material->child("color"));
  }
}

void UrdfShapes::add_geoms(const UrdfLink& link, XmlElement& body) {
  geoms_ += link.element->all("collision").size() + link.element->all("visual").size();
  link.element->source.check_limit(geoms_, limits::kGeoms, "geoms");
  const bool has_visuals = link.element->child("visual") != nullptr;
  int count = 0;
  for (const XmlElement* collision : link.element->all("collision")) {
    std::optional<XmlElement> geom = make_geom(*collision, true);
    if (!geom) continue;
    geom->set("name", link.name + "_collision_" + std::to_string(count++));
    geom->set("conaffinity", reader_.files().options.self_collision ? 1 : 0);
    if (has_visuals) geom->set("group", 3);  // which MuJoCo does not draw
    body.children.push_back(std::move(*geom));
  }
  for (const XmlElement* visual : link.element->all("visual")) {
    try {
      std::optional<XmlElement> geom = make_geom(*visual, false);
      if (!geom) continue;
      geom->set("contype", 0.0).set("conaffinity", 0.0).set("group", 1);
      paint(*visual, *geom);
      body.children.push_back(std::move(*geom));
    } catch (const ModelError& error) {
      document_.notes.push_back(std::string(error.what()) + " (this visual was left out)");
    }
  }
}

std::optional<XmlElement> UrdfShapes::make_geom(const XmlElement& shape, bool collides) {
  const XmlElement& geometry = geometry_of(shape);
  XmlElement geom{"geom", geometry.source};
  geom.set("type", geometry.name);
  set_pose(geom, read_origin(shape));
  if (geometry.name == "mesh") return geom.set("mesh", add_mesh(geometry, collides));
  const std::vector<double> size = primitive_size(geometry);
  if (std::ranges::min(size) < 0) geometry.source.fail("a size is negative");
  if (std::ranges::min(size) > 0) return geom.set("size", size);
  document_.notes.push_back(geometry.source.message("left out: one of its sizes is zero"));
  return std::nullopt;
}

std::string UrdfShapes::add_mesh(const XmlElement& mesh, bool collides) {
  const Attributes attributes(mesh);
  const Source source = mesh.source_of("filename");
  const std::string filename = attributes.required_text("filename");
  Vector3 scale =
      attributes.numbers<3>("scale", {1, 1, 1}, attributes.list("scale").size() == 1 ? 1 : 3);
  if (attributes.list("scale").size() == 1) scale.fill(scale[0]);
  if (scale[0] * scale[1] * scale[2] == 0) attributes.fail("scale", "must not be zero");
  const std::string key = (collides ? "c" : "v") + to_text(scale) + " " + filename;
  if (const auto known = mesh_names_.find(key); known != mesh_names_.end()) return known->second;

  const Search search = locate(filename, source);
  const std::string name =
      path_from(filename, source).stem().string() + "_" + std::to_string(mesh_names_.size());
  // Neither way of finding the mesh's frame needs a closed surface.
  assets_.add("mesh", source)
      .set("name", name)
      .set("file", search.found ? search.found->string() : filename)
      .set("scale", scale)
      .set("inertia", collides ? "convex" : "shell");
  if (!search.found) {
    const bool in_package = filename.starts_with("package://");
    document_.missing_meshes[name] =
        search.places + (in_package ? "; package_dirs can say where the package is" : "");
  }
  return mesh_names_[key] = name;
}

Search UrdfShapes::locate(const std::string& filename, const Source& source) {
  const Path folder = reader_.folder().lexically_normal();
  const Path other = folder / (mesh_folder_.empty() ? ".." : mesh_folder_);
  Search search = locate_file(reader_, filename, {folder, other}, source);
  if ((!search.found || search.guessed) && !mesh_folder_.empty()) {
    // MuJoCo drops the folders of a URDF's paths.
    Search stripped = reader_.find({other / path_from(filename, source).filename()});
    if (stripped.found) return stripped;
  }
  if (search.found && search.guessed && guessed_folders_.insert(search.found->parent_path()).second)
    document_.notes.push_back(source.message(guess_note(*search.found)));
  return search;
}

void UrdfShapes::paint(const XmlElement& visual, XmlElement& geom) const {
  const XmlElement* material = visual.child("material");
  if (material == nullptr) return;
  const XmlElement* colour = material->child("color");
  const auto named = colours_.find(Attributes(*material).text("name"));
  if (colour == nullptr && named != colours_.end()) colour = named->second;
  if (colour != nullptr)
    geom.set("rgba", Attributes(*colour).numbers<4>("rgba", {0.5, 0.5, 0.5, 1}, 3));
}

}  // namespace abreast
