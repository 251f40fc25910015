// A convex shape as GJK and EPA see it: a core, known by its farthest point in any direction, that
// is padded all round by a radius. A sphere's core is a point and a capsule's a segment, so that
// their round surfaces cost no iterations.
#pragma once

#include "physics/narrow/geometry.h"
#include "physics/narrow/hull.h"

namespace abreast::narrow {

enum class Core { kPoint, kSegment, kEllipsoid, kCylinder, kBox, kHull, kPrism };

// In the shape's own frame. The pointers are to storage that outlives it.
struct Shape {
  Core core = Core::kPoint;
  Vec3 half{};    // half-widths of the core; segments and cylinders lie along z
  Vec3 middle{};  // of the box with those half-widths: only a hull's is not the origin
  double radius = 0;
  double bounding_radius = 0;
  const Topology* topology = nullptr;  // polyhedra only
  const Vec3* normals = nullptr;
  const Vec3* vertices = nullptr;  // of a hull or prism
  const Hull* hull = nullptr;

  // Of a polyhedron.
  Vec3 vertex(int index) const {
    if (core != Core::kBox) return vertices[index];
    const auto bits = static_cast<unsigned>(index);
    return {bits & 1U ? half.x : -half.x, bits & 2U ? half.y : -half.y,
            bits & 4U ? half.z : -half.z};
  }
};

inline constexpr int kPrismVertices = 6;

inline Support local_support(const Shape& shape, const Vec3& direction) {
  const Vec3& half = shape.half;
  const int upper = direction.z >= 0 ? 1 : 0;
  int vertex = 0;
  switch (shape.core) {
    case Core::kPoint:
      return {{}, 0};
    case Core::kSegment:
      return {{0, 0, upper ? half.z : -half.z}, upper};
    case Core::kEllipsoid: {
      const Vec3 unit =
          normalized({direction.x * half.x, direction.y * half.y, direction.z * half.z});
      return {{unit.x * half.x, unit.y * half.y, unit.z * half.z}, 0};
    }
    case Core::kCylinder: {
      const Vec3 rim = normalized({direction.x, direction.y, 0}) * half.x;
      return {{rim.x, rim.y, upper ? half.z : -half.z}, upper};
    }
    case Core::kBox:
      vertex = (direction.x >= 0 ? 1 : 0) + (direction.y >= 0 ? 2 : 0) + 4 * upper;
      break;
    case Core::kHull:
      return shape.hull->farthest(direction);
    case Core::kPrism: {
      // Vertices 0 to 2 are on top, with 3 to 5 straight below them.
      const int first = upper ? 0 : 3;
      vertex = first;
      for (const int other : {first + 1, first + 2}) {
        if (dot(shape.vertices[other] - shape.vertices[vertex], direction) > 0) vertex = other;
      }
      break;
    }
  }
  return {shape.vertex(vertex), vertex};
}

// A shape, placed in the frame that a pair is worked out in.
struct Convex {
  const Shape& shape;
  Placement place;

  // The core's farthest point along `direction`, which need not be a unit vector.
  Support support(const Vec3& direction) const {
    const Support local = local_support(shape, place.turn_back(direction));
    return {place.to_outer(local.point), local.vertex};
  }
};

}  // namespace abreast::narrow
