#include "physics/narrow/polygon.h"

namespace abreast::narrow {
namespace {

// The rounding of a corner's distance from a clipping plane (m).
constexpr double kRounding = 1e-12;

// Areas this near in ratio are equal. A regular polygon has many such ties, and rounding must not
// decide them, or a body at rest would stand on other corners at every step.
constexpr double kTie = 1 + 1e-9;

// Three corners advance round the polygon for as long as that gives the largest area yet (after
// Dobkin and Snyder, 1979). This need not find the largest quadrilateral, but from the same first
// corner it finds MuJoCo's, ties apart.
class QuadrilateralSearch {
 public:
  explicit QuadrilateralSearch(Polygon& polygon) : polygon_(polygon) {}

  // Moves the first corner to `first`, pushing on any that it meets.
  void grow_from(int first) {
    corners_[0] = first;
    for (int k = 1; k < 4; ++k) {
      if (corners_[k] == corners_[k - 1]) corners_[k] = next(corners_[k]);
    }
    while (advance(3)) {
      while (advance(2)) continue;
      while (advance(1)) continue;
    }
  }

  void keep_largest() {
    std::array<Vec3, 4> kept;
    for (int k = 0; k < 4; ++k) kept[k] = polygon_[largest_[k]];
    std::copy(kept.begin(), kept.end(), polygon_.begin());
    polygon_.shrink_to(4);
  }

 private:
  using Corners = std::array<int, 4>;

  int next(int corner) const { return corner + 1 < polygon_.size() ? corner + 1 : 0; }

  // Grows with the area.
  double size_of(const Corners& q) const {
    return squared_length(cross(polygon_[q[2]] - polygon_[q[0]], polygon_[q[3]] - polygon_[q[1]]));
  }

  bool advance(int k) {
    Corners moved = corners_;
    moved[k] = next(moved[k]);
    const double size = size_of(moved);
    if (!(size > largest_size_ * kTie)) return false;
    largest_ = corners_ = moved;
    largest_size_ = size;
    return true;
  }

  Polygon& polygon_;
  Corners corners_{0, 1, 2, 3};
  Corners largest_ = corners_;
  double largest_size_ = size_of(largest_);
};

}  // namespace

void clip(Polygon& polygon, const Vec3& outward, double limit, double blur) {
  if (polygon.empty()) return;
  const double on_plane = blur + kRounding;
  const auto excess = [&](const Vec3& point) { return dot(point, outward) - limit; };
  const auto inside = [&](const Vec3& point) { return excess(point) <= on_plane; };
  if (std::all_of(polygon.begin(), polygon.end(), inside)) {
    std::rotate(polygon.begin(), polygon.begin() + 1, polygon.end());
    return;
  }

  Polygon kept;
  const int size = polygon.size();
  for (int index = 0; index < size; ++index) {
    const Vec3& from = polygon[index];
    const Vec3& to = polygon[index + 1 < size ? index + 1 : 0];
    const double before = excess(from);
    const double after = excess(to);
    const bool retraces_segment = size == 2 && index == 1;
    if (std::min(before, after) < -on_plane && std::max(before, after) > on_plane &&
        !retraces_segment) {
      kept.push_back(from + (to - from) * (before / (before - after)));
    }
    if (after <= on_plane) kept.push_back(to);
  }
  polygon.clear();
  for (const Vec3& corner : kept) polygon.push_back(corner);
}

void clip_to_face(Polygon& polygon, const Polygon& face, const Vec3& normal) {
  for (int index = 0; index < face.size() && !polygon.empty(); ++index) {
    const Vec3& to = face[index + 1 < face.size() ? index + 1 : 0];
    const Vec3 outward = normalized(cross(normal, to - face[index]));
    clip(polygon, outward, dot(to, outward));
  }
}

void keep_below(Polygon& polygon, const Vec3& up, double limit) {
  const auto above = [&](const Vec3& point) { return !(dot(point, up) < limit); };
  polygon.shrink_to(std::remove_if(polygon.begin(), polygon.end(), above) - polygon.begin());
}

void keep_quadrilateral(Polygon& polygon) {
  if (polygon.size() <= 4) return;
  QuadrilateralSearch search(polygon);
  for (int first = 0; first < polygon.size(); ++first) search.grow_from(first);
  search.keep_largest();
}

void keep_quadrilateral_at(Polygon& polygon, int anchor) {
  if (polygon.size() <= 4) return;
  std::rotate(polygon.begin(), polygon.begin() + anchor, polygon.end());
  QuadrilateralSearch search(polygon);
  search.grow_from(0);
  search.keep_largest();
}

}  // namespace abreast::narrow
