// Wavefront OBJ: its vertices and faces, of all objects in the file.
#include <algorithm>
#include <charconv>

#include "formats/meshes/meshes.h"
#include "formats/meshes/polygons.h"
#include "formats/text.h"

namespace abreast {
namespace {

// A corner is vertex[/texture[/normal]], counted from 1, or back from the latest vertex.
int vertex_index(std::string_view corner, std::size_t vertices, const Source& source) {
  corner = corner.substr(0, corner.find('/'));
  if (corner.starts_with('+')) corner.remove_prefix(1);
  int index = 0;
  const char* end = std::from_chars(corner.data(), corner.data() + corner.size(), index).ptr;
  if (end != corner.data() + corner.size() || index == 0) {
    source.fail(quote(corner) + " is not the number of a vertex");
  }
  return index > 0 ? index - 1 : static_cast<int>(vertices) + index;
}

// Some writers pad the file with zeros.
std::string_view without_comment(std::string_view line) {
  return line.substr(0, line.find_first_of(std::string_view("#\0", 2)));
}

bool names_a_normal(std::string_view corner) {
  return std::ranges::count(corner, '/') == 2 && !corner.ends_with('/');
}

}  // namespace

TriangleMesh read_obj(std::string_view bytes, const Source& file) {
  const std::string decoded = to_utf8(bytes, file);
  std::string_view text = decoded;
  Source source = file;
  TriangleMesh mesh;
  PolygonCutter cutter;
  std::vector<int> corners;
  std::size_t first_object = 0;  // its triangles, once it has ended
  while (!text.empty()) {
    ++source.line;
    std::string_view line = take_line(text);
    const std::string_view keyword = take_word(line);
    if (first_object == 0 && (keyword == "o" || keyword == "g") && !line.empty())
      first_object = mesh.triangles.size();
    line = without_comment(line);
    if (keyword == "v") mesh.vertices.push_back(take_point(line, source));
    if (keyword == "f") {
      corners.clear();
      for (auto word = take_word(line); !word.empty(); word = take_word(line)) {
        if (word == "\\") {
          line = without_comment(take_line(text));
          ++source.line;
        } else {
          corners.push_back(vertex_index(word, mesh.vertices.size(), source));
          check_mesh_size(0, corners.size(), source);
        }
      }
      cutter.add(corners, mesh);
    }
    check_mesh_size(mesh.vertices.size(), mesh.triangles.size(), source);
  }
  if (first_object > 0) mesh.later_objects = mesh.triangles.size() - first_object;
  return mesh;
}

bool mujoco_reads_obj(std::string_view text) {
  if (text.empty() || static_cast<unsigned char>(text.front()) >= 128) return false;
  bool has_normals = false;
  bool lacks_normals = false;
  bool has_faces = false;
  while (!text.empty()) {
    std::string_view line = take_line(text);
    const std::string_view keyword = take_word(line);
    has_normals |= keyword == "vn";
    // Lines alone could make up the first object.
    if (!has_faces && (keyword == "l" || keyword == "p")) return false;
    if (keyword != "f") continue;
    has_faces = true;
    if (line.find_first_of("#\\") != std::string_view::npos) return false;
    for (auto word = take_word(line); !word.empty(); word = take_word(line))
      lacks_normals |= !names_a_normal(word);
  }
  return !(has_normals && lacks_normals);
}

}  // namespace abreast
