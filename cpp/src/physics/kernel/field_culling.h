// Finds on lanes the triangles of a height field that a geom may reach. Each lane looks at the
// cells under its own geom, in the order of narrow/terrain.cpp.
#pragma once

#include "physics/kernel/separation.h"

namespace ABREAST_LANES {

// The cells along one axis of the grid that a geom covers.
struct CellSpan {
  Real first, last;
};

ABREAST_INLINE Int whole_part(Real x) { return __builtin_convertvector(x.lanes, Int); }
ABREAST_INLINE Real round_down(Real positive) {
  return Real(__builtin_convertvector(whole_part(positive), Vector<Scalar>));
}

// `center` and `reach` are in cells. The order of max's arguments turns a NaN into zero.
ABREAST_INLINE CellSpan cells_under(Real center, Real reach, int vertices) {
  const auto cell = [&](Real place) { return round_down(min(max(place, 0), vertices - 2)); };
  return {cell(center - reach), cell(center + reach)};
}

inline Real heights_at(const HeightTable& table, Real column, Real row) {
  const Int index = whole_part(row) * table.columns + whole_part(column);
  Real heights;
#pragma GCC unroll 16
  for (int lane = 0; lane < kLanes; ++lane) heights.lanes[lane] = table.heights[index[lane]];
  return heights;
}

// Those of `near` in which some peak over these cells is as high as `lowest`.
inline Mask is_below_peaks(const FieldView& field, const CellSpan& columns, const CellSpan& rows,
                           Real lowest, Mask near) {
  const auto square_of = [](Real cell) { return round_down(cell * (1.0 / kCellsPerPeak)); };
  const Real last_column = square_of(columns.last), last_row = square_of(rows.last);
  Mask above = near;
  for (Real row = square_of(rows.first); any(above & (row <= last_row)); row += 1) {
    for (Real column = square_of(columns.first); any(above & (column <= last_column));
         column += 1) {
      const Real peak = heights_at(field.peaks, min(column, last_column), min(row, last_row));
      above &= lowest > peak * field.size[2];
    }
  }
  return near & ~above;
}

// One half of a cell, as narrow/grid.h cuts it. Points are along the field's axes, and are measured
// from the cell's least corner, so that small differences of height survive rounding.
struct FieldTriangle {
  const FieldView& field;
  Real column, row;
  Real base;  // the least corner's height, from 0 to 1
  int half;
  Vec3 top[3];  // anticlockwise seen from above; edge k runs from corner k to the next
  Vec3 normal;
  Vec3 center;  // the geom's
};

// Up to so many steps from the first cell to the last, looking at the peaks first saves nothing.
inline constexpr int kFewCells = 4;

// Calls visit(triangle, lanes) for the triangles under geom2, unless it is above their highest
// corner or their plane, or across the cell's diagonal. That returns the lanes that need no more.
template <class Visit>
ABREAST_INLINE void for_each_near_triangle(const GeomPair& e, Mask near, const Mat3& axes1,
                                           const Mat3& axes2, Visit visit) {
  const FieldView& field = field_of(*e.w.plan->shapes, e.geom1.index);
  const Vec3 center = into(axes1, e.at2.center - e.at1.center);
  // The field's axes in the geom's.
  const Mat3 turn{into(axes2, axes1.x), into(axes2, axes1.y), into(axes2, axes1.z)};
  const Real padding =
      max(e.pair.range, 0) + (kCullSlack + 8 * kRounding * (field.size[0] + field.size[1]));
  const auto reach = [&](const Vec3& way) { return extent(e.geom2.type, e.shape2, way) + padding; };

  const double step_x = field.step[0], step_y = field.step[1];
  const Real per_x = 1 / step_x, per_y = 1 / step_y;
  const CellSpan columns = cells_under((center.x + field.size[0]) * per_x, reach(turn.x) * per_x,
                                       field.vertices.columns);
  const CellSpan rows =
      cells_under((center.y + field.size[1]) * per_y, reach(turn.y) * per_y, field.vertices.rows);
  const Real reach_down = reach(turn.z);
  if (any(near & (columns.last - columns.first + (rows.last - rows.first) > kFewCells))) {
    near = is_below_peaks(field, columns, rows, center.z - reach_down, near);
  }
  const Vec3 over_diagonal{field.diagonal[0], field.diagonal[1], 0};
  const Real reach_over = reach(turn * over_diagonal);

  for (Real next_row = rows.first; any(near & (next_row <= rows.last)); next_row += 1) {
    const Real row = min(next_row, rows.last);
    Real south_west = heights_at(field.vertices, columns.first, row);
    Real north_west = heights_at(field.vertices, columns.first, row + 1);
    for (Real next_column = columns.first;; next_column += 1) {
      const Mask in_span = (next_row <= rows.last) & (next_column <= columns.last);
      if (!any(near & in_span)) break;
      const Real column = min(next_column, columns.last);
      const Real south_east = heights_at(field.vertices, column + 1, row);
      const Real north_east = heights_at(field.vertices, column + 1, row + 1);
      const Vec3 local{center.x - (column - 0.5 * (field.vertices.columns - 1)) * step_x,
                       center.y - (row - 0.5 * (field.vertices.rows - 1)) * step_y,
                       center.z - south_west * field.size[2]};
      const Vec3 opposite{step_x, step_y, (north_east - south_west) * field.size[2]};
      const Real over = dot(local, over_diagonal);
      for (int half = 0; half < 2; ++half) {
        const Real third = ((half == 0 ? north_west : south_east) - south_west) * field.size[2];
        Mask lanes = near & in_span & (local.z - reach_down <= max(max(third, opposite.z), 0)) &
                     ((half == 0 ? over : -over) <= reach_over);
        if (!any(lanes)) continue;
        const Vec3 second = half == 0 ? opposite : Vec3{step_x, 0, third};
        const Vec3 last = half == 0 ? Vec3{0, step_y, third} : opposite;
        const Vec3 up = cross(second, last);
        const Vec3 normal = up * (1 / norm(up));
        lanes &= dot(local, normal) <= reach(turn * normal);
        if (!any(lanes)) continue;
        near &= ~visit({field, column, row, south_west, half, {{}, second, last}, normal, local},
                       lanes);
      }
      south_west = south_east;
      north_west = north_east;
    }
  }
}

// Those of `near` in which geom2 may reach some triangle.
inline Mask reaches_field(const GeomPair& e, Mask near, const Mat3& axes1, const Mat3& axes2) {
  Mask reaches{};
  for_each_near_triangle(e, near, axes1, axes2, [&](const FieldTriangle&, Mask lanes) {
    return reaches = reaches | lanes;
  });
  return reaches;
}

}  // namespace ABREAST_LANES
