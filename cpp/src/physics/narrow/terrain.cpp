#include "physics/narrow/terrain.h"

#include <utility>

namespace abreast::narrow {
namespace {

// Columns and rows from a cell's least corner.
struct Offset {
  int column;
  int row;
};

// A cell is cut along the diagonal from its least corner. For each half: the corners of the
// triangle, and the corner across each of its edges.
constexpr Offset kCorners[2][3] = {{{0, 0}, {1, 1}, {0, 1}}, {{0, 0}, {1, 0}, {1, 1}}};
constexpr Offset kAcross[2][3] = {{{1, 0}, {1, 2}, {-1, 0}}, {{0, -1}, {2, 1}, {0, 1}}};

struct Bounds {
  Vec3 low;
  Vec3 high;
};

Bounds bounds_of(const Visitor& visitor) {
  const Convex& convex = visitor.convex;
  Bounds bounds{convex.place.origin, convex.place.origin};
  if (convex.shape.core != Core::kPoint) {
    for (int k = 0; k < 3; ++k) {
      bounds.low[k] = convex.support(-unit_axis(k)).point[k];
      bounds.high[k] = convex.support(unit_axis(k)).point[k];
    }
  }
  const Vec3 padding = Vec3{1, 1, 1} * (convex.shape.radius + visitor.margin);
  return {bounds.low - padding, bounds.high + padding};
}

// The cell that holds `place`, or the nearest one, among `count` vertices.
int cell_at(double place, int count) {
  return place > 0 ? static_cast<int>(std::min(place, count - 2.0)) : 0;
}

}  // namespace

Terrain::Terrain(std::shared_ptr<const HeightField> field)
    : field_(std::move(field)),
      prism_topology_(prism_topology()),
      half_{field_->size[0], field_->size[1], field_->size[2]},
      step_x_(2 * half_.x / (field_->columns - 1)),
      step_y_(2 * half_.y / (field_->rows - 1)) {}

double Terrain::height(int column, int row) const {
  return field_->heights[static_cast<size_t>(row) * field_->columns + column] * half_.z;
}

Vec3 Terrain::vertex(int column, int row) const {
  return {column * step_x_ - half_.x, row * step_y_ - half_.y, height(column, row)};
}

std::optional<Vec3> Terrain::vertex_if_any(int column, int row) const {
  if (column < 0 || column >= field_->columns || row < 0 || row >= field_->rows) return {};
  return vertex(column, row);
}

void Terrain::collide_triangle(int column, int row, int half, const Visitor& visitor, double lowest,
                               Contacts& contacts) const {
  Prism prism;
  for (int k = 0; k < 3; ++k) {
    prism.top[k] = vertex(column + kCorners[half][k].column, row + kCorners[half][k].row);
  }
  const auto& [a, b, c] = prism.top;
  if (std::max({a.z, b.z, c.z}) < lowest) return;
  prism.normal = normalized(cross(b - a, c - a));
  const Convex& convex = visitor.convex;
  const Vec3 deepest =
      convex.shape.core == Core::kPoint ? convex.place.origin : convex.support(-prism.normal).point;
  const double clearance = dot(deepest - a, prism.normal) - convex.shape.radius;
  if (!(clearance < visitor.margin)) return;

  prism.base = -field_->size[3];
  for (int k = 0; k < 3; ++k) {
    prism.across[k] = vertex_if_any(column + kAcross[half][k].column, row + kAcross[half][k].row);
  }
  collide_prism(prism, prism_topology_, visitor, clearance, contacts);
}

void Terrain::collide(const Visitor& visitor, Contacts& contacts) const {
  const auto [low, high] = bounds_of(visitor);
  const bool near = low.x <= half_.x && high.x >= -half_.x && low.y <= half_.y &&
                    high.y >= -half_.y && low.z <= half_.z && high.z >= -field_->size[3];
  if (!near) return;
  const int first_column = cell_at((low.x + half_.x) / step_x_, field_->columns);
  const int last_column = cell_at((high.x + half_.x) / step_x_, field_->columns);
  const int first_row = cell_at((low.y + half_.y) / step_y_, field_->rows);
  const int last_row = cell_at((high.y + half_.y) / step_y_, field_->rows);
  for (int row = first_row; row <= last_row; ++row) {
    for (int column = first_column; column <= last_column && !contacts.full(); ++column) {
      collide_triangle(column, row, 0, visitor, low.z, contacts);
      collide_triangle(column, row, 1, visitor, low.z, contacts);
    }
  }
}

}  // namespace abreast::narrow
