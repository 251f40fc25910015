// STL, binary or text: a list of triangles, each with its own three corners.
#include <cstdint>

#include "formats/bytes.h"
#include "formats/meshes/welder.h"
#include "formats/text.h"

namespace abreast {
namespace {

constexpr std::size_t kHeaderBytes = 80;
constexpr std::size_t kFacetBytes = 50;

using Corner = Welder::Corner;

TriangleMesh read_binary(std::string_view bytes, const Source& file) {
  ByteReader reader(bytes, file);
  reader.take(kHeaderBytes);
  const auto count = reader.read<std::uint32_t>();
  if (reader.left() < count * kFacetBytes) file.fail("not an STL file, or cut short");
  check_mesh_size(0, count, file);
  Welder welder;
  for (std::uint32_t i = 0; i < count; ++i) {
    const auto [normal, a, b, c] = reader.read<std::array<Corner, 4>>();
    reader.take(2);
    welder.add({a, b, c}, file);
  }
  return welder.release();
}

TriangleMesh read_text(std::string_view text, Source source) {
  check_mesh_size(0, occurrences("vertex", text) / 3, source);  // much quicker than reading
  Welder welder;
  std::array<Corner, 3> triangle{};
  int corners = 0;
  bool ended = false;
  while (!text.empty()) {
    ++source.line;
    std::string_view line = take_line(text);
    for (auto word = take_word(line); !word.empty(); word = take_word(line)) {
      if (word == "solid" || word == "SOLID" || word == "endsolid" || word == "ENDSOLID") {
        ended = word.size() > 5;
        break;  // the rest of the line is a name
      }
      if (word != "vertex" && word != "VERTEX") continue;
      triangle[corners++ % 3] = Welder::corner(take_point(line, source));
      if (corners % 3 == 0) welder.add(triangle, source);
    }
  }
  if (corners % 3 != 0 || !ended) source.fail("not an STL file, or cut short");
  return welder.release();
}

}  // namespace

// By its size, as many binary files also start with "solid".
bool is_binary_stl(std::string_view bytes) {
  if (bytes.size() < kHeaderBytes + 4) return false;
  ByteReader reader(bytes.substr(kHeaderBytes), {});
  const auto count = reader.read<std::uint32_t>();
  return reader.left() == count * kFacetBytes;
}

std::size_t least_stl_faces(std::string_view bytes) {
  return is_binary_stl(bytes) ? (bytes.size() - kHeaderBytes) / kFacetBytes
                              : occurrences("endloop", bytes);
}

TriangleMesh read_stl(std::string_view bytes, const Source& file) {
  if (is_binary_stl(bytes)) return read_binary(bytes, file);
  const std::string text = to_utf8(bytes, file);
  return text.find('\0') == std::string::npos ? read_text(text, file) : read_binary(bytes, file);
}

}  // namespace abreast
