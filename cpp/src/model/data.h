// A compiled model: what a file means, with no trace of how it said it. Elements have MuJoCo's
// order, frames and units (SI, radians); an index of -1 means none.
#pragma once

#include <array>
#include <limits>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string>
#include <vector>

#include "model/kinds.h"
#include "model/shapes.h"

namespace abreast {

struct Pose {
  Vector3 position{};
  Quaternion rotation{1, 0, 0, 0};
};

// Infinite where the quantity is not limited.
struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool limited() const { return low > -std::numeric_limits<double>::infinity(); }
};

// The parameters of a soft constraint.
struct Softness {
  std::array<double, 2> solref{0.02, 1};
  std::array<double, 5> solimp{0.9, 0.95, 0.001, 0.5, 2};
};

// MJCF's <flag> switches. True means that the part of the physics is on.
struct Flags {
  bool constraint = true;
  bool equality = true;
  bool frictionloss = true;
  bool limit = true;
  bool contact = true;
  bool spring = true;
  bool damper = true;
  bool gravity = true;
  bool clampctrl = true;
  bool filterparent = true;
  bool actuation = true;
  bool refsafe = true;
  bool sensor = true;
  bool eulerdamp = true;
  bool multiccd = true;
};

struct Options {
  double timestep = 0.002;
  Vector3 gravity{0, 0, -9.81};
  Vector3 wind{};
  Vector3 magnetic{0, -0.5, 0};
  double density = 0;
  double viscosity = 0;
  double impratio = 1;
  int noslip_iterations = 0;
  double noslip_tolerance = 1e-6;
  Integrator integrator = Integrator::kEuler;
  Cone cone = Cone::kPyramidal;
  FrictionMix friction_mix = FrictionMix::kMax;
  Flags flags;
};

// Body 0 is the world. Bodies are in depth-first order.
struct Body {
  std::string name;
  int parent = 0;
  int root = 0;  // the ancestor that is a child of the world
  int weld = 0;  // the nearest ancestor, or itself, that has a joint or is mocap; else 0
  int mocap = -1;
  int first_joint = 0;
  int joint_count = 0;
  Pose pose;      // in the parent's frame, at qpos0
  Pose inertial;  // centre of mass and principal axes, in the body's frame
  double mass = 0;
  Vector3 inertia{};  // principal moments
  double gravcomp = 0;
  bool may_be_simple = true;           // MJCF's `simple`, which bears on invweight0
  std::array<double, 2> invweight0{};  // derived: mean inverse inertia at qpos0, linear and angular
};

struct Joint {
  std::string name;
  JointType type = JointType::kHinge;
  int body = 0;
  int qpos_address = 0;
  int dof_address = 0;
  Vector3 anchor{};       // in the body's frame
  Vector3 axis{0, 0, 1};  // unit, in the body's frame
  double stiffness = 0;
  Range range;
  double margin = 0;
  Softness limit_softness;
  Range actuator_force_range;
  bool actuator_gravcomp = false;
  // As a URDF file states it. It is for controllers: the physics does not enforce it.
  double speed_limit = std::numeric_limits<double>::infinity();
};

struct Dof {
  int joint = 0;
  int parent = -1;      // the dof before this one on the way from the world
  double armature = 0;  // both include what actuators add
  double damping = 0;
  double frictionloss = 0;
  Softness friction_softness;
  double invweight0 = 0;  // derived: diagonal of the inverse mass matrix at qpos0
};

struct Geom {
  std::string name;
  GeomType type = GeomType::kSphere;
  int body = 0;
  int shape = -1;  // index into meshes or height_fields; -1 for a mesh that is only drawn
  Pose pose;       // in the body's frame
  Vector3 size{};  // of a mesh: half-widths of a box about the geom's origin that holds it
  double bounding_radius = 0;          // 0 for a plane
  Vector3 friction{1, 0.005, 0.0001};  // sliding, spinning, rolling
  unsigned contype = 1;
  unsigned conaffinity = 1;
  int group = 0;
  bool visible = true;  // rays pass through a geom whose alpha is zero
  int surface = -1;     // of a mesh that was read
  MeshBounds bounds;    // likewise
};

// How many numbers of `size` define a shape. It is 0 for planes, height fields and meshes.
int size_count(GeomType type);
double bounding_radius(GeomType type, const Vector3& size);

// A site or a camera: a frame that sensors and equalities refer to.
struct Site {
  std::string name;
  GeomType type = GeomType::kSphere;
  int body = 0;
  Pose pose;  // in the body's frame
  Vector3 size{};
};

constexpr double kLeastFriction =
    1e-5;  // a contact's coefficients are raised to this, as in MuJoCo

// Two geoms that may touch. Contact forces act from geom1 on geom2.
struct ContactPair {
  int geom1 = 0;  // its type is not after geom2's
  int geom2 = 0;
  int explicit_index = -1;  // which <pair> this is, in MuJoCo's order
  int friction_geom = -1;   // the geom whose priority gives the friction; -1: mixed, or explicit
  int condim = 3;
  std::array<double, 5> friction{};  // two sliding, spinning, two rolling
  Softness softness;
  std::array<double, 2> solref_friction{};  // of an elliptic cone's friction; zeros: softness's
  double margin = 0;
  double gap = 0;
};

struct TendonTerm {
  int joint = 0;  // a hinge or a slide
  double coefficient = 0;
};

// A tendon's way from one site to the next.
struct TendonStretch {
  int from = 0;
  int to = 0;
  int geom = -1;     // a sphere or a cylinder that it wraps around
  int side = -1;     // a site on the side of the geom where it passes
  double share = 1;  // of its length that counts: one over its pulley's divisor
};

// A fixed tendon's length is a weighted sum of joint positions. A spatial one has a path instead.
struct Tendon {
  std::string name;
  std::vector<TendonTerm> terms;
  std::vector<TendonStretch> path;
  double stiffness = 0;
  std::array<double, 2> spring_length{};  // no spring force between these
  double damping = 0;
  double frictionloss = 0;
  Softness friction_softness;
  Range range;
  double margin = 0;
  Softness limit_softness;
  Range actuator_force_range;
  double invweight0 = 0;  // derived
  double length0 = 0;     // derived: at qpos0
};

// As in MuJoCo: range (two numbers), force, scale, lmin, lmax, vmax, fpmax and fvmax.
using MuscleNumbers = std::array<double, 9>;

// force = (gain . x) input + bias . x, with x = (1, length, velocity). The input is the activation
// if there is one, and else the control. On a ball or free joint the terms in length are zero.
struct Actuator {
  std::string name;
  ObjectType target_type = ObjectType::kJoint;  // or kTendon, or kSite
  int target = 0;
  int reference_site = -1;
  std::array<double, 6> gear{1, 0, 0, 0, 0, 0};
  Vector3 gain{1, 0, 0};
  Vector3 bias{};
  // A muscle's curves stand in for the two above, which are then zero.
  std::optional<MuscleNumbers> muscle_gain;
  std::optional<MuscleNumbers> muscle_bias;
  std::array<double, 2> length_range{};
  double acc0 = 0;  // derived, for a muscle: the norm of qacc under a unit force, at qpos0
  Dynamics dynamics = Dynamics::kNone;
  Vector3 time_constants{1, 0, 0};  // MuJoCo's dynprm
  int act_address = -1;
  Range act_range;
  bool acts_early = false;            // its force follows the next activation
  std::array<double, 2> ctrlrange{};  // kept when not limited: Gymnasium's action space uses it
  bool ctrl_limited = false;
  Range force_range;
  bool enabled = true;  // false if <option actuatorgroupdisable> names its group
};

inline bool is_muscle(const Actuator& actuator) {
  return actuator.muscle_gain || actuator.muscle_bias;
}

// Whether the gear of an actuator on a site has a torque alone.
inline bool turns_only(const Actuator& actuator) {
  return actuator.gear[0] == 0 && actuator.gear[1] == 0 && actuator.gear[2] == 0;
}

struct Equality {
  std::string name;
  EqualityType type = EqualityType::kConnect;
  bool active = true;
  int object1 = 0;  // bodies (sites are resolved to theirs), joints or tendons
  int object2 = -1;
  // Connect and weld: the frame on each body. The constraint brings their origins together, and a
  // weld also their axes.
  Pose frame1;
  Pose frame2;
  bool closed_at_qpos0 = false;  // a connect's frame2, or a weld's frame1, was found so
  double torquescale = 1;
  std::array<double, 5> polynomial{0, 1, 0, 0, 0};  // joint and tendon
  Softness softness;
};

struct Sensor {
  std::string name;
  SensorType type = SensorType::kTouch;
  // A contact sensor's two sides are the object and the reference: kGeom, kBody, kXBody for a
  // body's whole subtree, or (the object only) kSite.
  ObjectType object_type = ObjectType::kNone;
  int object = -1;
  ObjectType reference_type = ObjectType::kNone;
  int reference = -1;
  int address = 0;  // in sensordata
  int size = 0;
  double cutoff = 0;
  unsigned contact_data = 0;  // ContactData bits
  ContactReduce contact_reduce = ContactReduce::kNone;
  int contact_count = 0;
};

// Every vector has its full size.
struct Keyframe {
  std::string name;
  double time = 0;
  std::vector<double> qpos;
  std::vector<double> qvel;
  std::vector<double> act;
  std::vector<double> ctrl;
  std::vector<double> mocap_pos;
  std::vector<double> mocap_quat;
};

struct ModelFiles;

struct ModelData {
  std::string name;
  Options options;
  int nq = 0;
  int na = 0;
  int nmocap = 0;
  int nsensordata = 0;
  std::vector<double> qpos0;
  std::vector<double> qpos_spring;
  std::vector<Body> bodies;
  std::vector<Joint> joints;
  std::vector<Dof> dofs;
  std::vector<Geom> geoms;
  std::vector<Site> sites;
  std::vector<Site> cameras;
  std::vector<std::shared_ptr<const ConvexMesh>> meshes;
  std::shared_ptr<const std::vector<MeshSurface>> surfaces;
  std::vector<std::shared_ptr<const HeightField>> height_fields;
  // Explicit pairs and all that pass MuJoCo's filters, in the order in which it lists contacts.
  std::vector<ContactPair> pairs;
  std::vector<Tendon> tendons;
  std::vector<Actuator> actuators;
  std::vector<Equality> equalities;
  std::vector<Sensor> sensors;
  std::vector<Keyframe> keyframes;
  std::vector<std::string> notes;
  std::shared_ptr<const ModelFiles> files;  // what it was read from; only `formats` looks inside
};

// Recomputes the fields marked "derived" from masses, inertias and armatures. Throws ModelError if
// some joint then moves no mass. It takes at most derive_constants_bytes() from `memory`.
void derive_constants(ModelData& model,
                      std::pmr::memory_resource* memory = std::pmr::new_delete_resource());
std::size_t derive_constants_bytes(const ModelData& model);

}  // namespace abreast
