// Solves (M + diagonal + link terms) qacc = joint_force + loads in two passes over the tree, with
// no mass matrix: the articulated-body algorithm, each link taken about its own anchor.
#pragma once

#include "physics/kernel/kinematics.h"

namespace ABREAST_LANES {

// Notes a joint's inertia and force, and returns what turns `along_joint` into its gain. A coupled
// joint has none: it stays in its subtree's inertia, and joint_space.h finds its acceleration.
ABREAST_INLINE Real take_pivot(Workspace& w, int i, const Wrench& along_joint, Real joint_mass,
                               Real net_force) {
  LinkDynamics& link = w.links[i];
  link.tree_force = link.net_force = net_force;
  const Real inverse_mass = link.inverse_mass = 1 / joint_mass;
  if (w.islands.size == 0) [[likely]] {
    return inverse_mass;
  }
  w.islands.joints[i] = {along_joint, joint_mass};
  link.inverse_mass = select(w.islands.coupled[i], 1, inverse_mass);
  return select(w.islands.coupled[i], 0, inverse_mass);
}

// Removes a joint's degree of freedom from its subtree's articulated inertia.
ABREAST_INLINE void project_out(Workspace& w, int i, Articulated& subtree,
                                const Wrench& along_joint, Real joint_mass, Real net_force) {
  const Wrench gain = along_joint * take_pivot(w, i, along_joint, joint_mass, net_force);
  w.links[i].gain = gain;
  add_outer(subtree, -along_joint, gain);
  subtree.load = add_scaled(subtree.load, gain, -net_force);
}

ABREAST_INLINE void project_out_hinge(Workspace& w, int i, Articulated& subtree) {
  const Vec3 axis = w.links[i].axis;
  const Wrench along_joint{subtree.angular * axis, into(subtree.coupling, axis)};
  project_out(w, i, subtree, along_joint, w.diagonal[i] + dot(axis, along_joint.torque),
              w.joint_force[i] + dot(axis, subtree.load.torque));
}

ABREAST_INLINE void project_out_slide(Workspace& w, int i, Articulated& subtree) {
  const Vec3 axis = w.links[i].axis;
  const Wrench along_joint{subtree.coupling * axis, subtree.linear * axis};
  project_out(w, i, subtree, along_joint, w.diagonal[i] + dot(axis, along_joint.force),
              w.joint_force[i] + dot(axis, subtree.load.force));
}

// Nothing above a shift turns, so only the linear part matters from here on.
ABREAST_INLINE void project_out_shift(Workspace& w, int i, Articulated& subtree) {
  const Vec3 axis = w.links[i].axis;
  const Vec3 along_joint = subtree.linear * axis;
  const Real joint_mass = w.diagonal[i] + dot(axis, along_joint);
  const Real net_force = w.joint_force[i] + dot(axis, subtree.load.force);
  const Vec3 gain = along_joint * take_pivot(w, i, {{}, along_joint}, joint_mass, net_force);
  w.links[i].gain.force = gain;
  subtree.linear = add_outer(subtree.linear, -along_joint, gain);
  subtree.load.force -= gain * net_force;
}

ABREAST_INLINE bool& is_stale(const Workspace& w, int link) {
  return w.stale[w.plan->links[link].chain];
}

inline void mark_all_stale(Workspace& w) {
  for (int i = 0; i < w.plan->chains.size; ++i) w.stale[i] = true;
}

inline void mark_stale_ancestors(Workspace& w) {
  for (int i = w.plan->chains.size - 1; i > 0; --i) {
    if (const int parent = w.plan->chains[i].parent; parent >= 0) w.stale[parent] |= w.stale[i];
  }
}

// From the leaves to the roots, `add_link(subtree, i)` turns the subtree below link i into that
// below its parent. This uses up the links' terms. A chain that is not stale keeps its factors.
template <class Subtree, class AddLink>
ABREAST_INLINE void factorize_stale_chains(Workspace& w, Subtree* subtrees, AddLink add_link) {
  const Plan& plan = *w.plan;
  for (int index = plan.chains.size - 1; index >= 0; --index) {
    const PlanChain& chain = plan.chains[index];
    if (!w.stale[index]) {
      for (int i = chain.first; i <= chain.last; ++i) w.links[i].net_force = w.links[i].tree_force;
      continue;
    }
    w.stale[index] = false;
    Subtree subtree{};
    for (int child = chain.last_child; child >= 0; child = plan.chains[child].previous_sibling) {
      subtree = subtree + subtrees[child];
    }
    for (int i = chain.last; i >= chain.first; --i) {
      add_link(subtree, i);
      w.has_link_term[i] = false;
    }
    if (chain.parent >= 0) subtrees[index] = subtree;
  }
}

inline void factorize(Workspace& w, bool with_loads) {
  factorize_stale_chains(w, w.subtrees, [&](Articulated& subtree, int i) {
    const PlanLink& joint = w.plan->links[i];
    const LinkDynamics& link = w.links[i];
    if (joint.massive) {
      add_rigid(subtree, w.parameters.links[i].mass, link.moment, link.inertia);
      if (with_loads) subtree.load = subtree.load + link.load;
    }
    if (w.has_link_term[i]) subtree = subtree + w.link_terms[i];

    if (turns(joint)) {
      project_out_hinge(w, i, subtree);
    } else if (joint.kind == LinkKind::kShift) {
      project_out_shift(w, i, subtree);
    } else {
      project_out_slide(w, i, subtree);
    }
    if (joint.displaced) subtree = carry_back(subtree, link.offset);
  });
}

// Replaces joint forces by the net forces that factorize() would have found for them alone.
inline void pass_up(Workspace& w, Real* forces) {
  const Plan& plan = *w.plan;
  Wrench load{};
  for (int i = plan.nv - 1; i >= 0; --i) {
    const PlanLink& joint = plan.links[i];
    const LinkDynamics& link = w.links[i];
    if (joint.leaf) load = {};
    if (joint.forks) load = load + w.link_scratch[i];
    const Real net_force = forces[i] + dot(link.axis, turns(joint) ? load.torque : load.force);
    forces[i] = net_force;
    load = add_scaled(load, link.gain, -net_force);
    if (joint.displaced) load = carry_back(load, link.offset);
    if (joint.parent < i - 1) {
      Wrench& fork = w.link_scratch[joint.parent];
      fork = joint.last_child ? load : fork + load;
    }
  }
}

// From the roots to the leaves: sets qacc in `lanes`, and the links' accelerations from qacc.
inline void accelerate(Workspace& w, Mask lanes) {
  const Plan& plan = *w.plan;
  Motion acceleration{};
  for (int i = 0; i < plan.nv; ++i) {
    const PlanLink& joint = plan.links[i];
    LinkDynamics& link = w.links[i];
    if (joint.parent != i - 1) acceleration = w.links[joint.parent].acceleration;
    if (joint.displaced) acceleration = carry(acceleration, link.offset);
    const Real qacc =
        select(lanes, link.net_force * link.inverse_mass - dot(link.gain, acceleration), w.qacc[i]);
    w.qacc[i] = qacc;
    if (turns(joint)) {
      acceleration.angular += link.axis * qacc;
    } else {
      acceleration.linear += link.axis * qacc;
    }
    link.acceleration = acceleration;
  }
}

}  // namespace ABREAST_LANES
