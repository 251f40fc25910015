// Two boxes, by the separating axis theorem: they are parted soonest along the normal of a face or
// across a pair of edges.
#include "physics/narrow/polygon.h"
#include "physics/narrow/primitives.h"

namespace abreast::narrow {
namespace {

constexpr double kAlignedCosine = 0.99;
constexpr double kFacePreference = 0.05;

struct Parting {
  double gap = -kInfinity;
  Vec3 normal{};        // from the first box to the second
  int first_axis = -1;  // that of a face if the other is -1; else both are of edges
  int second_axis = -1;
};

// The first box has the frame's own axes, which leaves few terms in its part of each gap.
double gap_along(const Convex& first, const Convex& second, const Vec3& direction) {
  return std::abs(dot(second.place.origin, direction)) -
         dot(absolute(direction), first.shape.half) -
         dot(absolute(second.place.turn_back(direction)), second.shape.half);
}

// The first of the widest gaps, where rounding does not count.
template <std::size_t kCount>
int widest_of(const std::array<double, kCount>& gaps) {
  double widest = -kInfinity;
  for (const double gap : gaps) widest = std::max(widest, gap);
  int first = 0;
  for (int i = kCount - 1; i >= 0; --i) first = gaps[i] >= widest - 1e-13 ? i : first;
  return first;
}

Parting part_by_faces(const Convex& first, const Convex& second) {
  const auto& [x, y, z] = second.place.axes;
  const Vec3& half = second.shape.half;
  const Vec3 own = absolute(second.place.origin) - first.shape.half -
                   (absolute(x) * half.x + absolute(y) * half.y + absolute(z) * half.z);
  const auto across = [&](const Vec3& axis) {
    return std::abs(dot(second.place.origin, axis)) - dot(absolute(axis), first.shape.half);
  };
  const std::array gaps{
      own.x, own.y, own.z, across(x) - half.x, across(y) - half.y, across(z) - half.z};
  const int k = widest_of(gaps);
  const Vec3 normal = k < 3 ? unit_axis(k) : second.place.axes[k - 3];
  return {gaps[k], normal * sign(dot(second.place.origin, normal)), k < 3 ? k : -1,
          k < 3 ? -1 : k - 3};
}

Parting part_by_edges(const Convex& first, const Convex& second) {
  std::array<double, 9> gaps;
  for (int j = 0; j < 3; ++j) {
    const auto gap_across = [&](const Vec3& across) {
      const double sine = length(across);
      return sine > 1e-7 ? gap_along(first, second, across) / sine : -kInfinity;
    };
    const auto [x, y, z] = second.place.axes[j];
    gaps[j] = gap_across({0, -z, y});
    gaps[3 + j] = gap_across({z, 0, -x});
    gaps[6 + j] = gap_across({-y, x, 0});
  }
  const int k = widest_of(gaps);
  const Vec3 normal = normalized(cross(unit_axis(k / 3), second.place.axes[k % 3]));
  return {gaps[k], normal * sign(dot(second.place.origin, normal)), k / 3, k % 3};
}

// Clips the face of `other` that is turned most towards `owner` to the owner's face on `axis`.
// `flip` is -1 if the owner is the second box.
void press_on_face(const Convex& owner, int axis, const Convex& other, const Vec3& outward,
                   double flip, double margin, double blur, Contacts& contacts) {
  const Vec3 facing = other.place.turn_back(-outward);
  const Vec3 size = absolute(facing);
  const int k = size.x >= size.y && size.x >= size.z ? 0 : (size.y >= size.z ? 1 : 2);
  Polygon polygon;
  for (const int vertex : other.shape.topology->corners[2 * k + (facing[k] < 0 ? 1 : 0)]) {
    polygon.push_back(other.place.to_outer(other.shape.vertex(vertex)));
  }
  for (const int side : {(axis + 1) % 3, (axis + 2) % 3}) {
    for (const Vec3& wall : {owner.place.axes[side], -owner.place.axes[side]}) {
      clip(polygon, wall, dot(owner.place.origin, wall) + owner.shape.half[side], blur);
    }
  }
  const double level = dot(owner.place.origin, outward) + owner.shape.half[axis];
  for (const Vec3& corner : polygon) {
    const double distance = dot(corner, outward) - level;
    if (distance <= margin && contacts.size() < kMaxBoxBoxContacts) {
      contacts.push_back({distance, corner - outward * (distance / 2), outward * flip});
    }
  }
}

// The middle of the edge along `axis` that is farthest in `direction`.
Vec3 edge_middle(const Convex& box, int axis, const Vec3& direction) {
  Vec3 local = local_support(box.shape, box.place.turn_back(direction)).point;
  local[axis] = 0;
  return box.place.to_outer(local);
}

Contact crossed_edges(const Convex& first, const Convex& second, const Parting& parting) {
  const Vec3& u = first.place.axes[parting.first_axis];
  const Vec3& v = second.place.axes[parting.second_axis];
  const double u_half = first.shape.half[parting.first_axis];
  const double v_half = second.shape.half[parting.second_axis];
  const Vec3 a = edge_middle(first, parting.first_axis, parting.normal);
  const Vec3 b = edge_middle(second, parting.second_axis, -parting.normal);
  const Vec3 across = cross(v, parting.normal);
  double s = std::clamp(dot(b - a, across) / dot(u, across), -u_half, u_half);
  const double t = std::clamp(dot(a + u * s - b, v), -v_half, v_half);
  s = std::clamp(dot(b + v * t - a, u), -u_half, u_half);
  return {parting.gap, (a + u * s + b + v * t) / 2, parting.normal};
}

}  // namespace

void box_box(const Shape& box, const Convex& second, double margin, double blur,
             Contacts& contacts) {
  const Convex first{box, {}};
  const Parting face = part_by_faces(first, second);
  if (!(face.gap <= margin)) return;
  const Parting edges = part_by_edges(first, second);
  if (edges.gap > margin) return;

  // A face gives several contacts and a steadier normal, so it wins a near tie.
  const bool aligned = dot(edges.normal, face.normal) > kAlignedCosine;
  const double handicap = aligned ? kFacePreference * std::abs(face.gap) : 0;
  if (edges.gap > face.gap + handicap + 1e-12) {
    contacts.push_back(crossed_edges(first, second, edges));
  } else if (face.first_axis >= 0) {
    press_on_face(first, face.first_axis, second, face.normal, 1, margin, blur, contacts);
  } else {
    press_on_face(second, face.second_axis, first, -face.normal, -1, margin, blur, contacts);
  }
}

}  // namespace abreast::narrow
