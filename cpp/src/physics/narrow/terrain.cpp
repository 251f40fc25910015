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
  for (int k = 0; k < 3; ++k) reach = reach + absolute(place.axes[k]) * shape.half[k];
  const Vec3 middle = place.to_outer(shape.middle);
  return {middle - reach, middle + reach};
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

float peak_from(const Grid& grid, int column, int first_row) {
  const int width = std::min(kCellsPerPeak + 1, grid.columns - column);
  float peak = 0;
  for (int row = first_row; row <= first_row + kCellsPerPeak && row < grid.rows; ++row) {
    const float* heights = grid.heights + static_cast<size_t>(row) * grid.columns + column;
    peak = std::max(peak, *std::max_element(heights, heights + width));
  }
  return peak;
}

}  // namespace

Terrain::Terrain(std::shared_ptr<const HeightField> field)
    : field_(std::move(field)),
      grid_(*field_),
      prism_topologies_{prism_topology(0), prism_topology(1)} {
  const auto squares = [](int vertices) { return (vertices - 2) / kCellsPerPeak + 1; };
  for (int row = 0; row < grid_.rows - 1; row += kCellsPerPeak) {
    for (int column = 0; column < grid_.columns - 1; column += kCellsPerPeak) {
      peaks_.push_back(peak_from(grid_, column, row));
    }
  }
  const Vec3& diagonal = grid_.wall_normals[0][0];
  view_ = {{grid_.heights, grid_.columns, grid_.rows},
           {peaks_.data(), squares(grid_.columns), squares(grid_.rows)},
           {grid_.size.x, grid_.size.y, grid_.size.z},
           {grid_.step.x, grid_.step.y},
           {diagonal.x, diagonal.y}};
}

void Terrain::collide(const Visitor& visitor, Contacts& contacts) const {
  const auto [low, high] = bounds_of(visitor);
  const bool near = low.z <= grid_.size.z && high.z >= grid_.base && low.x <= grid_.size.x &&
                    high.x >= -grid_.size.x && low.y <= grid_.size.y && high.y >= -grid_.size.y;
  if (!near) return;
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
        if (!box_may_reach(grid_.corners(triangle), visitor, low.z)) continue;
        collide_prism(grid_, triangle, prism_topologies_[half], visitor, contacts);
      }
    }
  }
  thin_out(contacts, kMaxPairContacts);
}

}  // namespace abreast::narrow
