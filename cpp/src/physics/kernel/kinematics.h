// Where each link is and how it moves, and the wrench that this motion takes.
#pragma once

#include "physics/kernel/workspace.h"

namespace ABREAST_LANES {

ABREAST_INLINE bool turns(const PlanLink& link) { return link.kind >= LinkKind::kHinge; }

ABREAST_INLINE Vec3 from_origin(const Workspace& w, const WideVec3& point) {
  return {narrow(point.x - w.origin.x), narrow(point.y - w.origin.y), narrow(point.z - w.origin.z)};
}

// How far a hinge or a slide is from qpos0.
ABREAST_INLINE Real travel(const Workspace& w, int i) {
  const PlanLink& link = w.plan->links[i];
  const Real planned = link.winds ? unwind(w.wide_qpos[link.qpos] - link.reference.wide)
                                  : w.qpos[link.qpos] - link.reference;
  return w.plan->shifted ? planned - w.parameters.link_shifts[i].reference : planned;
}

// In the parent's frame.
ABREAST_INLINE Vec3 anchor_offset(const Workspace& w, int i) {
  const Vec3 planned = vec3(w.plan->links[i].offset);
  return w.plan->shifted ? planned + vec3(w.parameters.link_shifts[i].offset) : planned;
}

// Places the links that only slide relative to the world, in double precision, and measures
// everything from one of them. A robot far from the world's origin then loses no accuracy.
inline void place_roots(Workspace& w) {
  const Plan& plan = *w.plan;
  for (const int i : plan.rooted_links) {
    const PlanLink& link = plan.links[i];
    const WideVec3& parent = w.anchors[link.parent];
    WideVec3 anchor{parent.x + link.offset[0].wide, parent.y + link.offset[1].wide,
                    parent.z + link.offset[2].wide};
    if (link.kind == LinkKind::kShift) {
      const Wide slid = w.wide_qpos[link.qpos] - link.reference.wide;
      anchor = {anchor.x + slid * link.axis[0].wide, anchor.y + slid * link.axis[1].wide,
                anchor.z + slid * link.axis[2].wide};
    }
    if (plan.shifted) {
      // A link that turns has no `axis`, so its reference moves nothing here.
      const LinkShift<Real>& shift = w.parameters.link_shifts[i];
      const Vec3 moved = vec3(shift.offset) - vec3(link.axis) * shift.reference;
      anchor = {anchor.x + widen(moved.x), anchor.y + widen(moved.y), anchor.z + widen(moved.z)};
    }
    w.anchors[i] = anchor;
  }
  w.origin = w.anchors[plan.origin_link];
  for (const int i : plan.rooted_links) {
    // Nothing is measured from a shift that carries no body.
    const PlanLink& link = plan.links[i];
    if (link.massive || turns(link)) w.frames[i].position = from_origin(w, w.anchors[i]);
  }

  const Vec3 lift = -vec3(w.parameters.gravity);
  LinkFrame* fixed = w.frames + plan.world;
  fixed[0].position = from_origin(w, w.anchors[plan.world]);
  fixed[0].drift.linear = lift;
  for (int i = 0; i < plan.nmocap; ++i) {
    const Wide* position = w.mocap_pos + 3 * i;
    fixed[i + 1].position = from_origin(w, {position[0], position[1], position[2]});
    fixed[i + 1].rotation = matrix(normalized(quat(w.mocap_quat + 4 * i)));
    fixed[i + 1].drift.linear = lift;
  }
}

// Gives a link its parent's motion, carried to its own anchor.
ABREAST_INLINE void follow_parent(Workspace& w, int i, const Vec3& slide, Motion& velocity,
                                  Motion& drift) {
  const PlanLink& link = w.plan->links[i];
  const LinkFrame& parent = w.frames[link.parent];
  velocity = parent.velocity;
  drift = parent.drift;
  if (link.displaced) {
    Vec3 offset = parent.rotation * anchor_offset(w, i);
    if (link.kind == LinkKind::kSlide) offset += slide;
    w.links[i].offset = offset;
    w.frames[i].position = parent.position + offset;
    const Vec3 swing = cross(velocity.angular, offset);
    velocity.linear += swing;
    drift.linear = add_cross(carry(drift, offset).linear, velocity.angular, swing);
  } else if (!link.rooted) {
    w.frames[i].position = parent.position;
  }
}

ABREAST_INLINE Mat3 rest_rotation(const Workspace& w, const PlanLink& link) {
  if (link.rooted) return mat3(link.turn);
  const Mat3& parent = w.frames[link.parent].rotation;
  return link.turned ? parent * mat3(link.turn) : parent;
}

ABREAST_INLINE void spin_up(const Vec3& spin, Motion& velocity, Motion& drift) {
  drift.angular = add_cross(drift.angular, velocity.angular, spin);
  velocity.angular += spin;
}

// Sets a hinge's rotation, and returns its axis.
ABREAST_INLINE Vec3 turn_hinge(Workspace& w, int i) {
  const SinCos angle = w.hinge_turns[i];
  const Mat3 rest = rest_rotation(w, w.plan->links[i]);
  w.frames[i].rotation = {rest.x * angle.cos + rest.y * angle.sin,
                          rest.y * angle.cos - rest.x * angle.sin, rest.z};
  return w.links[i].axis = rest.z;
}

ABREAST_INLINE void move_hinge(Workspace& w, int i) {
  const Vec3 axis = turn_hinge(w, i);
  Motion velocity, drift;
  follow_parent(w, i, {}, velocity, drift);
  spin_up(axis * w.qvel[i], velocity, drift);
  w.frames[i].velocity = velocity;
  w.frames[i].drift = drift;
}

// The last of the three links carries the body.
inline void move_ball(Workspace& w, int i) {
  const PlanLink& link = w.plan->links[i];
  Mat3 rotation = matrix(normalized(quat(w.qpos + link.qpos)));
  if (link.turned || !link.rooted) rotation = rest_rotation(w, link) * rotation;
  w.links[i].axis = rotation.x;
  w.links[i + 1].axis = rotation.y;
  w.links[i + 2].axis = rotation.z;
  Motion velocity, drift;
  follow_parent(w, i, {}, velocity, drift);
  spin_up(rotation * vec3(w.qvel + i), velocity, drift);
  w.frames[i + 1].position = w.frames[i].position;
  w.frames[i + 2] = {rotation, w.frames[i].position, velocity, drift};
}

inline void move_slide(Workspace& w, int i) {
  const PlanLink& link = w.plan->links[i];
  LinkFrame& frame = w.frames[i];
  frame.rotation = w.frames[link.parent].rotation;
  const Vec3 axis = frame.rotation * vec3(link.axis);
  w.links[i].axis = axis;
  follow_parent(w, i, axis * travel(w, i), frame.velocity, frame.drift);
  const Vec3 speed = axis * w.qvel[i];
  frame.velocity.linear += speed;
  frame.drift.linear = add_cross(frame.drift.linear, frame.velocity.angular, speed + speed);
}

// Its axis and rotation never change, and are set once.
ABREAST_INLINE void move_shift(Workspace& w, int i) {
  const LinkFrame& parent = w.frames[w.plan->links[i].parent];
  w.frames[i].velocity.linear = parent.velocity.linear + w.links[i].axis * w.qvel[i];
  w.frames[i].drift.linear = parent.drift.linear;
}

ABREAST_INLINE void weigh_link(Workspace& w, int i) {
  const LinkParameters<Real>& mass = w.parameters.links[i];
  const LinkFrame& frame = w.frames[i];
  LinkDynamics& link = w.links[i];
  const Vec3 moment = frame.rotation * vec3(mass.moment);
  const Sym3 inertia = rotate(frame.rotation, sym3(mass.inertia));
  link.moment = moment;
  link.inertia = inertia;
  link.load = -inertial_wrench(mass.mass, moment, inertia, frame.velocity.angular, frame.drift);
}

// `hinge(i)` moves and weighs a link that turns on a hinge.
template <class Hinge>
ABREAST_INLINE void move_links_with(Workspace& w, Hinge hinge) {
  // In a loop of their own, the sines overlap instead of each holding up its link.
  for (int i = 0; i < w.plan->nv; ++i) {
    if (w.plan->links[i].kind == LinkKind::kHinge) w.hinge_turns[i] = sincos(travel(w, i));
  }
  place_roots(w);
  for (int i = 0; i < w.plan->nv; ++i) {
    const PlanLink& link = w.plan->links[i];
    if (link.kind == LinkKind::kHinge) {
      hinge(i);
      continue;
    }
    if (link.kind == LinkKind::kShift) {
      move_shift(w, i);
    } else if (link.kind == LinkKind::kBall) {
      move_ball(w, i);
    } else if (link.kind == LinkKind::kSlide) {
      move_slide(w, i);
    }
    if (link.massive) weigh_link(w, i);
  }
}

inline void move_links_in_space(Workspace& w) {
  move_links_with(w, [&](int i) {
    move_hinge(w, i);
    if (w.plan->links[i].massive) weigh_link(w, i);
  });
}

// The links' rotations again, as quaternions with MuJoCo's signs. Only welds and readouts need
// them.
inline void orient_links(Workspace& w) {
  const Plan& plan = *w.plan;
  w.orientations[plan.world] = {1, {}};
  for (int i = 0; i < plan.nmocap; ++i) {
    w.orientations[plan.world + 1 + i] = normalized(quat(w.mocap_quat + 4 * i));
  }
  for (int i = 0; i < plan.nv; ++i) {
    const PlanLink& link = plan.links[i];
    Quat orientation = w.orientations[link.parent];
    if (link.kind == LinkKind::kHinge || link.kind == LinkKind::kBall) {
      const SinCos half = sincos(travel(w, i) * 0.5);
      const Quat joint = link.kind == LinkKind::kHinge ? Quat{half.cos, {0, 0, half.sin}}
                                                       : normalized(quat(w.qpos + link.qpos));
      orientation = orientation * quat(link.turn_quat) * joint;
    }
    w.orientations[i] = orientation;
  }
}

// A point given in a link's frame.
ABREAST_INLINE Vec3 point_of(const Workspace& w, int link, const Vec3& local) {
  const LinkFrame& frame = w.frames[link];
  const Mat3& r = frame.rotation;
  return frame.position + r.x * local.x + r.y * local.y + r.z * local.z;
}
ABREAST_INLINE Vec3 local_position(const Workspace& w, const PlanFrame& frame) {
  const Vec3 planned = vec3(frame.position);
  return w.plan->shifted ? planned + vec3(w.parameters.body_shifts[frame.body].offset) : planned;
}
inline Vec3 position_of(const Workspace& w, const PlanFrame& frame) {
  if (frame.link != w.plan->world) return point_of(w, frame.link, local_position(w, frame));
  const Vec3 planned{narrow(frame.position[0].wide - w.origin.x),
                     narrow(frame.position[1].wide - w.origin.y),
                     narrow(frame.position[2].wide - w.origin.z)};
  return w.plan->shifted ? planned + vec3(w.parameters.body_shifts[frame.body].offset) : planned;
}
inline Mat3 rotation_of(const Workspace& w, const PlanFrame& frame) {
  return w.frames[frame.link].rotation * mat3(frame.rotation);
}
inline Quat orientation_of(const Workspace& w, const PlanFrame& frame) {
  return w.orientations[frame.link] * quat(frame.quat);
}
inline Vec3 center_of_mass(const Workspace& w, int body) {
  return point_of(w, w.plan->bodies[body].frame.link, vec3(w.parameters.bodies[body].center));
}
ABREAST_INLINE Motion velocity_at(const Workspace& w, int link, const Vec3& point) {
  return carry(w.frames[link].velocity, point - w.frames[link].position);
}
inline Motion drift_at(const Workspace& w, int link, const Vec3& point) {
  const LinkFrame& frame = w.frames[link];
  return carry_spinning(frame.drift, frame.velocity.angular, point - frame.position);
}

// The motion of `point` when one degree of freedom moves at unit speed: a column of its Jacobian.
ABREAST_INLINE Motion unit_motion(const Workspace& w, int dof, const Vec3& point) {
  const Vec3& axis = w.links[dof].axis;
  if (!turns(w.plan->links[dof])) return {{}, axis};
  return {axis, cross(axis, point - w.frames[dof].position)};
}

// Adds the joint forces that amount to a wrench on a link, about `point`.
inline void add_joint_forces(const Workspace& w, int link, const Vec3& point, const Wrench& wrench,
                             Real* qfrc) {
  for (int dof = link; dof < w.plan->nv; dof = w.plan->links[dof].parent) {
    qfrc[dof] += dot(wrench, unit_motion(w, dof, point));
  }
}

}  // namespace ABREAST_LANES
