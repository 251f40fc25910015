// A model as the kernel reads it: flat tables, with welded bodies merged and all that a flag
// disables left out. What may differ between environments is in parameters.h instead.
//
// The tree has one link per degree of freedom, in MuJoCo's order. A free joint is three slides and
// a ball; a ball is three links that share one frame. After them come the frames that no force
// moves: the world, then the mocap bodies.
#pragma once

#include "model/kinds.h"
#include "physics/narrow/collide.h"
#include "simd/constant.h"

namespace abreast {

class RayScene;

// A span. Its members are always inlined, so kernels leave no copy of them for the linker to pick.
template <class T>
struct Table {
  [[gnu::always_inline]] const T* begin() const { return data; }
  [[gnu::always_inline]] const T* end() const { return data + size; }
  [[gnu::always_inline]] const T& operator[](int index) const { return data[index]; }

  const T* data = nullptr;
  int size = 0;
};

enum class LinkKind {
  kShift,     // a slide with no turning joint above it: its frame keeps the world's axes
  kSlide,     // its frame keeps its parent's axes
  kHinge,     // turns about its frame's z axis
  kBall,      // the first of a ball joint's three links; it places all three
  kBallAxis,  // the second or third
};

struct PlanLink {
  LinkKind kind = LinkKind::kHinge;
  int parent = 0;
  int qpos = 0;
  bool rooted = false;     // no turning joint or mocap body above it: placed in double precision
  bool displaced = false;  // not rooted, and its anchor is not its parent's
  bool turned = false;     // `turn` is not the identity
  bool massive = false;    // it carries a body
  bool winds = false;      // a hinge that may go round and round
  bool leaf = true;
  bool forks = false;  // it has several children
  bool last_child = false;
  int chain = 0;
  int root = 0;         // the first link of its tree
  int subtree_end = 0;  // its descendants are the links after it and before this one
  // The run of links that it belongs to. Contacts share a slot only if they join the same two runs.
  int cluster = 0, cluster_end = 0;
  Constant offset[3];  // of the anchor, in the parent's frame
  Constant axis[3];    // of a slide, in the parent's frame
  Constant turn[9];    // the link's axes in the parent's frame, at qpos0
  Constant turn_quat[4];
  Constant reference;         // qpos0
  Constant spring_reference;  // qpos_spring
};

// A run of links without a fork, such as a leg: each but the last has the next as its only child.
struct PlanChain {
  int first, last;
  int parent = -1, last_child = -1, previous_sibling = -1;  // chains, or -1 for none
};

// A frame fixed in a link.
struct PlanFrame {
  int link = 0;
  int body = 0;
  Constant position[3];
  Constant rotation[9];
  Constant quat[4];
};

struct PlanBody {
  PlanFrame frame;
  PlanFrame principal;  // only the axes: the centre of mass is a parameter
  int root = 0;
  int subtree_end = 0;  // its descendants are the bodies after it and before this one
  Constant gravcomp;
};

// A soft constraint's law: the impedance curve, and the reference spring and damper.
struct PlanSoftness {
  Constant impedance;   // at no violation
  Constant compliance;  // 1 - impedance, which float32 could not get by subtracting
  Constant rise;        // of the impedance over the width
  Constant inverse_width;
  Constant midpoint;
  Constant low_gain;   // the curve is low_gain x^power below the midpoint,
  Constant high_gain;  // and 1 - high_gain (1 - x)^power above it
  double power = 2;
  Constant stiffness;
  Constant damping;
};

struct PlanRange {
  bool limited = false;
  Constant low, high;
};

// One term of a weighted sum over joints: a tendon's length, or an actuator's.
struct PlanTerm {
  int dof = 0;
  int qpos = 0;
  Constant coefficient;
};

struct PlanSum {
  Table<PlanTerm> terms;
  bool one_branch = true;  // its joints lie on one path from the world
  // If the coefficients change with the pose, the workspace's `measures` has the length here and
  // then a coefficient for each term. All are then multiplied by `gear`.
  int measured = -1;
  Constant gear;
};

// See TendonStretch.
struct PlanStretch {
  int from = 0, to = 0, geom = -1, side = -1;
  GeomType type = GeomType::kSphere;
  Constant share;
};

// How to find a measured sum: along a spatial tendon's path, or at an actuator's site.
struct PlanMeasure {
  PlanSum sum;
  Table<PlanStretch> path;
  int site = -1, reference_site = -1;
  bool turns = false;  // its length includes the turn between the two sites
  Constant gear[6];
};

struct PlanBall {
  int dof = 0;
  int qpos = 0;
  Constant spring_reference[4];
};

struct PlanTendon {
  PlanSum sum;
  Constant stiffness, damping;
  Constant spring_low, spring_high;
  bool cable = false;  // it only pulls, and only while stretched
  PlanRange actuator_force;
};

struct PlanActuator {
  PlanSum sum;
  int tendon = -1;
  bool enabled = true;
  int muscle = -1;  // its place among the muscles' parameters
  Constant period;  // of a servo's length, if that is an angle which comes round again; else 0
  PlanRange ctrl;
};

// The state of an actuator that has dynamics.
struct PlanActivation {
  int actuator = 0;
  Dynamics dynamics = Dynamics::kFilter;
  bool early = false;
  Constant time_constant;
  Constant fall_time, smoothing;  // of a muscle
  Constant step;                  // times the rate, this is the change over a time step
  PlanRange range;
};

// What acts on the actuators' total force at one degree of freedom.
struct PlanJointDrive {
  int dof = 0;
  bool gravcomp = false;
  PlanRange force;
};

enum class Carrier { kJoint, kBall, kTendon };

// In all constraints, `warm_start` is the first of their words in the warm start.
struct PlanLimit {
  Carrier carrier = Carrier::kJoint;
  int index = 0;  // a degree of freedom or a tendon
  int warm_start = 0;
  Constant low, high;  // both already moved inwards by the margin
  PlanSoftness softness;
};

struct PlanFriction {
  Carrier carrier = Carrier::kJoint;
  int index = 0;
  int warm_start = 0;
  Constant tendon_loss;
  PlanSoftness softness;
};

struct PlanEquality {
  EqualityType type = EqualityType::kConnect;
  int index = 0;  // in the model
  int body[2] = {};
  PlanFrame frame[2];
  Constant torquescale;
  PlanSum sum[2];
  Constant polynomial[5];
  PlanSoftness softness;
};

struct PlanGeom {
  GeomType type = GeomType::kSphere;
  int index = 0;  // in the model
  int body = 0;
  PlanFrame frame;       // at the middle of its bounds, which for a mesh is not its origin
  Constant middle[3];    // from its origin, in its own axes
  bool resized = false;  // its size differs between environments
  bool scenery = false;  // it is solid, and in the same place in every environment for ever
  // Of the capsule that holds the geom, in the link's frame. For a plane, it is the normal.
  Constant axis[3];
};

// A node of the tree of boxes around the scenery, which is in depth-first order. A box has room for
// Plan::skin and the pairs' ranges.
struct PlanScenery {
  Constant low[3], high[3];
  int next = 0;      // the first node that is not below this one
  int geom = -1;     // of a leaf
  Table<int> pairs;  // that geom's
};

struct PlanRayTarget {
  int geom = 0;       // in the model
  bool flat = false;  // a plane or a height field
  Constant middle;    // how far that of its bounds is from its origin
};

// What culling reads of a pair, kept apart so that it stays in cache.
struct PlanCull {
  int geom1 = 0, geom2 = 0;
  bool flat = false;     // geom1 is a plane or a height field
  bool always = false;   // a geom is resized, so only the collider can rule the pair out
  Constant reach;        // the greatest height over it; otherwise the greatest squared distance
  Constant loose_reach;  // the same with Plan::skin added
};

struct PlanPair {
  int group = 0;
  int first_key = 0;     // its contacts are known to the warm start by consecutive keys
  int friction[2] = {};  // the two entries of the friction parameters that are mixed
  Constant margin;       // contacts push below this distance,
  Constant range;        // and are seen below this one
  PlanSoftness softness;
  Constant friction_damping;
};

// Contacts of one dimension that move one link only, or that couple any two.
struct PlanGroup {
  int link = -1;  // -1: coupling
  int dimension = 3;
  int capacity = 0;
  int first_slot = 0;
  int warm_start = 0;
  int remembered = 0;  // contacts that the warm start has room for
  int words = 1;       // for each: its key and zone, and for an elliptic cone its residual
};

// A frame that a sensor reads.
struct PlanObject {
  ObjectType type = ObjectType::kNone;
  int index = 0;  // as in the model; for a joint, its first degree of freedom
  int body = 0;
  PlanFrame frame;
  GeomType shape = GeomType::kSphere;  // of a site
  Constant size[3];
};

struct PlanSensor {
  SensorType type = SensorType::kTouch;
  PlanObject object, reference;
  int address = 0;
  int size = 0;
  Constant cutoff;
  unsigned contact_data = 0;
  ContactReduce contact_reduce = ContactReduce::kNone;
  int contact_count = 0;
};

// Where each section of the parameters starts, and their total, counted in numbers.
struct ParameterLayout {
  int links = 0, bodies = 0, drags = 0, actuators = 0, frictions = 0, tendons = 0, equalities = 0;
  int muscles = 0;
  int geoms = 0, link_shifts = 0, body_shifts = 0, tie_shifts = 0;
  int size = 0;
};

struct Plan {
  int nq = 0, nv = 0, nu = 0, na = 0, nmocap = 0, nsensordata = 0;
  int world = 0;          // the world's link, which is also nv
  int origin_link = 0;    // all positions are measured from this link's anchor
  int plane_normal = -1;  // the world axis that all hinges lie along and no slide does, if any
  int max_contacts = 0;   // in one environment
  int contact_keys = 0;   // contacts that the pairs could give, all at once
  int contact_slots = 0;  // the groups' capacities, summed
  int coupling_rows = 0;  // of limits, friction and equalities that span several joints
  int coupling_contact_rows = 0;
  int widest_contact = 0;  // the most degrees of freedom that a slot of contacts can couple
  // An environment with more coupling rows than these, in all or of contacts, is crowded.
  int few_rows = 0, few_contact_rows = 0;
  int friction_rows = 0;  // the most that a contact has
  int noslip_iterations = 0;
  int measure_size = 0;  // numbers that the measured sums take
  int muscles = 0;
  int warm_start_size = 0;     // words of warm start
  int contact_warm_start = 0;  // those of them that the groups have, in one run
  // Every joint has dry friction on its list, since a parameter may give it some. Those that the
  // file gave none come last, in the list and in the warm start, and are passed over until then.
  int frictions_in_use = 0;
  int warm_start_in_use = 0;

  Integrator integrator = Integrator::kEuler;
  Cone cone = Cone::kPyramidal;
  FrictionMix friction_mix = FrictionMix::kMax;
  bool implicit_damping = false;
  bool actuation = true;
  bool fluid = false;
  bool gravcomp = false;
  bool limits_tendon_drives = false;
  bool plain_actuators = true;  // none has dynamics, a muscle's curves or a measured sum
  bool too_stiff = false;       // most pairs' contacts are beyond float32, however shallow
  bool shifted = false;         // body_pos or qpos0 differs between environments
  bool resized = false;         // some geom's size does
  Constant timestep, inverse_impratio, noslip_tolerance;
  Constant skin;  // pairs further apart than this are left alone until the geoms have moved
  Constant wind[3], magnetic[3];

  Table<PlanLink> links;
  Table<int> rooted_links;
  Table<PlanChain> chains;
  Table<PlanBall> balls;
  Table<int> lone_bodies;  // the first link of each free joint that has no joint below it
  Table<PlanBody> bodies;
  Table<PlanFrame> sites;
  Table<PlanFrame> geom_frames;  // of all the model's geoms
  Table<PlanTendon> tendons;
  Table<PlanActuator> actuators;
  Table<PlanActivation> activations;
  Table<PlanMeasure> measures;
  Table<PlanJointDrive> drives;
  Table<PlanLimit> limits;
  Table<PlanFriction> frictions;
  Table<PlanEquality> equalities;
  Table<PlanGeom> geoms;  // only those in some pair
  Table<PlanCull> culls;  // one for each pair
  Table<PlanPair> pairs;
  Table<PlanScenery> scenery;
  Table<int> loose_geoms;  // those that are not scenery,
  Table<int> loose_pairs;  // and the pairs of two such
  Table<PlanGroup> groups;
  Table<PlanSensor> sensors;
  Table<PlanRayTarget> ray_targets;  // only if there is a rangefinder
  const ShapeSet* shapes = nullptr;
  const RayScene* ray_scene = nullptr;
  ParameterLayout parameters;
};

}  // namespace abreast
