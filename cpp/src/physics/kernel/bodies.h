// The model's own bodies, which the dynamics merged into links: their masses, and what acts on
// them.
#pragma once

#include "physics/kernel/contacts.h"
#include "physics/kernel/equalities.h"

namespace ABREAST_LANES {

inline void place_bodies(Workspace& w) {
  const Table<PlanBody>& bodies = w.plan->bodies;
  for (int i = 0; i < bodies.size; ++i) {
    const BodyParameters<Real>& mass = w.parameters.bodies[i];
    BodyState& body = w.bodies[i];
    body.center = center_of_mass(w, i);
    body.inertia = rotate(w.frames[bodies[i].frame.link].rotation, sym3(mass.inertia));
  }
  for (int i = bodies.size - 1; i >= 0; --i) {
    BodyState& body = w.bodies[i];
    Real mass = w.parameters.bodies[i].mass;
    Vec3 moment = body.center * mass;
    for (int child = i + 1; child < bodies[i].subtree_end; child = bodies[child].subtree_end) {
      mass += w.bodies[child].subtree_mass;
      moment += w.bodies[child].subtree_center * w.bodies[child].subtree_mass;
    }
    body.subtree_mass = mass;
    body.subtree_center = select(mass < kTiny, body.center, moment * (1 / mass));
  }
}

// Includes the opposite of gravity, as an accelerometer feels it.
inline Motion acceleration_at(const Workspace& w, int link, const Vec3& point) {
  return drift_at(w, link, point) +
         carry(w.links[link].acceleration, point - w.frames[link].position);
}

// Finds each contact point's force again among the packed contacts.
inline void unpack_contact_forces(Workspace& w) {
  for (int index = 0; index < w.contact_point_count; ++index) {
    ContactPoint& contact_point = w.contact_points[index];
    contact_point.wrench = {};
    if (!any(contact_point.pushing)) continue;
    const PlanPair& pair = w.plan->pairs[contact_point.pair];
    const PlanGroup& group = w.plan->groups[pair.group];
    Real force[6] = {};
    find_forces(w, contact_point, group.dimension, force);
    for (int i = 1; i < group.dimension; ++i)
      force[i] = force[i] * friction_coefficient(w, pair, i - 1);
    contact_point.wrench = {vec3(force + 3), vec3(force)};
  }
}

// On geom2, about the contact point, in world axes; zero in the lanes where it does not push.
inline Wrench world_wrench(const ContactPoint& contact_point) {
  const Mat3 axes{contact_point.normal, contact_point.tangent,
                  cross(contact_point.normal, contact_point.tangent)};
  return select(contact_point.pushing,
                Wrench{axes * contact_point.wrench.torque, axes * contact_point.wrench.force}, {});
}

inline void push_body(Workspace& w, int index, const Vec3& point, const Wrench& wrench) {
  if (index == 0) return;
  BodyState& body = w.bodies[index];
  body.external = body.external + carry_back(wrench, point - body.center);
}

// All that pushes along a tendon: its spring and damper, its actuators, and its constraints.
inline Real tendon_force(const Workspace& w, int index) {
  const Plan& plan = *w.plan;
  Real force = passive_tendon_force(w, index);
  for (int i = 0; i < plan.nu; ++i) {
    if (plan.actuators[i].tendon == index)
      force += w.actuator_force[i] * plan.actuators[i].sum.gear;
  }
  const auto add_rows = [&](const auto& constraint) {
    if (constraint.carrier != Carrier::kTendon || constraint.index != index) return;
    for (int i = 0; i < w.coupling_row_count; ++i) {
      if (w.coupling_rows[i].warm_start == constraint.warm_start)
        force += w.coupling_rows[i].trial.force[0];
    }
  };
  for (const PlanLimit& limit : plan.limits) add_rows(limit);
  for (const PlanFriction& friction : plan.frictions) add_rows(friction);
  const int measured = plan.tendons[index].sum.measured;
  const Row* row = w.coupling_rows;
  for (const PlanEquality& equality : plan.equalities) {
    if (equality.sum[0].measured == measured) force += row->trial.force[0];
    if (equality.sum[1].measured == measured)
      force -= row->trial.force[0] * follow_polynomial(w, equality).slope;
    row += equality.type == EqualityType::kWeld ? 6 : is_tie(equality) ? 3 : 1;
  }
  return force;
}

// A spatial tendon acts on the bodies along its path, and not through their joints.
inline void push_along_tendons(Workspace& w) {
  const Plan& plan = *w.plan;
  // The tendons' measures come first, in their order.
  const PlanMeasure* measure = plan.measures.begin();
  for (int i = 0; i < plan.tendons.size; ++i) {
    if (plan.tendons[i].sum.measured < 0) continue;
    const Real force = tendon_force(w, i);
    follow_path(w, measure++->path,
                [&](const Waypoint& from, const Waypoint& to, const Vec3& unit) {
                  push_body(w, to.body, to.point, {{}, unit * force});
                  push_body(w, from.body, from.point, {{}, unit * -force});
                });
  }
}

// After place_bodies and unpack_contact_forces.
inline void sum_external_wrenches(Workspace& w) {
  const Plan& plan = *w.plan;
  for (int i = 0; i < plan.bodies.size; ++i) {
    w.bodies[i].external = w.has_xfrc_applied && i > 0 ? applied_wrench(w, i) : Wrench{};
  }
  for (int i = 0; i < w.contact_point_count; ++i) {
    const ContactPoint& contact_point = w.contact_points[i];
    const GeomPair e = geom_pair(w, contact_point.pair);
    const Wrench wrench = world_wrench(contact_point);
    const Vec3 point = select(contact_point.pushing, contact_point.position, {});
    push_body(w, e.geom1.body, point, -wrench);
    push_body(w, e.geom2.body, point, wrench);
  }
  const Row* row = w.coupling_rows;
  for (const PlanEquality& equality : plan.equalities) {
    if (!is_tie(equality)) {
      ++row;
      continue;
    }
    const Tie tie = tie_frames(w, equality);
    Wrench wrench{};
    for (int i = 0; i < tie.size; ++i)
      wrench = add_scaled(wrench, tie.rows[i], row++->trial.force[0]);
    push_body(w, equality.body[0], tie.point[0], wrench);
    push_body(w, equality.body[1], tie.point[1], -wrench);
  }
  push_along_tendons(w);
}

// The wrench that a body gets from its parent, about `point`.
inline Wrench wrench_from_parent(const Workspace& w, int root, const Vec3& point) {
  Wrench total{};
  for (int i = root; i < w.plan->bodies[root].subtree_end; ++i) {
    const int link = w.plan->bodies[i].frame.link;
    const BodyState& body = w.bodies[i];
    const Wrench needed =
        inertial_wrench(w.parameters.bodies[i].mass, {}, body.inertia,
                        w.frames[link].velocity.angular, acceleration_at(w, link, body.center));
    total = total + carry_back(needed + -body.external, body.center - point);
  }
  return total;
}

inline Vec3 subtree_velocity(const Workspace& w, int root) {
  Vec3 momentum{};
  for (int i = root; i < w.plan->bodies[root].subtree_end; ++i) {
    momentum += velocity_at(w, w.plan->bodies[i].frame.link, w.bodies[i].center).linear *
                w.parameters.bodies[i].mass;
  }
  return momentum * (1 / max(w.bodies[root].subtree_mass, kTiny));
}

// About the subtree's centre of mass.
inline Vec3 subtree_angular_momentum(const Workspace& w, int root) {
  Vec3 total{};
  for (int i = root; i < w.plan->bodies[root].subtree_end; ++i) {
    const BodyState& body = w.bodies[i];
    const Motion velocity = velocity_at(w, w.plan->bodies[i].frame.link, body.center);
    total = add_cross(total + body.inertia * velocity.angular,
                      body.center - w.bodies[root].subtree_center,
                      velocity.linear * w.parameters.bodies[i].mass);
  }
  return total;
}

}  // namespace ABREAST_LANES
