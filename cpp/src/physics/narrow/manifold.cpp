#include "physics/narrow/manifold.h"

#include "physics/narrow/polygon.h"

namespace abreast::narrow {
namespace {

// Faces, or a face and an edge, lie against each other if they are within about five degrees.
constexpr double kFlushCosine = 0.996;
constexpr double kFlushSine = 0.0888;

// A cylinder's cap is a regular polygon of 16 corners. These are the cosines of the first five.
constexpr int kCapCorners = 16;
constexpr double kCapCosines[] = {1, 0.92387953251128674, 0.70710678118654752, 0.38268343236508977,
                                  0};

struct Face {
  int index;  // of a cylinder: 1 for the upper cap, 0 for the lower
  Vec3 normal;
};

using Faces = BoundedList<Face, 64>;
using Edge = std::array<Vec3, 2>;
using Edges = BoundedList<Edge, 64>;

bool has_faces(const Shape& shape) { return shape.topology || shape.core == Core::kCylinder; }

// The faces that hold the whole of `feature`, which faces `outward`.
Faces faces_around(const Convex& convex, const Feature& feature, const Vec3& outward) {
  const auto& [shape, place] = convex;
  Faces faces;
  if (shape.core == Core::kCylinder) {
    const double lean = dot(place.axes[2], outward);
    if (feature.size() == 1) faces.push_back({lean > 0 ? 1 : 0, place.axes[2] * sign(lean)});
  } else if (shape.topology) {
    const IndexLists& faces_at = shape.topology->faces_at;
    for (const int face : faces_at[feature[0]]) {
      const auto on_face = [&faces_at, face](int vertex) {
        return std::binary_search(faces_at[vertex].begin(), faces_at[vertex].end(), face);
      };
      if (std::all_of(feature.begin() + 1, feature.end(), on_face)) {
        faces.push_back({face, place.turn(shape.normals[face])});
      }
    }
  }
  return faces;
}

// One shape's part in a contact.
struct Side {
  const Convex& convex;
  const Feature& feature;
  Vec3 outward;  // the contact's normal, pointing away from this shape
  bool is_first;
  Faces faces = faces_around(convex, feature, outward);
};

// The edges that hold the whole of the side's feature. Of a cylinder, the line of its wall that
// is farthest along `outward`.
Edges edges_around(const Side& side, const Vec3& outward) {
  const Shape& shape = side.convex.shape;
  const Placement& place = side.convex.place;
  Edges edges;
  if (!shape.topology) {
    const Vec3 rim = local_support(shape, place.turn_back(outward)).point;
    edges.push_back({place.to_outer({rim.x, rim.y, -shape.half.z}),
                     place.to_outer({rim.x, rim.y, shape.half.z})});
    return edges;
  }
  const auto corner = [&](int vertex) { return place.to_outer(shape.vertex(vertex)); };
  const Vec3 start = corner(side.feature[0]);
  if (side.feature.size() == 2) {
    edges.push_back({start, corner(side.feature[1])});
  } else if (side.feature.size() == 1) {
    for (const int end : shape.topology->edges_from[side.feature[0]]) {
      edges.push_back({start, corner(end)});
    }
  }
  return edges;
}

// The face's corners, clockwise seen from outside.
void trace_face(const Convex& convex, int face, Polygon& polygon) {
  const auto& [shape, place] = convex;
  if (shape.topology) {
    const std::span<const int> corners = shape.topology->corners[face];
    for (auto vertex = corners.rbegin(); vertex != corners.rend(); ++vertex) {
      polygon.push_back(place.to_outer(shape.vertex(*vertex)));
    }
    return;
  }
  const double side = face == 1 ? 1 : -1;
  for (int corner = 0; corner < kCapCorners; ++corner) {
    Vec3 rim{kCapCosines[corner % 4], kCapCosines[4 - corner % 4], 0};
    for (int quarter = 0; quarter < corner / 4; ++quarter) rim = {-rim.y, rim.x, 0};
    polygon.push_back(
        place.to_outer({rim.x * shape.half.x, -side * rim.y * shape.half.x, side * shape.half.z}));
  }
}

// Adds a contact at up to four corners of `patch` that, padded by `radius`, are within the margin
// of a face of `owner`. `on_face` is any point of that face.
void press_on_face(const Side& owner, const Face& face, const Vec3& on_face, Polygon& patch,
                   double radius, double margin, Contacts& contacts) {
  const double level = dot(on_face, face.normal) + radius;
  keep_below(patch, face.normal, level + margin);
  keep_quadrilateral(patch);
  for (const Vec3& corner : patch) {
    const double distance = dot(corner, face.normal) - level;
    contacts.push_back({distance, corner - face.normal * (radius + distance / 2),
                        owner.is_first ? face.normal : -face.normal});
  }
}

// Returns whether a face of `pressed` lies against one of `owner`.
bool face_on_face(const Side& pressed, const Side& owner, double margin, Contacts& contacts) {
  const Face* reference = nullptr;
  const Face* incident = nullptr;
  double best = kFlushCosine;
  for (const Face& a : pressed.faces) {
    for (const Face& b : owner.faces) {
      if (-dot(a.normal, b.normal) <= best) continue;
      best = -dot(a.normal, b.normal);
      incident = &a;
      reference = &b;
    }
  }
  if (!reference) return false;
  // Which face is clipped to which decides the patch's first corner, and so the four that stay.
  Polygon outline;
  Polygon patch;
  trace_face(pressed.convex, incident->index, outline);
  trace_face(owner.convex, reference->index, patch);
  const Vec3 on_face = patch[0];
  clip_to_face(patch, outline, incident->normal);
  for (Vec3& corner : patch) {
    corner = corner - incident->normal * dot(corner - outline[0], incident->normal);
  }
  press_on_face(owner, *reference, on_face, patch, 0, margin, contacts);
  return true;
}

// Returns whether an edge of `pressed` lies against the face of `owner` that is nearest to the
// contact's normal. As in MuJoCo, the first such edge is taken, and not the flattest.
bool edge_on_face(const Side& pressed, const Side& owner, double margin, Contacts& contacts) {
  const auto alignment = [&](const Face& face) { return dot(face.normal, owner.outward); };
  const Face* reference = std::ranges::max_element(owner.faces, {}, alignment);
  if (owner.faces.empty() || alignment(*reference) < kFlushCosine) return false;
  const Edges edges = edges_around(pressed, -reference->normal);
  const Edge* incident = std::ranges::find_if(edges, [&](const Edge& edge) {
    return std::abs(dot(normalized(edge[1] - edge[0]), reference->normal)) < kFlushSine;
  });
  if (incident == edges.end()) return false;
  Polygon segment;
  for (const Vec3& end : *incident) segment.push_back(end);
  Polygon outline;
  trace_face(owner.convex, reference->index, outline);
  clip_to_face(segment, outline, reference->normal);
  press_on_face(owner, *reference, outline[0], segment, pressed.convex.shape.radius, margin,
                contacts);
  return true;
}

}  // namespace

int max_patch_contacts(const Shape& first, const Shape& second) {
  if (has_faces(first) && has_faces(second)) return kMaxPatchContacts;
  const bool capsule = first.core == Core::kSegment || second.core == Core::kSegment;
  return capsule && (has_faces(first) || has_faces(second)) ? 2 : 1;
}

void add_patch(const Convex& first, const Convex& second, const Approach& approach, double margin,
               Contacts& contacts) {
  const int before = contacts.size();
  if (max_patch_contacts(first.shape, second.shape) > 1) {
    const Side a{first, approach.first, approach.contact.normal, true};
    const Side b{second, approach.second, -approach.contact.normal, false};
    if (!face_on_face(a, b, margin, contacts) && !edge_on_face(a, b, margin, contacts)) {
      edge_on_face(b, a, margin, contacts);
    }
  }
  if (contacts.size() == before) contacts.push_back(approach.contact);
}

double plane_mesh(const Convex& mesh, double margin, Contacts& contacts) {
  const Vec3 up = unit_axis(2);
  const Support lowest = mesh.support(-up);
  if (!(lowest.point.z < margin)) return lowest.point.z;
  const Faces faces = faces_around(mesh, {lowest.vertex}, -up);
  Polygon polygon;
  if (!faces.empty()) {
    const auto flatter = [](const Face& a, const Face& b) { return a.normal.z < b.normal.z; };
    trace_face(mesh, std::min_element(faces.begin(), faces.end(), flatter)->index, polygon);
  }
  std::reverse(polygon.begin(), polygon.end());
  const auto lower = [](const Vec3& a, const Vec3& b) { return a.z < b.z; };
  keep_quadrilateral_at(polygon,
                        std::min_element(polygon.begin(), polygon.end(), lower) - polygon.begin());
  keep_below(polygon, up, margin);
  if (polygon.empty()) polygon.push_back(lowest.point);
  for (const Vec3& corner : polygon) contacts.push_back(contact_from_second(corner, up, corner.z));
  return lowest.point.z;
}

}  // namespace abreast::narrow
