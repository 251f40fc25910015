// Rangefinders. Lanes rule out geoms together, and what is left goes one by one through rays.h.
#pragma once

#include "physics/kernel/convex_colliders.h"
#include "physics/rays.h"

namespace ABREAST_LANES {

// The distance along the site's z axis to the nearest geom of another body, or -1.
inline Real sense_range(const Workspace& w, const PlanObject& site) {
  const Vec3 start = position_of(w, site.frame);
  const Vec3 way = rotation_of(w, site.frame).z;
  Real nearest = kInfinity;
  for (const PlanRayTarget& target : w.plan->ray_targets) {
    const PlanFrame& frame = w.plan->geom_frames[target.geom];
    if (frame.body == site.body) continue;
    const GeomParameters<Real>& shape = w.parameters.geoms[target.geom];
    const Vec3 center = position_of(w, frame) - start;
    const Vec3 miss = center - way * clamp(dot(center, way), 0, nearest);
    const Real reach = shape.half_length + shape.radius + target.middle;
    const Mask near = target.flat ? ~Mask{} : norm(miss) <= reach + kCullSlack;
    if (!any(near)) continue;
    const Mat3 axes = rotation_of(w, frame);
    for (int lane = 0; lane < w.lane_count; ++lane) {
      if (!holds(near, lane)) continue;
      const Ray ray{{}, {way.x.lanes[lane], way.y.lanes[lane], way.z.lanes[lane]}};
      const double distance = cast_ray(*w.plan->ray_scene, target.geom,
                                       frame_in_lane(center, axes, shape, true, lane), ray);
      if (distance < nearest.lanes[lane]) nearest.lanes[lane] = distance;
    }
  }
  return select(nearest < kInfinity, nearest, -1);
}

}  // namespace ABREAST_LANES
