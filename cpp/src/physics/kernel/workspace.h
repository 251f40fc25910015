// One thread's scratch: a block of environments, one per lane, while it is being stepped.
// Vectors are in world axes, and positions are measured from `origin`.
#pragma once

#include "physics/kernel.h"
#include "physics/kernel/spatial.h"
#include "physics/plan/parameters.h"

namespace ABREAST_LANES {

struct LinkFrame {
  Mat3 rotation;
  Vec3 position;  // of the anchor, about which the link's motions and wrenches are taken
  Motion velocity;
  Motion drift;  // the acceleration when qacc is zero, less gravity
};

// What the articulated-body passes read and write.
struct LinkDynamics {
  Vec3 axis;
  Vec3 offset;  // from the parent's anchor
  Vec3 moment;
  Sym3 inertia;
  Wrench load;  // all that acts on the link but constraints, less the wrench its drift takes
  Wrench gain;  // the subtree's inertia along the joint, over the joint's own
  Real inverse_mass;
  Real tree_force;      // on the joint, with its subtree's loads passed up
  Real net_force;       // that, and what coupling.h adds
  Motion acceleration;  // the part that qacc causes
};

struct GeomState {
  Vec3 center;  // of its bounds
  Vec3 axis;
};

// Along the world's axes, and from its origin.
struct Bounds {
  Vec3 low, high;
};

inline constexpr int kPairsPerWord = 64;

// A direction along which two geoms were last found apart, in the axes of each, and how far the
// two reach along it together. All zero until then.
struct Separation {
  Vec3 in_first, in_second;
  Real reach;
};

// A point where two geoms meet, in the lanes where they do.
struct ContactPoint {
  int pair;
  int key;
  Mask seen;     // within the pair's range
  Mask pushing;  // within its margin
  Mask marked;   // scratch of the contact sensor
  Real distance;
  Vec3 position, normal, tangent;
  Int slot;       // which of the workspace's contacts it became
  Wrench wrench;  // on geom2 about the point, in the contact's axes; only readouts fill it
};

// One point of the solver's search: J qacc - reference, and the force that goes with it.
template <int Size>
struct Iterate {
  Real residual[Size];
  Real force[Size];
};

// A constraint whose force is clamp(-weight residual, lower, upper): a limit, dry friction or an
// equality. In lanes that lack it, the weight is zero.
struct Row {
  int index;  // of its degree of freedom, or of its row in the Jacobian
  int warm_start;
  Real weight, reference, lower, upper;
  Real stiffness, bound;  // the piece in use: force = bound - stiffness residual
  Iterate<1> trial, point;
};

// A degree of freedom that moves one link of a contact against the other.
struct ContactDof {
  int index;
  unsigned lanes;  // a bit for each in which it does
};

// In each lane a different contact point, or none. The friction rows are scaled by their
// coefficients.
struct Contact {
  Mask present;
  Int key;
  Int zone;  // the piece of the cone's law in use
  Real weight;
  // Of an elliptic cone: the squared sliding coefficient over impratio, and the weights it leads
  // to.
  Real slip_ratio, sticking_weight, sliding_weight;
  Real reference[6];
  Real hessian[21];  // lower triangle by rows: force = -hessian residual
  Iterate<6> trial, point;
  Wrench rows[6];  // about its link's anchor if it moves one link, and else about `position`

  // The rest is for a contact that couples two links.
  Vec3 position;
  Real link1, link2;
  int clusters[2];  // of the links, the earlier first
  int dof_count;
  ContactDof* dofs;  // in order
  Real* jacobian;    // a column for each of them

  Int grip;  // its place among the noslip solver's
};

inline constexpr int kMostFrictionRows = 5;

// The friction of one joint, tendon or contact, as noslip.h works on it. Unused rows are zero.
struct Grip {
  int size;
  int first_dof, end_dof;  // outside these, the rows are zero
  Real* rows;              // of nv
  Real residual[kMostFrictionRows], force[kMostFrictionRows], bound[kMostFrictionRows];
  Real mobility[15];  // J M^-1 J^T, its lower triangle by rows
};

// What it takes to accelerate a coupled joint by one unit, with the coupled ones below it locked.
struct CompositeJoint {
  Wrench wrench;  // about its anchor
  Real mass;      // along the joint
};

// The sparse symmetric system of the coupled degrees of freedom, each of which has a place in it.
struct Islands {
  int size, entries;  // there are none outside the constraint solver
  // For each degree of freedom.
  Mask* coupled;
  CompositeJoint* joints;
  int* leader;    // an earlier one of its island, or itself
  int* earliest;  // the first that it meets in the matrix
  int* place;
  // For each place. A row is indexed by place, and is stored from its first column to the diagonal.
  int* dof;
  int* first_column;
  Real** rows;
  Real* solution;
  Real* matrix;
  // Scratch.
  int* list;
  Real* columns;
};

struct BodyState {
  Vec3 center;      // of mass
  Sym3 inertia;     // about it
  Wrench external;  // about it: contacts, connects, welds and xfrc_applied
  Real subtree_mass;
  Vec3 subtree_center;
};

struct Workspace {
  const Plan* plan;
  Real* parameter_numbers;
  Parameters<Real> parameters;

  // State and inputs. `qpos` and `qvel` are narrow copies of the wide ones.
  int lane_count;  // the lanes after these are padding
  Wide time;
  Wide* wide_qpos;
  Wide* wide_qvel;
  Real* qpos;
  Real* qvel;
  Real* act;
  Real* ctrl;
  Real* qfrc_applied;
  Real* xfrc_applied;
  bool has_qfrc_applied, has_xfrc_applied;
  bool motors_only;  // no actuator's force depends on the state
  bool actuated;     // qfrc_actuator is for the present ctrl
  Wide* mocap_pos;
  Real* mocap_quat;
  Int* warm_start;
  Int faults;
  Mask too_stiff;
  int readout_rows[kLanes];

  // Kinematics.
  WideVec3 origin;
  WideVec3* anchors;  // of rooted links, from the world's origin
  SinCos* hinge_turns;
  LinkFrame* frames;
  LinkDynamics* links;
  Quat* orientations;
  GeomState* geoms;

  // Forces other than constraints.
  Real* measures;  // see PlanSum
  Real* act_rate;
  Real* inputs;  // of the actuators: an activation, or else ctrl
  Real* tendon_length;
  Real* tendon_velocity;
  Real* tendon_drive;  // the total force of a tendon's actuators, before its limit
  Real* actuator_force;
  Real* qfrc_gravcomp;
  Real* qfrc_actuator;
  Real* qfrc_smooth;

  // The broad phase. The lists are of what was within the skin when things were as `listed_...`.
  bool listed;
  WideVec3 listed_origin;
  GeomState* listed_geoms;
  int* nearby;  // pairs
  int nearby_count;
  int* nearby_scenery;  // geoms
  int nearby_scenery_count;
  unsigned long long* nearby_bits;  // scratch, with one for each pair; zero between uses
  Bounds* geom_bounds;
  int* candidates;

  // Constraints.
  Separation* separations;  // one for each pair
  ContactPoint* contact_points;
  int contact_point_count;
  Real contacts_per_lane;
  Row* joint_rows;
  int joint_row_count;
  Row* coupling_rows;  // the equalities' come first, in order
  int coupling_row_count;
  Contact* contacts;
  int contact_count;
  int* slots;  // each group's contacts, from its first_slot
  int* group_size;
  int* busy_groups;  // those with a contact, in order
  int busy_group_count;
  Real* jacobian;  // rows of nv
  int jacobian_rows;
  Real coupled_per_lane;  // the coupling rows that each lane has, those of contacts apart
  Real contact_rows_per_lane;
  ContactDof* contact_dofs;  // these two hold the coupling contacts' columns, end to end
  Real* contact_jacobians;

  // The linear system that the articulated-body passes solve.
  Real* diagonal;
  Real* joint_force;
  Articulated* link_terms;
  bool* has_link_term;
  Articulated* subtrees;            // what each chain hands to its parent
  PlanarArticulated* planar_terms;  // these two stand in for link_terms and subtrees in a plane
  PlanarArticulated* planar_subtrees;
  bool* stale;    // for each chain: its factors no longer match its terms and those below it
  Real* updates;  // rows of nv + 1: the system gains |update . qacc - last|^2 / 2
  int update_count;
  Real* gram;
  Real* gram_solution;
  Real* joint_scratch;
  Wrench* link_scratch;
  Real* qacc;
  Islands islands;

  // Iterative refinement. While `refining`, accelerations are measured from the settled ones.
  Real cancellation;  // the factor by which the solve magnifies rounding
  bool refining;
  Real* settled_qacc;
  Motion* settled_motions;

  // The noslip solver.
  Grip* grips;
  int grip_count;
  Real* grip_rows;
  int grip_row_count;

  // Integration and readouts.
  Wide* start_qpos;
  Real* start_qvel;
  Real* start_act;
  Real* mean_act_rate;
  Real* stage_rate;
  Real* mean_rate;
  Real* mean_qacc;
  BodyState* bodies;
  Real* sensordata;
};

class Arena {
 public:
  explicit Arena(char* base) : base_(base) {}

  template <class T>
  void take(T*& array, std::size_t count) {
    constexpr std::size_t kBoundary = alignof(T) > kVectorBytes ? alignof(T) : kVectorBytes;
    used_ = (used_ + kBoundary - 1) / kBoundary * kBoundary;
    array = base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + used_);
    used_ += count * sizeof(T);
  }
  std::size_t used() const { return used_; }

 private:
  char* base_;
  std::size_t used_ = sizeof(Workspace);
};

// Gives each array its place after the workspace at `base`, and returns the total size. The arrays
// that are sized for the worst case come last, where their unused pages are never touched.
inline std::size_t lay_out(Workspace& w, const Plan& plan, char* base) {
  const auto least = [](std::size_t a, std::size_t b) { return a < b ? a : b; };
  const std::size_t nv = plan.nv;
  const std::size_t frames = nv + 1 + plan.nmocap;
  const std::size_t contact_points = least(plan.contact_keys, plan.max_contacts * kLanes);
  const std::size_t contacts = least(contact_points, plan.contact_slots);
  const std::size_t contact_rows = least(plan.coupling_contact_rows, 6 * contacts);
  // There are four coupling groups, and a lane that is not crowded has few rows in each.
  const std::size_t updates =
      plan.coupling_rows + 4 * plan.few_contact_rows + plan.tendons.size + plan.nu;
  const std::size_t coupled = plan.coupling_rows + contact_rows > 0 ? nv : 0;

  Arena arena(base);
  arena.take(w.parameter_numbers, plan.parameters.size);
  arena.take(w.wide_qpos, plan.nq);
  arena.take(w.wide_qvel, nv);
  arena.take(w.start_qpos, plan.nq);
  arena.take(w.qpos, plan.nq);
  Real** const per_dof[] = {&w.qvel,        &w.qfrc_applied,  &w.qfrc_gravcomp, &w.qfrc_actuator,
                            &w.qfrc_smooth, &w.diagonal,      &w.joint_force,   &w.qacc,
                            &w.start_qvel,  &w.joint_scratch, &w.stage_rate,    &w.mean_rate,
                            &w.mean_qacc,   &w.settled_qacc};
  for (Real** array : per_dof) arena.take(*array, nv);
  arena.take(w.ctrl, plan.nu);
  Real** const per_activation[] = {&w.act, &w.act_rate, &w.start_act, &w.mean_act_rate};
  for (Real** array : per_activation) arena.take(*array, plan.na);
  w.inputs = w.ctrl;
  if (plan.na > 0) arena.take(w.inputs, plan.nu);
  arena.take(w.measures, plan.measure_size);
  arena.take(w.actuator_force, plan.nu);
  arena.take(w.xfrc_applied, 6 * plan.bodies.size);
  arena.take(w.mocap_pos, 3 * plan.nmocap);
  arena.take(w.mocap_quat, 4 * plan.nmocap);
  arena.take(w.warm_start, plan.warm_start_size);
  arena.take(w.anchors, frames);
  arena.take(w.hinge_turns, nv);
  arena.take(w.frames, frames);
  arena.take(w.links, frames);
  arena.take(w.orientations, frames);
  arena.take(w.geoms, plan.geoms.size);
  arena.take(w.tendon_length, plan.tendons.size);
  arena.take(w.tendon_velocity, plan.tendons.size);
  arena.take(w.tendon_drive, plan.tendons.size);
  arena.take(w.listed_geoms, plan.geoms.size);
  arena.take(w.nearby, plan.pairs.size);
  arena.take(w.nearby_scenery, plan.geoms.size);
  arena.take(w.nearby_bits, plan.pairs.size / kPairsPerWord + 1);
  arena.take(w.candidates, plan.pairs.size + 1);
  arena.take(w.joint_rows, plan.limits.size + plan.frictions.size);
  arena.take(w.coupling_rows, plan.coupling_rows);
  arena.take(w.slots, plan.contact_slots);
  arena.take(w.group_size, plan.groups.size);
  arena.take(w.busy_groups, plan.groups.size + 1);
  const bool planar = plan.plane_normal >= 0;
  arena.take(w.link_terms, planar ? 0 : nv);
  arena.take(w.planar_terms, planar ? nv : 0);
  arena.take(w.has_link_term, nv);
  arena.take(w.stale, plan.chains.size);
  arena.take(w.subtrees, planar ? 0 : plan.chains.size);
  arena.take(w.planar_subtrees, planar ? plan.chains.size : 0);
  arena.take(w.link_scratch, frames);
  arena.take(w.bodies, plan.bodies.size);
  arena.take(w.sensordata, plan.nsensordata);
  arena.take(w.gram_solution, updates);
  arena.take(w.settled_motions, nv);
  Islands& islands = w.islands;
  int** const indices[] = {&islands.leader, &islands.earliest,     &islands.place,
                           &islands.dof,    &islands.first_column, &islands.list};
  for (int** array : indices) arena.take(*array, coupled);
  arena.take(islands.coupled, coupled);
  arena.take(islands.joints, coupled);
  arena.take(islands.columns, 6 * coupled);
  arena.take(islands.rows, coupled);
  arena.take(islands.solution, coupled);
  arena.take(w.geom_bounds, plan.geoms.size);
  arena.take(w.separations, plan.pairs.size);
  arena.take(w.contact_points, contact_points);
  arena.take(w.contacts, contacts);
  arena.take(w.contact_dofs, least(contacts, contact_rows) * plan.widest_contact);
  arena.take(w.contact_jacobians, contact_rows * plan.widest_contact);
  arena.take(w.jacobian, plan.coupling_rows * nv);
  arena.take(w.updates, updates * (nv + 1));
  arena.take(w.gram, updates * (updates + 1) / 2);
  arena.take(islands.matrix, coupled * (coupled + 1) / 2);
  if (plan.noslip_iterations > 0) {
    const std::size_t touching = least(plan.contact_keys, plan.max_contacts);
    arena.take(w.grips, plan.frictions.size + touching);
    arena.take(w.grip_rows, (plan.frictions.size + touching * plan.friction_rows) * nv);
  }
  return arena.used();
}

// Calls action(value, mask) for each value that some of `lanes` hold, with the lanes that hold it.
template <class Action>
ABREAST_INLINE void for_each_value(Int values, Mask lanes, Action action) {
  while (any(lanes)) {
    const Integer value = values[__builtin_ctz(lane_bits(lanes))];
    const Mask here = lanes & equal(values, splat(value));
    action(static_cast<int>(value), here);
    lanes &= ~here;
  }
}

ABREAST_INLINE void fill(Real* values, int count, Real value) {
  for (int i = 0; i < count; ++i) values[i] = value;
}

ABREAST_INLINE Real dot(const Real* a, const Real* b, int count) {
  Real sum = 0;
  for (int i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

// sum += values scale
ABREAST_INLINE void add_scaled(Real* sum, const Real* values, Real scale, int count) {
  for (int i = 0; i < count; ++i) sum[i] += values[i] * scale;
}

}  // namespace ABREAST_LANES
