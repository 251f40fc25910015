// <asset>: meshes and height fields. The rest is only drawn.
#include <algorithm>

#include "formats/locating.h"
#include "formats/meshes/meshes.h"
#include "formats/mjcf/context.h"
#include "model/limits.h"

namespace abreast {
namespace {

TriangleMesh read_inline_mesh(const XmlElement& element) {
  const Attributes attributes(element);
  if (attributes.has("builtin"))
    attributes.refuse("builtin", "built-in meshes that collide or have mass");
  const std::vector<double> vertices = attributes.list("vertex");
  const std::vector<double> faces = attributes.list("face");
  if (vertices.size() % 3 != 0) attributes.fail("vertex", "needs three numbers for each vertex");
  if (faces.size() % 3 != 0) attributes.fail("face", "needs three numbers for each face");
  TriangleMesh mesh;
  mesh.vertices.resize(vertices.size() / 3);
  mesh.triangles.resize(faces.size() / 3);
  for (std::size_t i = 0; i < vertices.size(); ++i) mesh.vertices[i / 3][i % 3] = vertices[i];
  for (std::size_t i = 0; i < faces.size(); ++i) {
    mesh.triangles[i / 3][i % 3] = static_cast<int>(std::clamp(faces[i], -1.0, 1e9));
  }
  check_mesh(mesh, element.source);
  return mesh;
}

OpenMesh open_mesh(const XmlElement& element, const Path& path, FileReader& reader) {
  const std::string_view bytes = reader.read(path, limits::kAssetBytes, element.source);
  const std::string extension = mesh_extension(element, path);
  const Source file = reader.source(path);
  const auto read = [=] {
    TriangleMesh triangles = read_mesh(bytes, extension, file);
    // MuJoCo takes the hull from all vertices, but frame and inertia from the first object.
    triangles.triangles.resize(triangles.triangles.size() - triangles.later_objects);
    return triangles;
  };
  const std::size_t faces = least_faces(bytes, extension);
  check_mesh_size(0, faces, file);
  return {faces, read};
}

MeshOptions read_mesh_options(const Attributes& attributes) {
  MeshOptions options;
  options.reference = {attributes.numbers<3>("refpos", {}), read_quaternion(attributes, "refquat")};
  options.scale = attributes.numbers("scale", options.scale);
  options.inertia =
      static_cast<MeshInertia>(attributes.choice("inertia", "convex exact legacy shell", 2));
  options.most_hull_vertices = attributes.integer("maxhullvert", -1);
  if (options.most_hull_vertices != -1 && options.most_hull_vertices < 4) {
    attributes.fail("maxhullvert", "must be at least 4, or -1 for no limit");
  }
  return options;
}

MeshSpec read_mesh_asset(const MjcfContext& context, const XmlElement& element,
                         FileReader& reader) {
  MeshSpec mesh;
  mesh.source = element.source;
  mesh.name = asset_name(element);
  mesh.options = read_mesh_options(context.with_defaults(element, "mesh"));
  if (element.find("file") == nullptr) {
    mesh.open = [&element] {
      return OpenMesh{0, [&element] { return read_inline_mesh(element); }};
    };
    return mesh;
  }
  if (element.find("vertex") != nullptr) element.source.fail("give a file or vertices, not both");
  if (element.source.element == "<mesh>") mesh.source = element.source_of("file");
  const Search search = context.locate(reader, element, "file", "meshdir");
  mesh.missing = search.places;
  if (search.found) {
    mesh.open = [&element, &reader, path = *search.found] {
      return open_mesh(element, path, reader);
    };
  }
  return mesh;
}

void read_inline_heights(const Attributes& attributes, HeightField& field) {
  field.rows = std::max(0, attributes.integer("nrow", 0));
  field.columns = std::max(0, attributes.integer("ncol", 0));
  const std::size_t count = static_cast<std::size_t>(field.rows) * field.columns;
  attributes.source().check_limit(count, limits::kHeights, "heights");
  const std::vector<double> given = attributes.list("elevation");
  if (!given.empty() && given.size() != count) {
    attributes.fail("elevation", "needs nrow times ncol numbers");
  }
  field.heights.resize(count);
  for (std::size_t i = 0; i < given.size(); ++i) {  // the text has the greatest y first
    const std::size_t row = field.rows - 1 - i / field.columns;
    field.heights[row * field.columns + i % field.columns] = static_cast<float>(given[i]);
  }
}

}  // namespace

std::string mesh_extension(const XmlElement& mesh, const Path& file) {
  const int type =
      Attributes(mesh).choice("content_type", "model/stl model/obj model/vnd.mujoco.msh", -1);
  return type < 0 ? lower_case_extension(file) : std::array{".stl", ".obj", ".msh"}[type];
}

HeightField read_height_field(const MjcfContext& context, const XmlElement& element,
                              FileReader& reader) {
  const Attributes attributes(element);
  HeightField field;
  field.name = asset_name(element);
  attributes.require("size");
  field.size = attributes.numbers("size", field.size);
  if (!attributes.has("file")) {
    read_inline_heights(attributes, field);
    return field;
  }
  const Search search = context.locate(reader, element, "file", "meshdir");
  if (!search.found) attributes.fail("file", "the height field is missing; " + search.places);
  const Path& path = *search.found;
  const std::string& bytes = reader.read(path, limits::kAssetBytes, element.source);
  const int by_name = lower_case_extension(path) == ".png" ? 0 : 1;
  const bool is_png =
      attributes.choice("content_type", "image/png image/vnd.mujoco.hfield", by_name) == 0;
  (is_png ? read_png : read_binary_heights)(bytes, reader.source(path), field);
  return field;
}

void read_assets(const MjcfContext& context, FileReader& reader, Description& description) {
  std::size_t heights = 0;
  std::set<Path> guessed_folders;
  for (const XmlElement* element : context.entries("asset")) {
    if ((element->name == "mesh" || element->name == "hfield") &&
        element->find("file") != nullptr) {
      const Search search = context.locate(reader, *element, "file", "meshdir");
      if (search.found && search.guessed &&
          guessed_folders.insert(search.found->parent_path()).second)
        description.notes.push_back(element->source_of("file").message(guess_note(*search.found)));
    }
    if (element->name == "mesh") {
      description.meshes.push_back(read_mesh_asset(context, *element, reader));
      element->source.check_limit(description.meshes.size(), limits::kGeoms, "meshes");
    } else if (element->name == "hfield") {
      description.height_fields.push_back(
          {element->source, read_height_field(context, *element, reader)});
      heights += description.height_fields.back().field.heights.size();
      element->source.check_limit(heights, limits::kHeights, "heights");
    }
  }
}

}  // namespace abreast
