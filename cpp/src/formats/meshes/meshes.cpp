// Chooses a mesh's reader, and reads MuJoCo's own two binary formats.
#include "formats/meshes/meshes.h"

#include <cmath>
#include <cstdint>

#include "formats/bytes.h"
#include "formats/text.h"
#include "model/limits.h"

namespace abreast {
namespace {

TriangleMesh read_msh(std::string_view bytes, const Source& file) {
  ByteReader reader(bytes, file);
  const auto [vertices, normals, texels, faces] = reader.read<std::array<std::uint32_t, 4>>();
  check_mesh_size(vertices, faces, file);
  TriangleMesh mesh;
  for (std::uint32_t i = 0; i < vertices; ++i) {
    const auto [x, y, z] = reader.read<std::array<float, 3>>();
    mesh.vertices.push_back({x, y, z});
  }
  reader.take(std::size_t{12} * normals + std::size_t{8} * texels);
  for (std::uint32_t i = 0; i < faces; ++i) mesh.triangles.push_back(reader.read<Triangle>());
  return mesh;
}

TriangleMesh read_by_extension(std::string_view bytes, std::string_view extension,
                               const Source& file) {
  if (bytes.starts_with("version https://git-lfs")) {
    file.fail("this is a Git LFS pointer, not the mesh; run `git lfs pull`");
  }
  if (extension == ".stl") return read_stl(bytes, file);
  if (extension == ".obj") return read_obj(bytes, file);
  if (extension == ".dae") return read_collada(bytes, file);
  if (extension == ".msh") return read_msh(bytes, file);
  file.refuse("this kind of mesh file; convert it to STL, OBJ or COLLADA (.dae)");
}

}  // namespace

TriangleMesh read_mesh(std::string_view bytes, std::string_view extension, const Source& file) {
  TriangleMesh mesh = read_by_extension(bytes, extension, file);
  check_mesh(mesh, file);
  return mesh;
}

std::size_t least_faces(std::string_view bytes, std::string_view extension) {
  if (extension == ".stl") return least_stl_faces(bytes);
  if (extension == ".dae") return least_collada_faces(bytes);
  return extension == ".obj" ? occurrences("\nf ", bytes) : 0;
}

void check_mesh(const TriangleMesh& mesh, const Source& source) {
  check_mesh_size(mesh.vertices.size(), mesh.triangles.size(), source);
  if (mesh.vertices.empty()) source.fail("the mesh has no vertices");
  for (const Vector3& vertex : mesh.vertices) {
    for (const double value : vertex) {
      if (!(std::abs(value) <= limits::kMagnitude)) source.fail("a vertex is NaN or too large");
    }
  }
  for (const Triangle& triangle : mesh.triangles) {
    for (const int corner : triangle) {
      if (corner < 0 || corner >= std::ssize(mesh.vertices)) {
        source.fail("a face refers to a vertex that does not exist");
      }
    }
  }
}

void check_mesh_size(std::size_t vertices, std::size_t faces, const Source& source) {
  source.check_limit(faces, limits::kMeshFaces, "faces in a mesh");
  source.check_limit(vertices, limits::kMeshFaces, "vertices in a mesh");
}

Vector3 take_point(std::string_view& text, const Source& source) {
  Vector3 point;
  for (double& value : point) {
    const std::string_view word = take_word(text);
    const std::optional<double> number = to_finite(word);
    if (!number) source.fail(number_problem(word));
    value = *number;
  }
  return point;
}

void read_binary_heights(std::string_view bytes, const Source& file, HeightField& field) {
  ByteReader reader(bytes, file);
  const auto [rows, columns] = reader.read<std::array<std::uint32_t, 2>>();
  const std::size_t count = std::size_t{rows} * columns;
  if (count == 0 || reader.left() % 4 != 0 || reader.left() / 4 != count) {
    file.fail("not a height field: expected PNG, or rows, columns and 32-bit heights");
  }
  file.check_limit(count, limits::kHeights, "heights");
  field.rows = static_cast<int>(rows);
  field.columns = static_cast<int>(columns);
  field.heights.resize(count);
  for (float& height : field.heights) {
    height = reader.read<float>();
    if (!(std::abs(height) <= limits::kMagnitude)) file.fail("a height is NaN or too large");
  }
}

}  // namespace abreast
