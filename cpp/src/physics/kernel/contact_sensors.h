// The sensors that look through the contact points: touch and contact.
#pragma once

#include "physics/kernel/bodies.h"

namespace ABREAST_LANES {

// The stretch of a line, start + t way, that lies in a solid. Empty if enter > leave.
struct Stretch {
  Real enter, leave;
};

ABREAST_INLINE Stretch overlap(const Stretch& a, const Stretch& b) {
  return {max(a.enter, b.enter), min(a.leave, b.leave)};
}

// In the ball of unit radius. With zeros in some coordinates, that is a cylinder or a slab.
inline Stretch in_unit_ball(const Vec3& start, const Vec3& way) {
  const Real speed = max(dot(way, way), 1e-20);
  const Real nearest = -dot(start, way) / speed;
  const Vec3 closest = start + way * nearest;
  const Real room = 1 - dot(closest, closest);
  const Real half = select(room < 0, -kInfinity, sqrt(room / speed));
  return {nearest - half, nearest + half};
}

// Whether start + t way is in the site for some t from 0 to `reach`.
inline Mask meets_site(const Workspace& w, const PlanObject& site, const Vec3& from,
                       const Vec3& along, Real reach) {
  const Mat3 axes = rotation_of(w, site.frame);
  const Vec3 start = into(axes, from - position_of(w, site.frame));
  const Vec3 way = into(axes, along);
  const auto within = [&](const Vec3& scale, Real shift = 0) {
    return in_unit_ball(each_times({start.x, start.y, start.z - shift}, scale),
                        each_times(way, scale));
  };
  const auto met = [&](const Stretch& s) { return max(s.enter, 0) <= min(s.leave, reach); };
  const Real x = 1 / Real(site.size[0]);
  const Real y = 1 / max(site.size[1], kTiny);
  const Real z = 1 / max(site.size[2], kTiny);
  if (site.shape == GeomType::kSphere) return met(within({x, x, x}));
  if (site.shape == GeomType::kEllipsoid) return met(within({x, y, z}));
  if (site.shape == GeomType::kBox) {
    return met(overlap(overlap(within({x, 0, 0}), within({0, y, 0})), within({0, 0, z})));
  }
  const Mask in_cylinder = met(overlap(within({x, x, 0}), within({0, 0, y})));
  if (site.shape == GeomType::kCylinder) return in_cylinder;
  const Real half = site.size[1];
  return in_cylinder | met(within({x, x, x}, half)) | met(within({x, x, x}, -half));
}

// The normal forces on the site's body, of the contacts whose outward ray meets the site.
inline Real sense_touch(Workspace& w, const PlanObject& site) {
  Real total = 0;
  for (int i = 0; i < w.contact_point_count; ++i) {
    const ContactPoint& contact_point = w.contact_points[i];
    const GeomPair e = geom_pair(w, contact_point.pair);
    if (e.geom1.body != site.body && e.geom2.body != site.body) continue;
    const Vec3 outwards = e.geom2.body == site.body ? -contact_point.normal : contact_point.normal;
    const Real force = contact_point.wrench.force.x;
    total +=
        select((force > 0) & meets_site(w, site, contact_point.position, outwards, 1e30), force, 0);
  }
  return total;
}

inline bool is_side(const Plan& plan, const PlanObject& side, const PlanGeom& geom) {
  if (side.type == ObjectType::kGeom) return geom.index == side.index;
  if (side.type == ObjectType::kBody) return geom.body == side.index;
  if (side.type != ObjectType::kXBody) return true;
  return geom.body >= side.index && geom.body < plan.bodies[side.index].subtree_end;
}

// 1 if the contact point runs from the sensor's first side to its second, -1 if the other way, else
// 0.
inline int sensed_direction(Workspace& w, const PlanSensor& sensor,
                            const ContactPoint& contact_point) {
  const GeomPair e = geom_pair(w, contact_point.pair);
  const Plan& plan = *w.plan;
  if (is_side(plan, sensor.object, e.geom1) && is_side(plan, sensor.reference, e.geom2)) return 1;
  return is_side(plan, sensor.object, e.geom2) && is_side(plan, sensor.reference, e.geom1) ? -1 : 0;
}

struct ContactReport {
  Real found;
  Wrench wrench;
  Real distance;
  Vec3 position, normal, tangent;
};

// One wrench in world axes, at the contact points' centroid weighted by force.
inline ContactReport net_contact(Workspace& w, const PlanSensor& sensor) {
  Real weight = 0;
  Vec3 moment{};
  Wrench total{};
  for (int i = 0; i < w.contact_point_count; ++i) {
    const ContactPoint& contact_point = w.contact_points[i];
    if (!any(contact_point.marked)) continue;
    const Wrench wrench = select(contact_point.marked, world_wrench(contact_point), {});
    const Vec3 position = select(contact_point.marked, contact_point.position, {});
    weight += norm(wrench.force);
    moment += position * norm(wrench.force);
    total =
        add_scaled(total, carry_back(wrench, position), sensed_direction(w, sensor, contact_point));
  }
  const Vec3 center =
      select(weight > kTiny, moment * (1 / weight), w.frames[w.plan->world].position);
  return {0, carry_back(total, -center), 0, center, {1, 0, 0}, {0, 1, 0}};
}

// Takes the first of the marked contact points in the sensor's order, and unmarks it.
inline ContactReport next_contact(Workspace& w, const PlanSensor& sensor) {
  ContactReport report{};
  Real best = kInfinity;
  Int chosen = splat(-1);
  for (int i = 0; i < w.contact_point_count; ++i) {
    const ContactPoint& contact_point = w.contact_points[i];
    if (!any(contact_point.marked)) continue;
    const Wrench& local = contact_point.wrench;
    Real rank = 0;
    if (sensor.contact_reduce == ContactReduce::kMinDistance) rank = contact_point.distance;
    if (sensor.contact_reduce == ContactReduce::kMaxForce) rank = -dot(local.force, local.force);
    const Mask better = contact_point.marked & (rank < best);
    best = select(better, rank, best);
    chosen = select(better, splat(i), chosen);
    const Real sign = sensed_direction(w, sensor, contact_point);
    const Vec3 flip{1, 1, sign};
    report.wrench =
        select(better, Wrench{each_times(local.torque, flip), each_times(local.force, flip)},
               report.wrench);
    report.distance = select(better, contact_point.distance, report.distance);
    report.position = select(better, contact_point.position, report.position);
    report.normal = select(better, contact_point.normal * sign, report.normal);
    report.tangent = select(better, contact_point.tangent * sign, report.tangent);
  }
  for (int i = 0; i < w.contact_point_count; ++i)
    w.contact_points[i].marked &= ~equal(chosen, splat(i));
  return report;
}

inline void sense_contacts(Workspace& w, const PlanSensor& sensor, Real* out) {
  Real found = 0;
  for (int i = 0; i < w.contact_point_count; ++i) {
    ContactPoint& contact_point = w.contact_points[i];
    contact_point.marked =
        sensed_direction(w, sensor, contact_point) != 0 ? contact_point.seen : Mask{};
    if (sensor.object.type == ObjectType::kSite && any(contact_point.marked)) {
      contact_point.marked &=
          meets_site(w, sensor.object, contact_point.position, contact_point.normal, 0);
    }
    found += select(contact_point.marked, 1, 0);
  }
  const bool net = sensor.contact_reduce == ContactReduce::kNetForce;
  for (int slot = 0; slot < sensor.contact_count; ++slot) {
    const Mask filled = net && slot > 0 ? Mask{} : found > slot;
    const ContactReport report = net ? net_contact(w, sensor) : next_contact(w, sensor);
    const auto put = [&](ContactData field, const Vec3& value, int size = 3) {
      if ((sensor.contact_data & field) == 0) return;
      const Real values[] = {value.x, value.y, value.z};
      for (int i = 0; i < size; ++i) *out++ = select(filled, values[i], 0);
    };
    put(kContactFound, {found, 0, 0}, 1);
    put(kContactForce, report.wrench.force);
    put(kContactTorque, report.wrench.torque);
    put(kContactDistance, {report.distance, 0, 0}, 1);
    put(kContactPosition, report.position - w.frames[w.plan->world].position);
    put(kContactNormal, report.normal);
    put(kContactTangent, report.tangent);
  }
}

}  // namespace ABREAST_LANES
