// STL, binary or text: a list of triangles, each with its own three corners.
#include <cstdint>
#include <unordered_map>

#include "formats/bytes.h"
#include "formats/meshes/meshes.h"
#include "formats/text.h"

namespace abreast {
namespace {

constexpr std::size_t kHeaderBytes = 80;
constexpr std::size_t kFacetBytes = 50;

using Corner = std::array<float, 3>;

// Gives corners that coincide one vertex.
class Welder {
 public:
  int add(Corner corner) {
    for (float& value : corner) value += 0.0F;  // -0 becomes 0
    const auto [entry, added] =
        indices_.try_emplace(std::bit_cast<Bits>(corner), static_cast<int>(mesh.vertices.size()));
    if (added) mesh.vertices.push_back({corner[0], corner[1], corner[2]});
    return entry->second;
  }

  TriangleMesh mesh;

 private:
  using Bits = std::array<char, sizeof(Corner)>;
  struct Hash {
    std::size_t operator()(const Bits& bits) const {
      return std::hash<std::string_view>()({bits.data(), bits.size()});
    }
  };
  std::unordered_map<Bits, int, Hash> indices_;
};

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
    welder.mesh.triangles.push_back({welder.add(a), welder.add(b), welder.add(c)});
    check_mesh_size(welder.mesh.vertices.size(), 0, file);
  }
  return std::move(welder.mesh);
}

TriangleMesh read_text(std::string_view text, Source source) {
  Welder welder;
  Triangle triangle{};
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
      const auto [x, y, z] = take_point(line, source);
      triangle[corners++ % 3] =
          welder.add({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
      if (corners % 3 == 0) welder.mesh.triangles.push_back(triangle);
      check_mesh_size(welder.mesh.vertices.size(), welder.mesh.triangles.size(), source);
    }
  }
  if (corners % 3 != 0 || !ended) source.fail("not an STL file, or cut short");
  return std::move(welder.mesh);
}

}  // namespace

// By its size, as many binary files also start with "solid".
bool is_binary_stl(std::string_view bytes) {
  if (bytes.size() < kHeaderBytes + 4) return false;
  ByteReader reader(bytes.substr(kHeaderBytes), {});
  const auto count = reader.read<std::uint32_t>();
  return reader.left() == count * kFacetBytes;
}

TriangleMesh read_stl(std::string_view bytes, const Source& file) {
  if (is_binary_stl(bytes)) return read_binary(bytes, file);
  const std::string text = to_utf8(bytes, file);
  return text.find('\0') == std::string::npos ? read_text(text, file) : read_binary(bytes, file);
}

}  // namespace abreast
