// The scalar constraints: equalities, limits and dry friction.
#pragma once

#include "physics/kernel/forces.h"
#include "physics/kernel/softness.h"

namespace ABREAST_LANES {

// Errors are relative, but to no less than this: at rest, a residual may be nothing but rounding.
inline constexpr double kSmallAcceleration = 1;

// Which piece of its law a row is on.
enum RowZone : int { kSpringy, kAtLower, kAtUpper };

ABREAST_INLINE Int row_zone(const Row& row, Real residual) {
  const Real force = -(row.weight * residual);
  return select(force < row.lower, splat(kAtLower),
                select(force > row.upper, splat(kAtUpper), Int{}));
}

ABREAST_INLINE void use_zone(Row& row, Int zone, Mask lanes) {
  const Real bound = select(equal(zone, splat(kAtLower)), row.lower, row.upper);
  const Mask saturated = ~equal(zone, Int{}) & (abs(bound) < kInfinity);
  row.stiffness = select(lanes, select(saturated, 0, row.weight), row.stiffness);
  row.bound = select(lanes, select(saturated, bound, 0), row.bound);
}

ABREAST_INLINE Real row_force(const Row& row, Real residual) {
  return clamp(-(row.weight * residual), row.lower, row.upper);
}

// Adds `count` rows of zeros to the Jacobian, and returns the index of the first.
inline int open_jacobian_rows(Workspace& w, int count) {
  const int first = w.jacobian_rows;
  w.jacobian_rows += count;
  fill(w.jacobian + static_cast<std::size_t>(first) * w.plan->nv, count * w.plan->nv, 0);
  return first;
}

ABREAST_INLINE Real* jacobian_row(const Workspace& w, int index) {
  return w.jacobian + static_cast<std::size_t>(index) * w.plan->nv;
}

ABREAST_INLINE Real* update_row(const Workspace& w, int index) {
  return w.updates + static_cast<std::size_t>(index) * (w.plan->nv + 1);
}

// A row that spans several joints, in the lanes `present`. The caller fills in its Jacobian.
inline Row& open_coupling_row(Workspace& w, Mask present) {
  Row& row = w.coupling_rows[w.coupling_row_count++];
  row.index = open_jacobian_rows(w, 1);
  w.coupled_per_lane += select(present, 1, 0);
  return row;
}

ABREAST_INLINE Row& open_row(Workspace& w, Carrier carrier, int index, Mask present) {
  if (carrier == Carrier::kJoint) {
    Row& row = w.joint_rows[w.joint_row_count++];
    row.index = index;
    return row;
  }
  Row& row = open_coupling_row(w, present);
  if (carrier == Carrier::kTendon) {
    spread(w, w.plan->tendons[index].sum, 1, jacobian_row(w, row.index));
  }
  return row;
}

// Starts the row on the piece where the last solve left it.
ABREAST_INLINE void set_row(Workspace& w, Row& row, int warm_start, Mask present, Real weight,
                            Real reference, Real lower, Real upper) {
  row.warm_start = warm_start;
  row.weight = select(present, weight, 0);
  row.reference = select(present, reference, 0);
  row.lower = select(present, lower, 0);
  row.upper = select(present, upper, 0);
  use_zone(row, warm_start < 0 ? Int{} : w.warm_start[warm_start], ~Mask{});
}

template <class Action>
ABREAST_INLINE void for_each_row(Workspace& w, Action action) {
  for (int i = 0; i < w.joint_row_count; ++i) action(w.joint_rows[i]);
  for (int i = 0; i < w.coupling_row_count; ++i) action(w.coupling_rows[i]);
}

// Adds the joint forces of the rows, as the solver last found them.
inline void add_row_forces(const Workspace& w, Real* qfrc) {
  for (int i = 0; i < w.joint_row_count; ++i) {
    qfrc[w.joint_rows[i].index] += w.joint_rows[i].trial.force[0];
  }
  for (int i = 0; i < w.coupling_row_count; ++i) {
    const Row& row = w.coupling_rows[i];
    add_scaled(qfrc, jacobian_row(w, row.index), row.trial.force[0], w.plan->nv);
  }
}

// A limited quantity. For a ball joint it is the angle of rotation, about `axis`.
struct Coordinate {
  Real position, velocity, invweight;
  Vec3 axis;
};

ABREAST_INLINE Coordinate coordinate(const Workspace& w, Carrier carrier, int index) {
  if (carrier == Carrier::kTendon) {
    return {w.tendon_length[index],
            w.tendon_velocity[index],
            w.parameters.tendon_invweights[index],
            {}};
  }
  const Real* position = w.qpos + w.plan->links[index].qpos;
  const Real invweight = w.parameters.links[index].invweight;
  if (carrier == Carrier::kJoint) return {*position, w.qvel[index], invweight, {}};
  const Vec3 turn = logarithm(normalized(quat(position)));
  const Vec3 axis = direction(turn, {1, 0, 0});
  return {norm(turn), dot(axis, vec3(w.qvel + index)), invweight, axis};
}

// Negative below the range, positive above it, and zero within.
ABREAST_INLINE Real overshoot(const PlanLimit& limit, Real position) {
  return position - clamp(position, limit.low, limit.high);
}

inline void add_limits(Workspace& w) {
  for (const PlanLimit& limit : w.plan->limits) {
    const Coordinate at = coordinate(w, limit.carrier, limit.index);
    const Real error = overshoot(limit, at.position);
    const Mask present = abs(error) > 0;
    if (!any(present)) {
      w.warm_start[limit.warm_start] = Int{};
      continue;
    }
    Row& row = open_row(w, limit.carrier, limit.index, present);
    if (limit.carrier == Carrier::kBall) store(jacobian_row(w, row.index) + limit.index, at.axis);
    const Response response = respond(limit.softness, abs(error), at.invweight);
    const Mask below = error < 0;
    set_row(w, row, limit.warm_start, present, response.weight,
            reference_acceleration(limit.softness, response, error, at.velocity),
            select(below, 0, -kInfinity), select(below, kInfinity, 0));
  }
}

inline void add_frictions(Workspace& w) {
  for (int i = 0; i < w.plan->frictions_in_use; ++i) {
    const PlanFriction& friction = w.plan->frictions[i];
    const Real loss = friction.carrier == Carrier::kJoint
                          ? w.parameters.links[friction.index].frictionloss
                          : Real(friction.tendon_loss);
    const Mask present = loss > 0;
    if (!any(present)) {
      w.warm_start[friction.warm_start] = Int{};
      continue;
    }
    const Coordinate at = coordinate(w, friction.carrier, friction.index);
    Row& row = open_row(w, friction.carrier, friction.index, present);
    set_row(w, row, friction.warm_start, present,
            respond(friction.softness, 0, at.invweight).weight,
            -(at.velocity * friction.softness.damping), -loss, loss);
  }
}

}  // namespace ABREAST_LANES
