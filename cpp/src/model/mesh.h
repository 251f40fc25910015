// From a file's triangles to what the physics needs of them: a frame, an inertia and a hull.
#pragma once

#include <array>
#include <vector>

#include "model/data.h"
#include "model/mass.h"
#include "model/source.h"

namespace abreast {

using Triangle = std::array<int, 3>;

struct TriangleMesh {
  std::vector<Vector3> vertices;
  std::vector<Triangle> triangles;  // anticlockwise seen from outside; none: those of the hull
  std::size_t later_objects = 0;    // the last so many triangles are not of the file's first object
};

// What is taken to be filled with mass. kLegacy counts every triangle as facing outwards.
enum class MeshInertia { kConvex, kExact, kLegacy, kShell };

struct MeshOptions {
  Pose reference;  // the frame, in the file's coordinates, that becomes the origin
  Vector3 scale{1, 1, 1};
  MeshInertia inertia = MeshInertia::kLegacy;
  int most_hull_vertices = -1;  // -1: all
};

struct MeshShape {
  Pose frame;  // centre of mass and principal axes, after scaling
  MassShape mass;
  Vector3 reach{};  // half-widths of the box about that frame's origin that holds it
  MeshBounds bounds;
  ConvexMesh hull;  // in that frame; empty unless asked for
  MeshSurface surface;
};

MeshShape shape_mesh(TriangleMesh mesh, const MeshOptions& options, bool with_hull,
                     const Source& source);

// The triangles of the points' convex hull, anticlockwise seen from outside.
std::vector<Triangle> convex_hull(const std::vector<Vector3>& points, int most_vertices,
                                  const Source& source);

}  // namespace abreast
