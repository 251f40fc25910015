#include "physics/narrow/prism.h"

#include "physics/narrow/manifold.h"
#include "physics/narrow/prism_box.h"
#include "physics/narrow/seams.h"

namespace abreast::narrow {
namespace {

using namespace seams;

struct Prism {
  const Grid& grid;
  GridTriangle triangle;
  std::array<Vec3, 3> top = grid.corners(triangle);
  Vec3 normal = normalized(cross(top[1] - top[0], top[2] - top[0]));
  Vec3 deepest{};  // the visitor's lowest point along the normal
  int deepest_vertex = 0;

  double height_of(const Vec3& point) const { return dot(point - top[0], normal); }
  const Vec3& wall_normal(int edge) const { return grid.wall_normals[triangle.half][edge]; }
};

int next(int corner) { return corner == 2 ? 0 : corner + 1; }

// How far `point` is outside an edge, seen from above.
double outside(const Prism& prism, int edge, const Vec3& point) {
  return dot(point - prism.top[edge], prism.wall_normal(edge));
}

bool is_over_top(const Prism& prism, const Vec3& point, double slack) {
  return std::max({outside(prism, 0, point), outside(prism, 1, point), outside(prism, 2, point)}) <=
         slack;
}

// What becomes of a hit. Where two seams disagree, the later verdict holds.
enum class Verdict {
  kKeep,   // it is on the terrain's surface
  kLevel,  // it leans over a seam, and takes the top's normal
  kLeave,  // it leans over a flat seam, and is left to the neighbour
};

// For a hit on `edge` whose normal leans out across it.
Verdict judge_seam(const Prism& prism, int edge, const Vec3& normal) {
  const std::optional<Vec3> across = prism.grid.across(prism.triangle, edge);
  if (!across) return Verdict::kKeep;
  const Vec3 along = prism.top[next(edge)] - prism.top[edge];
  const Vec3 neighbour_normal = cross(*across - prism.top[edge], along);
  if (prism.height_of(*across) < -kRidgeSine * outside(prism, edge, *across)) {
    // A ridge is a true edge, for the normals between those of its two faces.
    return dot(cross(along, neighbour_normal), normal) <= 0 ? Verdict::kKeep : Verdict::kLevel;
  }
  const bool flat =
      dot(neighbour_normal, prism.normal) > kParallelCosine * length(neighbour_normal);
  return flat && normal.z > kWallSlope ? Verdict::kLeave : Verdict::kLevel;
}

Verdict judge(const Prism& prism, const Contact& hit) {
  Verdict verdict = Verdict::kKeep;
  if (dot(hit.normal, prism.normal) > kParallelCosine || -hit.normal.z > kParallelCosine) {
    return verdict;
  }
  for (int edge = 0; edge < 3; ++edge) {
    const Vec3 outward = cross(prism.top[next(edge)] - prism.top[edge], prism.normal);
    if (dot(outward, hit.normal) > 0 && outside(prism, edge, hit.on_first()) >= -kSlack) {
      verdict = std::max(verdict, judge_seam(prism, edge, hit.normal));
    }
  }
  return verdict;
}

// The contact of a point of the shape with the top, if it is over the top.
std::optional<Contact> press_on_top(const Prism& prism, const Vec3& point, double margin) {
  const Contact contact = contact_from_second(point, prism.normal, prism.height_of(point));
  if (!(contact.distance < margin && is_over_top(prism, contact.on_first(), kSlack))) return {};
  return contact;
}

// Whether the whole shape lies under the plane of the top.
bool is_buried(const Prism& prism, const Convex& convex) {
  return prism.height_of(convex.place.origin) < 0 &&
         prism.height_of(convex.support(prism.normal).point) + convex.shape.radius < 0;
}

// Turns a hit on a seam into a contact with the top: of the shape's deepest point if that is over
// the top, else of the point that was hit.
std::optional<Contact> level(const Prism& prism, const Contact& hit, Verdict verdict,
                             const Visitor& visitor) {
  const double margin = visitor.margin;
  if (const auto contact = press_on_top(prism, prism.deepest, margin)) return contact;
  if (verdict == Verdict::kLeave || is_buried(prism, visitor.convex)) return std::nullopt;
  // A hit on the shape's upper half gives no contact, and nor does a graze.
  if (dot(hit.on_second() - visitor.convex.place.origin, prism.normal) > 0) return std::nullopt;
  const double depth = margin - prism.height_of(prism.deepest);
  if (depth > kGrazeRatio * (margin - hit.distance) + kSlack) return std::nullopt;
  // The point is taken on the shape as grown by its half of the margin, and shrunk back upwards.
  return press_on_top(prism, hit.on_second() + (prism.normal - hit.normal) * (margin / 2), margin);
}

// Neighbouring prisms find much the same contact where they meet. The deeper one stays.
void add_if_new(const Contact& contact, const Visitor& visitor, Contacts& contacts) {
  const double near = kSamePlace * visitor.convex.shape.bounding_radius;
  for (Contact& known : contacts) {
    if (squared_length(known.position - contact.position) <= near * near &&
        dot(known.normal, contact.normal) > kSameNormalCosine) {
      if (contact.distance < known.distance) known = contact;
      return;
    }
  }
  contacts.push_back(contact);
}

// A prism as a convex shape, about the middle of its top, which is where GJK starts from.
struct Solid {
  Solid(const Prism& prism, const Topology& topology) {
    const Vec3 middle = (prism.top[0] + prism.top[1] + prism.top[2]) / 3;
    normals[0] = prism.normal;
    normals[1] = -unit_axis(2);
    for (int k = 0; k < 3; ++k) {
      vertices[k] = prism.top[k] - middle;
      vertices[3 + k] = {vertices[k].x, vertices[k].y, prism.grid.base - middle.z};
      normals[2 + k] = prism.wall_normal(k);
    }
    shape.topology = &topology;
    convex.place.origin = middle;
  }
  Solid(const Solid&) = delete;

  std::array<Vec3, kPrismVertices> vertices;
  std::array<Vec3, 5> normals;
  Shape shape{.core = Core::kPrism, .normals = normals.data(), .vertices = vertices.data()};
  Convex convex{shape, {}};
};

// The approach between the whole top and the shape's deepest vertex.
Approach approach_from_above(const Prism& prism, const Contact& contact) {
  return {contact, {0, 1, 2}, {prism.deepest_vertex}};
}

// Whether the prism holds the ball about the shape's deepest point that reaches up to the top. Then
// no other way out is shorter than straight up.
bool is_well_inside(const Prism& prism) {
  const double depth = std::abs(prism.height_of(prism.deepest));
  return is_over_top(prism, prism.deepest, -depth) && prism.deepest.z - depth >= prism.grid.base;
}

std::optional<Approach> levelled(const Prism& prism, const Visitor& visitor, const Approach& hit) {
  const Verdict verdict = judge(prism, hit.contact);
  if (verdict == Verdict::kKeep) return hit;
  if (const std::optional<Contact> contact = level(prism, hit.contact, verdict, visitor)) {
    return approach_from_above(prism, *contact);
  }
  // As in MuJoCo, the prism that holds a buried shape's centre pushes it out by the shortest way.
  const bool holds = verdict == Verdict::kLevel && is_buried(prism, visitor.convex) &&
                     is_over_top(prism, visitor.convex.place.origin, 0);
  return holds ? std::optional(hit) : std::nullopt;
}

Shortcut shortcut(const Prism& prism, const Visitor& visitor) {
  if (is_well_inside(prism)) {
    const double height = prism.height_of(prism.deepest);
    return {true,
            approach_from_above(prism, contact_from_second(prism.deepest, prism.normal, height))};
  }
  if (visitor.convex.shape.core != Core::kBox) return {false, std::nullopt};
  return approach_of_box(prism.top, prism.normal, prism.grid.base, visitor.convex, visitor.margin);
}

void collide_convex(const Prism& prism, const Topology& topology, const Visitor& visitor,
                    Contacts& contacts) {
  const auto& [other, margin, patches] = visitor;
  auto [settled, approach] = shortcut(prism, visitor);
  if (settled && !approach) return;
  const Solid solid(prism, topology);
  if (!settled) approach = closest_approach(solid.convex, other, margin);
  if (approach) approach = levelled(prism, visitor, *approach);
  if (!approach) return;
  Contacts patch;
  if (patches) {
    add_patch(solid.convex, other, *approach, margin, patch);
  } else {
    patch.push_back(approach->contact);
  }
  for (const Contact& contact : patch) add_if_new(contact, visitor, contacts);
}

}  // namespace

// A top begins at the corner where MuJoCo's does, which decides the corners that a patch keeps.
Topology prism_topology(int half) {
  const std::vector<int> top = half == 0 ? std::vector{0, 1, 2} : std::vector{1, 2, 0};
  return {kPrismVertices, {top, {5, 4, 3}, {0, 3, 4, 1}, {1, 4, 5, 2}, {2, 5, 3, 0}}};
}

void collide_prism(const Grid& grid, const GridTriangle& triangle, const Topology& topology,
                   const Visitor& visitor, Contacts& contacts) {
  Prism prism{grid, triangle};
  const Support core = visitor.convex.support(-prism.normal);
  prism.deepest = core.point - prism.normal * visitor.convex.shape.radius;
  prism.deepest_vertex = core.vertex;
  if (!(prism.height_of(prism.deepest) < visitor.margin)) return;
  collide_convex(prism, topology, visitor, contacts);
}

}  // namespace abreast::narrow
