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

// One shape's part in a contact.
struct Side {
  const Convex& convex;
  const Feature& feature;
  Vec3 outward;  // the contact's normal, pointing away from this shape
};

bool has_faces(const Shape& shape) { return shape.topology || shape.core == Core::kCylinder; }

// The faces that hold the whole of the side's feature.
void find_faces(const Side& side, Faces& faces) {
  const auto& [shape, place] = side.convex;
  if (shape.core == Core::kCylinder) {
    const double lean = dot(place.axes[2], side.outward);
    if (side.feature.size() == 1) faces.push_back({lean > 0 ? 1 : 0, place.axes[2] * sign(lean)});
  } else if (shape.topology) {
    const IndexLists& faces_at = shape.topology->faces_at;
    for (const int face : faces_at[side.feature[0]]) {
      const auto on_face = [&](int vertex) {
        return std::binary_search(faces_at[vertex].begin(), faces_at[vertex].end(), face);
      };
      if (std::all_of(side.feature.begin() + 1, side.feature.end(), on_face)) {
        faces.push_back({face, place.turn(shape.normals[face])});
      }
    }
  }
}

// The edges that hold the whole of the side's feature.
void find_edges(const Side& side, Edges& edges) {
  const auto& [shape, place] = side.convex;
  if (!shape.topology) {
    const Vec3 local = place.turn_back(side.outward);
    const Vec3 rim = normalized({local.x, local.y, 0}) * shape.half.x;
    edges.push_back({place.to_outer({rim.x, rim.y, -shape.half.z}),
                     place.to_outer({rim.x, rim.y, shape.half.z})});
    return;
  }
  const auto corner = [&](int vertex) {
    return side.convex.place.to_outer(side.convex.shape.vertex(vertex));
  };
  const Vec3 start = corner(side.feature[0]);
  if (side.feature.size() == 2) {
    edges.push_back({start, corner(side.feature[1])});
  } else if (side.feature.size() == 1) {
    for (const int end : shape.topology->edges_from[side.feature[0]]) {
      edges.push_back({start, corner(end)});
    }
  }
}

void trace_face(const Convex& convex, int face, Polygon& polygon) {
  const auto& [shape, place] = convex;
  if (shape.topology) {
    for (const int vertex : shape.topology->corners[face]) {
      polygon.push_back(place.to_outer(shape.vertex(vertex)));
    }
    return;
  }
  const double side = face == 1 ? 1 : -1;
  for (int corner = 0; corner < kCapCorners; ++corner) {
    Vec3 rim{kCapCosines[corner % 4], kCapCosines[4 - corner % 4], 0};
    for (int quarter = 0; quarter < corner / 4; ++quarter) rim = {-rim.y, rim.x, 0};
    polygon.push_back(
        place.to_outer({rim.x * shape.half.x, side * rim.y * shape.half.x, side * shape.half.z}));
  }
}

// Adds a contact at each corner of the part of `incident` that is over a face of `owner` and within
// the margin of it. Normals point along `away`, from the owner to the incident shape.
void press_on_face(const Convex& owner, const Face& face, Polygon& incident, double radius,
                   const Vec3& away, double margin, Contacts& contacts) {
  Polygon outline;
  trace_face(owner, face.index, outline);
  const double level = dot(outline[0], face.normal) + radius;
  clip_to_face(incident, outline, face.normal);
  keep_below(incident, face.normal, level + margin);
  keep_quadrilateral(incident);
  for (const Vec3& corner : incident) {
    contacts.push_back(
        contact_from_second(corner - away * radius, away, dot(corner, face.normal) - level));
  }
}

bool face_on_face(const Convex& first, const Faces& first_faces, const Convex& second,
                  const Faces& second_faces, double margin, Contacts& contacts) {
  const Face* reference = nullptr;
  const Face* incident = nullptr;
  double best = kFlushCosine;
  for (const Face& a : first_faces) {
    for (const Face& b : second_faces) {
      if (-dot(a.normal, b.normal) <= best) continue;
      best = -dot(a.normal, b.normal);
      reference = &a;
      incident = &b;
    }
  }
  if (!reference) return false;
  Polygon polygon;
  trace_face(second, incident->index, polygon);
  press_on_face(first, *reference, polygon, 0, -incident->normal, margin, contacts);
  return true;
}

// Normals point from the face to the edge.
bool edge_on_face(const Side& edged, const Side& faced, const Faces& faces, double margin,
                  Contacts& contacts) {
  Edges edges;
  find_edges(edged, edges);
  const Face* reference = nullptr;
  const Edge* incident = nullptr;
  double best = kFlushSine;
  for (const Face& face : faces) {
    if (dot(face.normal, faced.outward) < kFlushCosine) continue;
    for (const Edge& edge : edges) {
      const double sine = std::abs(dot(normalized(edge[1] - edge[0]), face.normal));
      if (sine >= best) continue;
      best = sine;
      reference = &face;
      incident = &edge;
    }
  }
  if (!reference) return false;
  Polygon segment;
  for (const Vec3& end : *incident) segment.push_back(end);
  press_on_face(faced.convex, *reference, segment, edged.convex.shape.radius, reference->normal,
                margin, contacts);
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
    const Side first_side{first, approach.first, approach.contact.normal};
    const Side second_side{second, approach.second, -approach.contact.normal};
    Faces first_faces;
    Faces second_faces;
    find_faces(first_side, first_faces);
    find_faces(second_side, second_faces);
    if (!face_on_face(first, first_faces, second, second_faces, margin, contacts)) {
      if (edge_on_face(first_side, second_side, second_faces, margin, contacts)) {
        for (int i = before; i < contacts.size(); ++i) contacts[i].normal = -contacts[i].normal;
      } else {
        edge_on_face(second_side, first_side, first_faces, margin, contacts);
      }
    }
  }
  if (contacts.size() == before) contacts.push_back(approach.contact);
}

void plane_mesh(const Convex& mesh, double margin, Contacts& contacts) {
  const Vec3 up = unit_axis(2);
  const Support lowest = mesh.support(-up);
  if (!(lowest.point.z < margin)) return;
  Feature feature;
  feature.push_back(lowest.vertex);
  Faces faces;
  find_faces({mesh, feature, -up}, faces);
  Polygon polygon;
  if (!faces.empty()) {
    const auto flatter = [](const Face& a, const Face& b) { return a.normal.z < b.normal.z; };
    trace_face(mesh, std::min_element(faces.begin(), faces.end(), flatter)->index, polygon);
  }
  keep_below(polygon, up, margin);
  keep_quadrilateral(polygon);
  if (polygon.empty()) polygon.push_back(lowest.point);
  for (const Vec3& corner : polygon) contacts.push_back(contact_from_second(corner, up, corner.z));
}

}  // namespace abreast::narrow
