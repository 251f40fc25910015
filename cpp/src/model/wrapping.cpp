// The shortest path lies in a plane through a sphere's centre, and unrolls into a straight line on
// a cylinder. So both come down to a circle about the origin of a plane.
#include "model/wrapping.h"

#include <algorithm>
#include <numbers>
#include <optional>

#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;

struct Point {
  double x, y;
};

double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
double norm(Point a) { return std::sqrt(dot(a, a)); }
Point minus(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
// Turned by the angle of (cosine, sine), and scaled by that pair's length.
Point turned(Point a, double cosine, double sine) {
  return {a.x * cosine - a.y * sine, a.y * cosine + a.x * sine};
}

struct Arc {
  Point meets, leaves;
  double length;
};

bool crosses_circle(Point from, Point to, double radius) {
  const Point way = minus(to, from);
  const double along = std::clamp(-dot(from, way) / dot(way, way), 0.0, 1.0);
  return norm({from.x + way.x * along, from.y + way.y * along}) <= radius;
}

// Where a line from the point touches the circle: anticlockwise from it if `sense` is 1.
Point tangent_point(Point point, double radius, double sense) {
  const double squared = dot(point, point);
  return turned(point, radius * radius / squared,
                sense * radius * std::sqrt(squared - radius * radius) / squared);
}

// The path winds about the centre as the straight line does, or else as the two lines that go by
// way of `side`. Those may take it the long way round.
std::optional<Arc> around(Point from, Point to, std::optional<Point> side, double radius) {
  double sense = cross(from, to) > 0 ? 1 : -1;
  const bool long_way = side && sense * cross(from, *side) < 0 && sense * cross(*side, to) < 0;
  if (long_way) {
    sense = -sense;
  } else if (!crosses_circle(from, to, radius)) {
    return {};
  }
  const Point meets = tangent_point(from, radius, sense);
  const Point leaves = tangent_point(to, radius, -sense);
  const double angle = std::atan2(sense * cross(meets, leaves), dot(meets, leaves));
  return Arc{meets, leaves,
             radius * (long_way && angle < 0 ? angle + 2 * std::numbers::pi : angle)};
}

// The path through a ring is that of light off a round mirror. If it meets the mirror at the angle
// a, an end at distance d lies a - asin(sin(a) radius / d) round from there, and the two such
// angles make up the one between the ends. Newton's method comes down to the root from a right
// angle. Its start and tolerance are MuJoCo's, since they show in the result.
std::optional<Arc> through(Point from, Point to, double radius) {
  if (crosses_circle(from, to, radius)) return {};
  const double near_from = radius / norm(from);
  const double near_to = radius / norm(to);
  const double between = std::atan2(std::abs(cross(from, to)), dot(from, to));
  double incidence = std::numbers::pi / 2;
  double angle = 0;
  for (int iteration = 0; iteration < 20; ++iteration) {
    const double sine = std::sin(incidence);
    const auto slope = [&](double scale) {
      return scale / std::sqrt(1 - sine * sine * scale * scale);
    };
    const double from_angle = incidence - std::asin(sine * near_from);
    const double excess = between - from_angle - (incidence - std::asin(sine * near_to));
    // What is left of the excess goes to the end that lies anticlockwise of the other.
    angle = cross(from, to) > 0 ? from_angle : from_angle + excess;
    if (std::abs(excess) <= 1e-6) break;
    incidence -= excess / (std::cos(incidence) * (slope(near_from) + slope(near_to)) - 2);
  }
  const double sense = cross(from, to) > 0 ? 1 : -1;
  const Point point =
      turned(from, near_from * std::cos(angle), sense * near_from * std::sin(angle));
  return Arc{point, point, 0};
}

// The axes of the plane in which the path is worked out.
std::array<Vector3, 2> plane_of(GeomType type, const Vector3& from, const Vector3& to) {
  if (type == GeomType::kCylinder) return {unit_axis(0), unit_axis(1)};
  const Vector3 first = from / spatial::norm(from);
  Vector3 normal = spatial::cross(first, to);
  // With the centre in line with the ends, any plane through them will do.
  if (spatial::norm(normal) < 1e-15) {
    Vector3 other{1, 1, 1};
    other[std::ranges::max_element(first, {}, [](double x) { return std::abs(x); }) -
          first.begin()] = 0;
    normal = spatial::cross(first, other);
  }
  const Vector3 second = spatial::cross(normal, first);
  return {first, second / spatial::norm(second)};
}

}  // namespace

bool find_wrap(const Passage& passage, Wrap& wrap) noexcept {
  const Vector3 start = std::to_array(passage.from);
  const Vector3 end = std::to_array(passage.to);
  const Vector3 side = std::to_array(passage.side);
  const double radius = passage.radius;
  const std::array<Vector3, 2> axes = plane_of(passage.type, start, end);
  const auto flatten = [&](const Vector3& point) {
    return Point{spatial::dot(point, axes[0]), spatial::dot(point, axes[1])};
  };
  const Point from = flatten(start);
  const Point to = flatten(end);
  // An end inside the obstacle lets the tendon run straight. So does a NaN.
  if (!(norm(from) > radius && norm(to) > radius && norm(minus(to, from)) > kTiny)) return false;
  const std::optional<Arc> arc =
      passage.has_side && spatial::norm(side) < radius
          ? through(from, to, radius)
          : around(from, to, passage.has_side ? std::optional(flatten(side)) : std::nullopt,
                   radius);
  if (!arc) return false;

  std::ranges::copy(axes[0] * arc->meets.x + axes[1] * arc->meets.y, wrap.meets);
  std::ranges::copy(axes[0] * arc->leaves.x + axes[1] * arc->leaves.y, wrap.leaves);
  wrap.length = arc->length;
  if (passage.type == GeomType::kCylinder) {
    const double before = norm(minus(arc->meets, from));
    const double climb =
        (end[2] - start[2]) / (before + arc->length + norm(minus(to, arc->leaves)));
    wrap.meets[2] = start[2] + climb * before;
    wrap.leaves[2] = wrap.meets[2] + climb * arc->length;
    wrap.length *= std::sqrt(1 + climb * climb);
  }
  return true;
}

}  // namespace abreast
