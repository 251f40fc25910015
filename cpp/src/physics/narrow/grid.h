// A height field's surface: a grid of cells, each cut in two along the diagonal from its least
// corner. Half 0 is the triangle towards greater y.
#pragma once

#include <optional>

#include "model/shapes.h"
#include "physics/narrow/geometry.h"
#include "physics/narrow/seams.h"

namespace abreast::narrow {

struct GridTriangle {
  int column;
  int row;
  int half;
};

// A view: the field must outlive it.
struct Grid {
  explicit Grid(const HeightField& field)
      : heights(field.heights.data()),
        columns(field.columns),
        rows(field.rows),
        size{field.size[0], field.size[1], field.size[2]},
        base(-field.size[3]),
        step{2 * size.x / (columns - 1), 2 * size.y / (rows - 1), 0},
        density{1 / step.x, 1 / step.y, 0} {
    const Vec3 diagonal = normalized({density.x, -density.y, 0});
    wall_normals = {
        {{diagonal, unit_axis(1), -unit_axis(0)}, {-unit_axis(1), unit_axis(0), -diagonal}}};
  }

  double height(int column, int row) const {
    return heights[static_cast<size_t>(row) * columns + column] * size.z;
  }

  Vec3 vertex(int column, int row) const {
    return {column * step.x - size.x, row * step.y - size.y, height(column, row)};
  }

  // Anticlockwise seen from above. Edge k runs from corner k to the next.
  std::array<Vec3, 3> corners(const GridTriangle& triangle) const {
    const auto [column, row, half] = triangle;
    return {vertex(column, row), vertex(column + 1, row + 1 - half),
            vertex(column + half, row + 1)};
  }

  // The third corner of the triangle across an edge; nothing at the border.
  std::optional<Vec3> across(const GridTriangle& triangle, int edge) const {
    const int column = triangle.column + seams::kAcross[triangle.half][edge][0];
    const int row = triangle.row + seams::kAcross[triangle.half][edge][1];
    if (column < 0 || column >= columns || row < 0 || row >= rows) return std::nullopt;
    return vertex(column, row);
  }

  // Those of the cell that holds the coordinate, or of the nearest cell.
  int column_at(double x) const { return cell_at((x + size.x) * density.x, columns); }
  int row_at(double y) const { return cell_at((y + size.y) * density.y, rows); }

  const float* heights;
  int columns;
  int rows;
  Vec3 size;                                        // half-widths, and the greatest height
  double base;                                      // the height of the underside
  Vec3 step;                                        // between vertices
  Vec3 density;                                     // cells per metre
  std::array<std::array<Vec3, 3>, 2> wall_normals;  // outward, by half and edge

 private:
  static int cell_at(double place, int vertices) {
    return place > 0 ? static_cast<int>(std::min(place, vertices - 2.0)) : 0;
  }
};

}  // namespace abreast::narrow
