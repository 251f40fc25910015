// <collision> and <visual>, and the search for their meshes.
#include <algorithm>
#include <numeric>

#include "formats/text.h"
#include "formats/urdf/parts.h"
#include "model/limits.h"
#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;

struct PackagePath {
  std::string package;
  Path inside;
};

std::optional<PackagePath> split_package(std::string_view filename, const Source& source) {
  if (!filename.starts_with("package://") && !filename.starts_with("model://")) return {};
  filename.remove_prefix(filename.find(':') + 1);
  filename.remove_prefix(std::min(filename.find_first_not_of('/'), filename.size()));
  const std::string_view package = filename.substr(0, filename.find_first_of("/\\"));
  return {{std::string(package),
           path_from(std::string(filename.substr(package.size())), source).relative_path()}};
}

// A package is the folder of its name, above the robot's file or beside a folder above it. One
// that was copied may have lost its name, so the nearest folders are tried as they are.
std::vector<Path> places_in_package(const Path& start, const std::string& package,
                                    const Path& rest) {
  std::vector<Path> places;
  for (Path folder = start; folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() == package) places.push_back(folder / rest);
    places.push_back(folder / package / rest);
  }
  places.push_back(start / rest);
  places.push_back(start.parent_path() / rest);
  places.push_back(start.parent_path().parent_path() / rest);
  return places;
}

// A robot's folder that was copied out of a larger package keeps only the end of each path. The
// longest end comes first, as it is the least likely to name another file.
std::vector<Path> places_of_ends(const Path& start, const Path& inside) {
  constexpr int kMostDropped = 6;
  std::vector<Path> places;
  const std::vector<Path> parts(inside.begin(), inside.end());
  for (int dropped = 1; dropped <= kMostDropped && dropped < std::ssize(parts); ++dropped) {
    const Path end = std::accumulate(parts.begin() + dropped, parts.end(), Path(), std::divides());
    places.insert(places.end(), {start / end, start / ".." / end, start / "../.." / end});
  }
  return places;
}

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
    mesh_folder_ = path_from(Attributes(*compiler).text("meshdir"), compiler->source);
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

  const std::vector<Path> places = places_for(filename, source);
  Search search = reader_.find(places);
  if (!search.found) search.found = find_by_end(filename, source);
  const std::string name =
      path_from(filename, source).stem().string() + "_" + std::to_string(mesh_names_.size());
  // Neither way of finding the mesh's frame needs a closed surface.
  assets_.add("mesh", source)
      .set("name", name)
      .set("file", search.found.value_or(places.front()).string())
      .set("scale", scale)
      .set("inertia", collides ? "convex" : "shell");
  if (!search.found) {
    const bool in_package = filename.starts_with("package://");
    document_.missing_meshes[name] =
        search.places + (in_package ? "; package_dirs can say where the package is" : "");
  }
  return mesh_names_[key] = name;
}

std::vector<Path> UrdfShapes::places_for(const std::string& filename, const Source& source) const {
  const Path folder = reader_.folder().lexically_normal();
  if (const std::optional<PackagePath> split = split_package(filename, source)) {
    const auto& known = reader_.files().options.package_dirs;
    if (const auto given = known.find(split->package); given != known.end())
      return {given->second / split->inside};
    return places_in_package(folder.has_filename() ? folder : folder.parent_path(), split->package,
                             split->inside);
  }
  std::string_view rest = filename;
  if (rest.starts_with("file://")) rest.remove_prefix(7);
  const Path path = path_from(std::string(rest), source);
  if (mesh_folder_.empty()) return {folder / path, folder / ".." / path};
  return {folder / path, folder / mesh_folder_ / path, folder / mesh_folder_ / path.filename()};
}

// This is a guess, so each folder that it leads to gets a note.
std::optional<Path> UrdfShapes::find_by_end(const std::string& filename, const Source& source) {
  const std::optional<PackagePath> split = split_package(filename, source);
  if (!split || reader_.files().options.package_dirs.contains(split->package)) return {};
  std::optional<Path> found = reader_.find(places_of_ends(reader_.folder(), split->inside)).found;
  if (found && guessed_folders_.insert(found->parent_path()).second) {
    document_.notes.push_back(
        source.message("it is not in its package, so it and its like were taken from " +
                       found->parent_path().string()));
  }
  return found;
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
