// Convex polygons in space: clipping one by another, and thinning one to four corners.
#pragma once

#include "physics/narrow/geometry.h"
#include "physics/narrow/hull.h"

namespace abreast::narrow {

// Two corners make a segment. There is room for the overlap of any two faces.
using Polygon = BoundedList<Vec3, 2 * kMaxFaceCorners>;

// Keeps the part of `polygon` where dot(point, outward) <= limit. The result begins with what is
// left of the first edge after its start, so each clip moves the first corner on by one.
// A corner within `blur` of the plane is on it, so that flush edges make no extra corners.
void clip(Polygon& polygon, const Vec3& outward, double limit, double blur = 0);

// Keeps the part of `polygon` that lies over `face`, whose corners run clockwise about
// `normal`.
void clip_to_face(Polygon& polygon, const Polygon& face, const Vec3& normal);

// Keeps the corners where dot(point, up) < limit.
void keep_below(Polygon& polygon, const Vec3& up, double limit);

// Keeps at most four corners, which span a large part of the area.
void keep_quadrilateral(Polygon& polygon);

// The same, with `anchor` as one of them.
void keep_quadrilateral_at(Polygon& polygon, int anchor);

}  // namespace abreast::narrow
