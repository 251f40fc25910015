// Wavefront OBJ: its vertices and faces, of all objects in the file.
#include <algorithm>
#include <charconv>

#include "formats/meshes/meshes.h"
#include "formats/text.h"
#include "model/spatial.h"

namespace abreast {
namespace {

// A corner is vertex[/texture[/normal]], counted from 1, or back from the latest vertex.
int vertex_index(std::string_view corner, std::size_t vertices, const Source& source) {
  corner = corner.substr(0, corner.find('/'));
  int index = 0;
  const char* end = std::from_chars(corner.data(), corner.data() + corner.size(), index).ptr;
  if (end != corner.data() + corner.size() || index == 0) {
    source.fail(quote(corner) + " is not the number of a vertex");
  }
  return index > 0 ? index - 1 : static_cast<int>(vertices) + index;
}

// A quadrilateral is cut along its shorter diagonal, as MuJoCo cuts it; the rest become fans.
void add_polygon(const std::vector<int>& corners, TriangleMesh& mesh) {
  using namespace spatial;
  const auto length = [&](int from, int to) {
    const auto [low, high] = std::minmax(corners[from], corners[to]);
    if (low < 0 || high >= std::ssize(mesh.vertices)) return 0.0;  // check_mesh has the last word
    return norm(mesh.vertices[high] - mesh.vertices[low]);
  };
  const std::size_t count = corners.size();
  const std::size_t apex = count == 4 && length(0, 2) >= length(1, 3) ? 1 : 0;
  for (std::size_t i = apex + 1; i + 1 < apex + count; ++i) {
    mesh.triangles.push_back({corners[apex], corners[i % count], corners[(i + 1) % count]});
  }
}

}  // namespace

TriangleMesh read_obj(std::string_view bytes, const Source& file) {
  const std::string decoded = to_utf8(bytes, file);
  std::string_view text = decoded;
  Source source = file;
  TriangleMesh mesh;
  std::vector<int> corners;
  std::size_t first_object = 0;  // its triangles, once it has ended
  while (!text.empty()) {
    ++source.line;
    std::string_view line = take_line(text);
    const std::string_view keyword = take_word(line);
    line = line.substr(0, line.find('#'));
    if (first_object == 0 && (keyword == "o" || keyword == "g"))
      first_object = mesh.triangles.size();
    if (keyword == "v") mesh.vertices.push_back(take_point(line, source));
    if (keyword == "f") {
      corners.clear();
      for (auto word = take_word(line); !word.empty(); word = take_word(line)) {
        if (word == "\\") {
          line = take_line(text);
          ++source.line;
        } else {
          corners.push_back(vertex_index(word, mesh.vertices.size(), source));
          check_mesh_size(0, corners.size(), source);
        }
      }
      if (corners.size() < 3) source.fail("a face needs at least 3 corners");
      add_polygon(corners, mesh);
    }
    check_mesh_size(mesh.vertices.size(), mesh.triangles.size(), source);
  }
  if (first_object > 0) mesh.later_objects = mesh.triangles.size() - first_object;
  return mesh;
}

}  // namespace abreast
