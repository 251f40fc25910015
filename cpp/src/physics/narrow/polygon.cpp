#include "physics/narrow/polygon.h"

namespace abreast::narrow {
namespace {

// A corner this near a clipping plane is on it, so that flush edges make no extra corners (m).
constexpr double kOnPlane = 1e-12;

// Areas this near in ratio are equal. A regular polygon has many such ties, and rounding must not
// decide them, or a body at rest would stand on other corners at every step.
constexpr double kTie = 1 + 1e-9;

}  // namespace

void clip(Polygon& polygon, const Vec3& outward, double limit) {
  if (polygon.empty()) return;
  const auto excess = [&](const Vec3& point) { return dot(point, outward) - limit; };
  const auto inside = [&](const Vec3& point) { return excess(point) <= kOnPlane; };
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
    if (std::min(before, after) < -kOnPlane && std::max(before, after) > kOnPlane &&
        !retraces_segment) {
      kept.push_back(from + (to - from) * (before / (before - after)));
    }
    if (after <= kOnPlane) kept.push_back(to);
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

// With one corner fixed, the other three advance for as long as that adds area (after Dobkin and
// Snyder, 1979). This need not find the largest quadrilateral, but from the same anchor it finds
// MuJoCo's, ties apart.
void keep_quadrilateral(Polygon& polygon, int anchor) {
  const int size = polygon.size();
  if (size <= 4) return;
  std::rotate(polygon.begin(), polygon.begin() + anchor, polygon.end());
  const auto area = [&](const std::array<int, 4>& q) {
    return squared_length(cross(polygon[q[2]] - polygon[q[0]], polygon[q[3]] - polygon[q[1]]));
  };
  std::array<int, 4> chosen{0, 1, 2, 3};
  const auto advance = [&](int corner) {
    std::array<int, 4> moved = chosen;
    if (++moved[corner] == size || !(area(moved) > area(chosen) * kTie)) return false;
    chosen = moved;
    return true;
  };
  while (advance(3)) {
    while (advance(2)) continue;
    while (advance(1)) continue;
  }
  for (int corner = 1; corner < 4; ++corner) polygon[corner] = polygon[chosen[corner]];
  polygon.shrink_to(4);
}

}  // namespace abreast::narrow
