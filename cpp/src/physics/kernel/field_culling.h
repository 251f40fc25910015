// Shows on lanes that a geom is above a height field. Each lane looks at the cells under its own
// geom, and only those that come near a triangle go on to narrow/collide.h.
#pragma once

#include "physics/kernel/separation.h"

namespace ABREAST_LANES {

// The cells along one axis of the grid that a geom covers.
struct CellSpan {
  Real first, last;
};

ABREAST_INLINE Int whole_part(Real x) { return __builtin_convertvector(x.lanes, Int); }

// `center` and `reach` are in cells. The order of max's arguments turns a NaN into zero.
ABREAST_INLINE CellSpan cells_under(Real center, Real reach, int vertices) {
  const auto cell = [&](Real place) {
    const Int index = whole_part(min(max(place, 0), vertices - 2));
    return Real(__builtin_convertvector(index, Vector<Scalar>));
  };
  return {cell(center - reach), cell(center + reach)};
}

inline Real heights_at(const FieldView& field, Real column, Real row) {
  const Int index = whole_part(row) * field.columns + whole_part(column);
  Real heights;
#pragma GCC unroll 16
  for (int lane = 0; lane < kLanes; ++lane) heights.lanes[lane] = field.heights[index[lane]];
  return heights * field.size[2];
}

// Drops from `near` the lanes where geom2 is above every triangle under it: above its highest
// corner, or above its plane.
inline Mask reaches_field(const GeomPair& e, Mask near, const Mat3& axes1, const Mat3& axes2) {
  const FieldView field = field_of(*e.w.plan->shapes, e.geom1.index);
  const Vec3 center = into(axes1, e.at2.center - e.at1.center);
  // The field's axes in the geom's.
  const Mat3 turn{into(axes2, axes1.x), into(axes2, axes1.y), into(axes2, axes1.z)};
  const Real padding =
      max(e.pair.range, 0) + (kCullSlack + 8 * kRounding * (field.size[0] + field.size[1]));
  const auto reach = [&](const Vec3& way) { return extent(e.geom2.type, e.shape2, way) + padding; };

  const Real per_x = (field.columns - 1) / (2 * field.size[0]);
  const Real per_y = (field.rows - 1) / (2 * field.size[1]);
  const Real x = (center.x + field.size[0]) * per_x;
  const Real y = (center.y + field.size[1]) * per_y;
  const CellSpan columns = cells_under(x, reach(turn.x) * per_x, field.columns);
  const CellSpan rows = cells_under(y, reach(turn.y) * per_y, field.rows);
  const Real lowest = center.z - reach(turn.z);

  Mask reaches{};
  for (Real row = rows.first; any(near & ~reaches & (row <= rows.last)); row += 1) {
    const Real south = min(row, rows.last);
    Real south_west = heights_at(field, columns.first, south);
    Real north_west = heights_at(field, columns.first, south + 1);
    for (Real column = columns.first;; column += 1) {
      const Mask open = near & ~reaches & (row <= rows.last) & (column <= columns.last);
      if (!any(open)) break;
      const Real east = min(column, columns.last) + 1;
      const Real south_east = heights_at(field, east, south);
      const Real north_east = heights_at(field, east, south + 1);
      // Both triangles have the cell's diagonal. Their planes rise by these amounts in one cell.
      const auto try_triangle = [&](Real third, Real rise_x, Real rise_y) {
        const Mask low = open & (lowest <= max(third, max(south_west, north_east)));
        if (!any(low)) return;
        const Vec3 up{-(rise_x * per_x), -(rise_y * per_y), 1};
        const Real scale = 1 / norm(up);
        const Real above = center.z - south_west - rise_x * (x - column) - rise_y * (y - row);
        reaches |= low & (above * scale <= reach((turn * up) * scale));
      };
      try_triangle(north_west, north_east - north_west, north_west - south_west);
      try_triangle(south_east, south_east - south_west, north_east - south_east);
      south_west = south_east;
      north_west = north_east;
    }
  }
  return reaches;
}

}  // namespace ABREAST_LANES
