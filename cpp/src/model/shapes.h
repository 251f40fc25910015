// The geometry of meshes and height fields, as collision needs it.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace abreast {

using Vector3 = std::array<double, 3>;
using Quaternion = std::array<double, 4>;  // w, x, y, z

// The convex hull of a mesh, in its geom's frame: centred on the mesh's centre of mass and turned
// to its principal axes, as in MuJoCo.
struct ConvexMesh {
  std::string name;
  std::vector<Vector3> vertices;              // the hull's, in the order of the file
  std::vector<std::array<int, 3>> triangles;  // anticlockwise seen from outside
  // Of the triangles, not of unit length, in the file's axes before any scaling. They decide which
  // triangles make one face.
  std::vector<Vector3> file_normals;
  bool mirrored = false;  // by its scale, which swapped each triangle's last two corners
};

// A box, a ball and a capsule that each hold a mesh closely. They have the same middle.
struct MeshBounds {
  Vector3 middle{};  // in the geom's frame
  Vector3 half{};    // the box's half-widths; the capsule lies along the greatest
  double ball_radius = 0;
  double capsule_radius = 0, capsule_half_length = 0;
};

// All of a mesh's triangles, in the same frame. Only rays meet them.
struct MeshSurface {
  std::vector<Vector3> vertices;
  std::vector<std::array<int, 3>> triangles;
};

struct HeightField {
  std::string name;
  int rows = 0;                  // along y
  int columns = 0;               // along x
  std::array<double, 4> size{};  // half-width in x and in y, greatest height, depth of the base (m)
  std::vector<float> heights;    // rows x columns from the least y and x, as fractions of size[2]
};

}  // namespace abreast
