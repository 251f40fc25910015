// Contacts between two geoms of one robot, in double precision, for the pairs that have no
// lane-parallel form. Kernels include this header, so it holds nothing inline.
#pragma once

namespace abreast {

// A geom's pose. The columns of `rotation` are the geom's axes.
struct GeomFrame {
  double position[3];
  double rotation[3][3];
  bool resized = false;  // a primitive has this `size`, and not the model's
  double size[3] = {};
};

struct FoundContact {
  double distance;     // between the surfaces; negative when they overlap
  double position[3];  // midway between the surfaces
  double normal[3];    // from the first geom to the second
};

// Proof that two geoms are apart: they are at least `width` apart along `normal`, which is in the
// first one's axes. There is none unless the width is positive.
struct Gap {
  double width;
  double normal[3];
};

// Heights by rows, from 0 to 1.
struct HeightTable {
  const float* heights;
  int columns, rows;
};

inline constexpr int kCellsPerPeak = 4;

struct FieldView {
  HeightTable vertices;
  HeightTable peaks;   // the highest vertex of each square of kCellsPerPeak cells by as many
  double size[3];      // half-widths, and the greatest height
  double step[2];      // between vertices
  double diagonal[2];  // the unit vector across a cell's diagonal, towards greater x
};

// The most that collide() ever writes.
inline constexpr int kMaxPairContacts = 50;

// A model's geoms, prepared for collide(): see shape_set.h. Immutable.
class ShapeSet;

const FieldView& field_of(const ShapeSet& shapes, int geom) noexcept;

// The most contacts that collide() gives for these two geoms.
int max_contacts(const ShapeSet& shapes, int geom1, int geom2) noexcept;

// Writes the contacts closer than `margin` and returns their number. The type of geom1 is not after
// that of geom2. It allocates nothing, keeps no state, and ends for any input, even one not finite.
// `rounding` is the frames' relative precision: edges and faces are flush if they are so within it.
int collide(const ShapeSet& shapes, int geom1, const GeomFrame& frame1, int geom2,
            const GeomFrame& frame2, double margin, FoundContact* contacts, double rounding = 0,
            Gap* gap = nullptr) noexcept;

}  // namespace abreast
