#include "physics/narrow/terrain.h"

#include <utility>

#include "physics/narrow/manifold.h"

namespace abreast::narrow {
namespace {

struct Bounds {
  Vec3 low;
  Vec3 high;
};

// Of the shape, grown by the margin.
Bounds bounds_of(const Visitor& visitor) {
  const auto& [shape, place] = visitor.convex;
  Vec3 reach = Vec3{1, 1, 1} * (shape.radius + visitor.margin);
  if (shape.core != Core::kPoint) {
    for (int k = 0; k < 3; ++k) reach = reach + absolute(place.axes[k]) * shape.half[k];
  }
  const Vec3 middle = place.to_outer(shape.middle);
  return {middle - reach, middle + reach};
}

// Whether a ball may reach a prism. It needs no square root, and passes little more than the
// triangles that the ball touches.
bool ball_may_reach(const Grid& grid, const GridTriangle& triangle, const Vec3& centre,
                    double radius) {
  const auto [column, row, half] = triangle;
  const Vec3 corner = grid.vertex(column, row);
  const Vec3 offset = centre - corner;
  const double middle = grid.height(column + half, row + 1 - half);
  const double first_rise = middle - corner.z;
  const double second_rise = grid.height(column + 1, row + 1) - middle;
  const double slope_x = (half ? first_rise : second_rise) * grid.density.x;
  const double slope_y = (half ? second_rise : first_rise) * grid.density.y;
  const double above = offset.z - slope_x * offset.x - slope_y * offset.y;
  const double squared_slope = slope_x * slope_x + slope_y * slope_y;
  // So low a centre may be nearer to a wall than to the top.
  if (above <= 0 || above * above <= squared_slope * radius * radius) return true;

  // The foot of the perpendicular from the centre, and how far it is outside the triangle.
  const double share = above / (1 + squared_slope);
  const double x = offset.x + slope_x * share;
  const double y = offset.y + slope_y * share;
  const double past_diagonal = (y * grid.density.y - x * grid.density.x) * grid.diagonal_spacing;
  const double outside = half ? std::max({0.0, -y, x - grid.step.x, past_diagonal})
                              : std::max({0.0, -x, y - grid.step.y, -past_diagonal});
  return above * share + outside * outside < radius * radius;
}

// Whether a prism may reach the box around the shape, going by the planes of the box's faces. Only
// the part of the prism above `lowest` can.
bool box_may_reach(const std::array<Vec3, 3>& top, const Visitor& visitor, double lowest) {
  const auto& [shape, place] = visitor.convex;
  if (std::max({top[0].z, top[1].z, top[2].z}) < lowest) return false;
  for (int k = 0; k < 3; ++k) {
    const Vec3& axis = place.axes[k];
    double least = kInfinity;
    double most = -kInfinity;
    for (const Vec3& corner : top) {
      const double upper = dot(corner - place.origin, axis) - shape.middle[k];
      const double lower = upper - std::max(0.0, corner.z - lowest) * axis.z;
      least = std::min({least, upper, lower});
      most = std::max({most, upper, lower});
    }
    const double reach = shape.half[k] + shape.radius + visitor.margin;
    if (least > reach || most < -reach) return false;
  }
  return true;
}

// Keeps `count` contacts that are spread over the whole patch, in their order: the deepest, and
// then each time the one that is farthest from those kept so far.
void thin_out(Contacts& contacts, int count) {
  if (contacts.size() <= count) return;
  constexpr double kKept = -1;
  BoundedList<double, Contacts::kMost> gaps;  // squared, to the nearest one that is kept
  for (int i = 0; i < contacts.size(); ++i) gaps.push_back(kInfinity);
  auto newest = std::ranges::min_element(contacts, {}, &Contact::distance) - contacts.begin();
  for (int kept = 0; kept < count; ++kept) {
    const Vec3 place = contacts[newest].position;
    gaps[newest] = kKept;
    for (int i = 0; i < contacts.size(); ++i) {
      gaps[i] = std::min(gaps[i], squared_length(contacts[i].position - place));
    }
    newest = std::ranges::max_element(gaps) - gaps.begin();
  }
  int size = 0;
  for (int i = 0; i < contacts.size(); ++i) {
    if (gaps[i] == kKept) contacts[size++] = contacts[i];
  }
  contacts.shrink_to(size);
}

}  // namespace

Terrain::Terrain(std::shared_ptr<const HeightField> field)
    : field_(std::move(field)),
      grid_(*field_),
      prism_topologies_{prism_topology(0), prism_topology(1)} {}

void Terrain::collide(const Visitor& visitor, Contacts& contacts) const {
  const auto [low, high] = bounds_of(visitor);
  const bool near = low.z <= grid_.size.z && high.z >= grid_.base && low.x <= grid_.size.x &&
                    high.x >= -grid_.size.x && low.y <= grid_.size.y && high.y >= -grid_.size.y;
  if (!near) return;
  const auto& [shape, place] = visitor.convex;
  const int first_column = grid_.column_at(low.x);
  const int last_column = grid_.column_at(high.x);
  const int last_row = grid_.row_at(high.y);
  for (int row = grid_.row_at(low.y); row <= last_row; ++row) {
    for (int column = first_column; column <= last_column; ++column) {
      if (contacts.size() > Contacts::kMost - 2 * kMaxPatchContacts) {
        thin_out(contacts, 2 * kMaxPairContacts);
      }
      for (int half = 0; half < 2; ++half) {
        const GridTriangle triangle{column, row, half};
        const bool may_reach =
            shape.core == Core::kPoint
                ? ball_may_reach(grid_, triangle, place.origin, shape.radius + visitor.margin)
                : box_may_reach(grid_.corners(triangle), visitor, low.z);
        if (may_reach) collide_prism(grid_, triangle, prism_topologies_[half], visitor, contacts);
      }
    }
  }
  thin_out(contacts, kMaxPairContacts);
}

}  // namespace abreast::narrow
