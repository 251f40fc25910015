// Builds a mesh from triangles that each have their own corners.
#pragma once

#include <array>
#include <bit>
#include <string_view>
#include <unordered_map>

#include "formats/meshes/meshes.h"

namespace abreast {

// Corners that coincide in single precision become one vertex.
class Welder {
 public:
  using Corner = std::array<float, 3>;

  static Corner corner(const Vector3& point) {
    return {static_cast<float>(point[0]), static_cast<float>(point[1]),
            static_cast<float>(point[2])};
  }

  void add(const std::array<Corner, 3>& corners, const Source& source) {
    mesh_.triangles.push_back({vertex(corners[0]), vertex(corners[1]), vertex(corners[2])});
    check_mesh_size(mesh_.vertices.size(), mesh_.triangles.size(), source);
  }

  bool empty() const { return mesh_.triangles.empty(); }
  TriangleMesh release() { return std::move(mesh_); }

 private:
  using Bits = std::array<char, sizeof(Corner)>;
  struct Hash {
    std::size_t operator()(const Bits& bits) const {
      return std::hash<std::string_view>()({bits.data(), bits.size()});
    }
  };

  int vertex(Corner corner) {
    for (float& value : corner) value += 0.0F;  // -0 becomes 0
    const auto [entry, added] =
        indices_.try_emplace(std::bit_cast<Bits>(corner), static_cast<int>(mesh_.vertices.size()));
    if (added) mesh_.vertices.push_back({corner[0], corner[1], corner[2]});
    return entry->second;
  }

  TriangleMesh mesh_;
  std::unordered_map<Bits, int, Hash> indices_;
};

}  // namespace abreast
