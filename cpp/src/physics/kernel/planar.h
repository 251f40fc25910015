// The passes of kinematics.h and articulated.h for a robot that moves in one coordinate plane. Its
// joints take up whatever acts out of the plane, so 9 of a subtree's 27 numbers are all that
// matter. Motions out of the plane are never written, and stay zero.
#pragma once

#include "physics/kernel/articulated.h"

namespace ABREAST_LANES {

// The world's axes, renamed so that u x v = n, the plane's normal.
template <int Normal>
struct Plane {
  static constexpr int kU = (Normal + 1) % 3;
  static constexpr int kV = (Normal + 2) % 3;

  template <int Axis, class Triple>
  static ABREAST_INLINE auto& part(Triple& triple) {
    if constexpr (Axis == 0) return triple.x;
    if constexpr (Axis == 1) return triple.y;
    if constexpr (Axis == 2) return triple.z;
  }
  static ABREAST_INLINE auto& n(auto& triple) { return part<Normal>(triple); }
  static ABREAST_INLINE auto& u(auto& triple) { return part<kU>(triple); }
  static ABREAST_INLINE auto& v(auto& triple) { return part<kV>(triple); }
  static ABREAST_INLINE Real& nn(Sym3& s) { return Normal == 0 ? s.xx : Normal == 1 ? s.yy : s.zz; }

  // A wrench as (torque about n, force along u, force along v).
  static ABREAST_INLINE Vec3 flatten(const Wrench& w) {
    return {n(w.torque), u(w.force), v(w.force)};
  }
  static ABREAST_INLINE Wrench lift(const Vec3& flat) {
    Wrench w{};
    n(w.torque) = flat.x;
    u(w.force) = flat.y;
    v(w.force) = flat.z;
    return w;
  }
};

// Calls `action` with the plan's plane.
template <class Action>
ABREAST_INLINE void with_plane(const Plan& plan, Action action) {
  if (plan.plane_normal == 0) return action(Plane<0>{});
  return plan.plane_normal == 1 ? action(Plane<1>{}) : action(Plane<2>{});
}

// In a plane no axis is swept round by another, so there is no angular drift.
template <class P>
ABREAST_INLINE void move_hinge_in_plane(Workspace& w, int i) {
  const PlanLink& joint = w.plan->links[i];
  const LinkFrame& parent = w.frames[joint.parent];
  LinkFrame& frame = w.frames[i];
  LinkDynamics& link = w.links[i];
  const Vec3 axis = turn_hinge(w, i);
  Real spin = P::n(parent.velocity.angular);
  Vec3 velocity = parent.velocity.linear;
  Vec3 drift = parent.drift.linear;
  if (joint.displaced) {
    const Vec3 offset = parent.rotation * anchor_offset(w, i);
    link.offset = offset;
    frame.position = parent.position + offset;
    P::u(velocity) -= spin * P::v(offset);
    P::v(velocity) += spin * P::u(offset);
    P::u(drift) -= square(spin) * P::u(offset);
    P::v(drift) -= square(spin) * P::v(offset);
  } else if (!joint.rooted) {
    frame.position = parent.position;
  }
  spin += P::n(axis) * w.qvel[i];
  P::n(frame.velocity.angular) = spin;
  P::u(frame.velocity.linear) = P::u(velocity);
  P::v(frame.velocity.linear) = P::v(velocity);
  frame.drift.linear = drift;
  if (!joint.massive) return;

  // The link's own z is the plane's normal, so its inertia about that never changes.
  const LinkParameters<Real>& body = w.parameters.links[i];
  const Vec3 moment = frame.rotation.x * body.moment[0] + frame.rotation.y * body.moment[1];
  P::u(link.moment) = P::u(moment);
  P::v(link.moment) = P::v(moment);
  P::nn(link.inertia) = body.inertia[2];
  P::n(link.load.torque) = P::v(moment) * P::u(drift) - P::u(moment) * P::v(drift);
  P::u(link.load.force) = square(spin) * P::u(moment) - body.mass * P::u(drift);
  P::v(link.load.force) = square(spin) * P::v(moment) - body.mass * P::v(drift);
  P::n(link.load.force) = P::u(link.load.torque) = P::v(link.load.torque) = 0;
}

inline void move_links(Workspace& w) {
  if (w.plan->plane_normal < 0) return move_links_in_space(w);
  with_plane(*w.plan,
             [&]<class P>(P) { move_links_with(w, [&](int i) { move_hinge_in_plane<P>(w, i); }); });
}

ABREAST_INLINE PlanarArticulated operator+(const PlanarArticulated& a, const PlanarArticulated& b) {
  return {a.inertia + b.inertia, a.load + b.load};
}

// The same subtree about a point (u, v) further back.
ABREAST_INLINE PlanarArticulated carry_back(const PlanarArticulated& body, Real u, Real v) {
  const Sym3& m = body.inertia;
  const Real xy = m.xy + u * m.yz - v * m.yy;
  const Real xz = m.xz + u * m.zz - v * m.yz;
  return {{m.xx + u * (m.xz + xz) - v * (m.xy + xy), m.yy, m.zz, xy, xz, m.yz},
          {body.load.x + u * body.load.z - v * body.load.y, body.load.y, body.load.z}};
}

template <class P>
void factorize_in_plane(Workspace& w, bool with_loads) {
  factorize_stale_chains(w, w.planar_subtrees, [&](PlanarArticulated& subtree, int i) {
    const PlanLink& joint = w.plan->links[i];
    LinkDynamics& link = w.links[i];
    if (joint.massive) {
      const Real mass = w.parameters.links[i].mass;
      subtree.inertia = subtree.inertia + Sym3{P::nn(link.inertia), mass, mass, -P::v(link.moment),
                                               P::u(link.moment),   0};
      if (with_loads) subtree.load += P::flatten(link.load);
    }
    if (w.has_link_term[i]) subtree = subtree + w.planar_terms[i];

    // A hinge's axis is n or -n, so its own inertia needs no product.
    const Sym3& m = subtree.inertia;
    const Mat3 columns = full(m);
    Vec3 along_joint = columns.x * P::n(link.axis);
    Real joint_mass = w.diagonal[i] + m.xx;
    Real net_force = w.joint_force[i] + P::n(link.axis) * subtree.load.x;
    if (!turns(joint)) {
      const Real u = P::u(link.axis);
      const Real v = P::v(link.axis);
      along_joint = columns.y * u + columns.z * v;
      joint_mass = w.diagonal[i] + along_joint.y * u + along_joint.z * v;
      net_force = w.joint_force[i] + subtree.load.y * u + subtree.load.z * v;
    }
    const Vec3 gain = along_joint * take_pivot(w, i, P::lift(along_joint), joint_mass, net_force);
    P::n(link.gain.torque) = gain.x;
    P::u(link.gain.force) = gain.y;
    P::v(link.gain.force) = gain.z;
    subtree = {add_outer(m, -along_joint, gain), subtree.load - gain * net_force};

    if (joint.displaced) subtree = carry_back(subtree, P::u(link.offset), P::v(link.offset));
  });
}

template <class P>
void accelerate_in_plane(Workspace& w, Mask lanes) {
  const Plan& plan = *w.plan;
  const auto flatten = [](const Motion& m) {
    return Vec3{P::n(m.angular), P::u(m.linear), P::v(m.linear)};
  };
  Vec3 acceleration{};
  for (int i = 0; i < plan.nv; ++i) {
    const PlanLink& joint = plan.links[i];
    LinkDynamics& link = w.links[i];
    if (joint.parent != i - 1) acceleration = flatten(w.links[joint.parent].acceleration);
    if (joint.displaced) {
      acceleration.y -= acceleration.x * P::v(link.offset);
      acceleration.z += acceleration.x * P::u(link.offset);
    }
    const Real held_back = dot(P::flatten(link.gain), acceleration);
    const Real qacc = select(lanes, link.net_force * link.inverse_mass - held_back, w.qacc[i]);
    w.qacc[i] = qacc;
    if (turns(joint)) {
      acceleration.x += P::n(link.axis) * qacc;
    } else {
      acceleration.y += P::u(link.axis) * qacc;
      acceleration.z += P::v(link.axis) * qacc;
    }
    P::n(link.acceleration.angular) = acceleration.x;
    P::u(link.acceleration.linear) = acceleration.y;
    P::v(link.acceleration.linear) = acceleration.z;
  }
}

}  // namespace ABREAST_LANES
