// By the separating axis theorem, in the box's frame. Away from its base the prism is as good as
// endless, so only directions that do not point down can part the two.
#include "physics/narrow/prism_box.h"

namespace abreast::narrow {
namespace {

enum class AxisKind { kTop, kBoxFace, kEdges, kWall };

// The vertex of a box at the other end of an edge along `axis`.
int other_end(unsigned vertex, unsigned axis) { return static_cast<int>(vertex ^ (1U << axis)); }

class AxisSearch {
 public:
  AxisSearch(const std::array<Vec3, 3>& top, const Convex& box)
      : top_{box.place.to_local(top[0]), box.place.to_local(top[1]), box.place.to_local(top[2])},
        up_(box.place.turn_back(unit_axis(2))),
        box_(box.shape) {}

  // Stops early once the gap along some direction is at least `margin`.
  void run(const Vec3& normal, double margin) {
    consider(normal, AxisKind::kTop);
    for (int k = 0; k < 3; ++k) consider(upward(unit_axis(k)), AxisKind::kBoxFace, 0, k);
    for (int edge = 0; edge < 3 && gap_ < margin; ++edge) {
      const Vec3 along = top_[(edge + 1) % 3] - top_[edge];
      consider(cross(along, up_), AxisKind::kWall);
      for (int k = 0; k < 3; ++k)
        consider(upward(cross(along, unit_axis(k))), AxisKind::kEdges, edge, k);
    }
    for (int k = 0; k < 3 && gap_ < margin; ++k) {
      consider(cross(up_, unit_axis(k)), AxisKind::kWall);
      consider(cross(unit_axis(k), up_), AxisKind::kWall);
    }
  }

  double gap() const { return gap_; }

  // Nothing unless the features that gave the widest gap do lie over each other.
  std::optional<Approach> approach() const {
    const Vec3 normal = normalized(direction_);
    const Support lowest = local_support(box_, -normal);
    if (kind_ == AxisKind::kTop) return corner_on_top(normal, lowest);
    if (kind_ == AxisKind::kBoxFace) return peak_on_face(normal, lowest.vertex);
    if (kind_ == AxisKind::kEdges) return crossed_edges(normal, lowest);
    return std::nullopt;
  }

 private:
  Vec3 upward(const Vec3& direction) const { return direction * sign(dot(direction, up_)); }

  // `direction` need not be a unit vector: only a new widest gap costs a square root.
  void consider(const Vec3& direction, AxisKind kind, int edge = 0, int axis = 0) {
    const double scale = squared_length(direction);
    const double peak =
        std::max({dot(top_[0], direction), dot(top_[1], direction), dot(top_[2], direction)});
    const double gap = -dot(absolute(direction), box_.half) - peak;
    if (scale < 1e-20 || !(gap * std::abs(gap) > gap_ * std::abs(gap_) * scale)) return;
    gap_ = gap / std::sqrt(scale);
    direction_ = direction;
    kind_ = kind;
    edge_ = edge;
    axis_ = axis;
  }

  std::optional<Approach> corner_on_top(const Vec3& normal, const Support& lowest) const {
    for (int k = 0; k < 3; ++k) {
      if (dot(cross(top_[(k + 1) % 3] - top_[k], lowest.point - top_[k]), normal) < 0) return {};
    }
    return Approach{contact_from_second(lowest.point, normal, gap_), {0, 1, 2}, {lowest.vertex}};
  }

  std::optional<Approach> peak_on_face(const Vec3& normal, int box_vertex) const {
    const auto lower = [&](const Vec3& a, const Vec3& b) { return dot(a - b, normal) < 0; };
    const int peak = std::max_element(top_.begin(), top_.end(), lower) - top_.begin();
    Approach approach{contact_from_first(top_[peak], normal, gap_), {peak}, {box_vertex}};
    for (const int k : {(axis_ + 1) % 3, (axis_ + 2) % 3}) {
      if (std::abs(top_[peak][k]) > box_.half[k]) return {};
      approach.second.add(other_end(box_vertex, k));
    }
    return approach;
  }

  std::optional<Approach> crossed_edges(const Vec3& normal, const Support& lowest) const {
    const int end = (edge_ + 1) % 3;
    const Vec3 along = top_[end] - top_[edge_];
    const Vec3 across = cross(unit_axis(axis_), normal);
    const double fraction = dot(lowest.point - top_[edge_], across) / dot(along, across);
    const Vec3 point = top_[edge_] + along * fraction;
    const bool highest = dot(top_[(edge_ + 2) % 3] - point, normal) <= 0;
    if (!(highest && fraction >= 0 && fraction <= 1)) return {};
    if (std::abs(point[axis_]) > box_.half[axis_]) return {};
    return Approach{contact_from_first(point, normal, gap_),
                    {edge_, end},
                    {lowest.vertex, other_end(lowest.vertex, axis_)}};
  }

  std::array<Vec3, 3> top_;
  Vec3 up_;
  const Shape& box_;

  // The widest gap so far, and what gave it.
  double gap_ = -kInfinity;
  Vec3 direction_{};
  AxisKind kind_ = AxisKind::kWall;
  int edge_ = 0;  // of the top
  int axis_ = 0;  // of the box
};

}  // namespace

Shortcut approach_of_box(const std::array<Vec3, 3>& top, const Vec3& normal, double base,
                         const Convex& box, double margin) {
  AxisSearch search(top, box);
  search.run(box.place.turn_back(normal), margin);
  if (search.gap() >= std::max(margin, 0.0)) return {true, std::nullopt};
  const double above_base = box.support(-unit_axis(2)).point.z - base;
  if (!(search.gap() < std::min(margin, 0.0) && -search.gap() < above_base))
    return {false, std::nullopt};
  std::optional<Approach> approach = search.approach();
  if (approach) {
    approach->contact.position = box.place.to_outer(approach->contact.position);
    approach->contact.normal = box.place.turn(approach->contact.normal);
  }
  return {approach.has_value(), approach};
}

}  // namespace abreast::narrow
