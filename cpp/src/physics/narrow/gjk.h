// The signed distance between two convex shapes (Gilbert, Johnson and Keerthi, 1988).
#pragma once

#include <initializer_list>
#include <optional>

#include "physics/narrow/contact.h"
#include "physics/narrow/convex.h"

namespace abreast::narrow {

// The distinct vertices that a point of a polyhedron lies among: a corner, an edge or a face.
class Feature {
 public:
  Feature() = default;
  Feature(std::initializer_list<int> vertices) {
    for (const int vertex : vertices) add(vertex);
  }

  void add(int vertex) {
    if (size_ < 3 && std::find(begin(), end(), vertex) == end()) vertices_[size_++] = vertex;
  }

  int size() const { return size_; }
  int operator[](int index) const { return vertices_[index]; }
  const int* begin() const { return vertices_.data(); }
  const int* end() const { return begin() + size_; }

 private:
  std::array<int, 3> vertices_{};
  int size_ = 0;
};

// Where two shapes are nearest or, if they overlap, the shortest way to part them.
struct Approach {
  Contact contact;
  Feature first;
  Feature second;
};

// The shapes are at least `width` apart along `normal`.
struct Clearance {
  Vec3 normal{};
  double width = 0;
};

// Nothing if the shapes are at least `margin` apart. Then `clearance`, if given, may get the proof.
std::optional<Approach> closest_approach(const Convex& first, const Convex& second, double margin,
                                         Clearance* clearance = nullptr);

}  // namespace abreast::narrow
