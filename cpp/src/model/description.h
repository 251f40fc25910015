// A model as a reader leaves it: editable, not yet validated, in SI units and radians. Each part
// extends its compiled form with its place in the file, and refers to other parts by name.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/data.h"
#include "model/mass.h"
#include "model/mesh.h"
#include "model/source.h"

namespace abreast {

struct JointSpec : Joint {
  Source source;
  Dof dof;  // of each of its degrees of freedom
  double reference = 0;
  double spring_reference = 0;
  std::array<double, 2> springdamper{};  // time constant and damping ratio; unused unless positive
  bool align = false;                    // a free joint: move its body's frame to the inertial one
};

struct GeomSpec : Geom {
  Source source;
  std::string asset;  // a mesh or a height field. A primitive with a mesh is fitted to it.
  double fitscale = 1;
  int condim = 3;
  int priority = 0;
  Softness softness;
  double margin = 0;
  double gap = 0;
  std::optional<double> mass;  // else from the density
  double density = 1000;
  bool shell = false;
  Inertial inertial;  // set by shape_geoms
};

struct SiteSpec : Site {
  Source source;
  std::string unsupported;  // if not empty, why nothing may refer to it
};

struct BodySpec {
  Source source;
  std::string name;
  int parent = 0;
  Pose pose;
  Inertial inertial;  // infer_inertias sets those that the file does not give
  bool inertial_given = false;
  double gravcomp = 0;
  bool mocap = false;
  bool may_fuse = true;
  bool may_be_simple = true;
  std::vector<JointSpec> joints;
  std::vector<GeomSpec> geoms;
  std::vector<SiteSpec> sites;
  std::vector<SiteSpec> cameras;
};

// A mesh whose bytes are in memory. Counting its faces is much quicker than reading them.
struct OpenMesh {
  std::size_t least_faces = 0;
  std::function<TriangleMesh()> read;
};

struct MeshSpec {
  Source source;
  std::string name;
  std::function<OpenMesh()> open;  // called only if the physics needs this mesh
  std::string missing;             // if its file is not there: where we looked
  MeshOptions options;
};

struct HeightFieldSpec {
  Source source;
  HeightField field;  // its heights on any scale
};

struct PairSpec : ContactPair {
  Source source;
  std::array<std::string, 2> geoms;
};

struct ExcludeSpec {
  Source source;
  std::array<std::string, 2> bodies;
};

// An element by kind and name; kNone for none.
struct Reference {
  ObjectType type = ObjectType::kNone;
  std::string name;
};

// One element of a spatial tendon's path.
struct WaypointSpec {
  Source source;
  Reference object;  // a site, a geom, or none for a pulley
  Reference side;
  double divisor = 1;
};

struct TendonSpec : Tendon {
  Source source;
  std::vector<std::string> joints;  // one for each term
  std::vector<WaypointSpec> waypoints;
  bool rests_at_qpos_spring = true;
};

struct ActuatorSpec : Actuator {
  Source source;
  std::string target_name;
  Reference reference;  // a site, or none
  bool in_parent_frame = false;
  double inheritrange = 0;
  double dampratio = 0;
  double damping = 0;
  double armature = 0;
};

struct EqualitySpec : Equality {
  Source source;
  std::array<Reference, 2> objects;
  // Between bodies, one frame is given and the other is where that lies at qpos0. A connect gives
  // frame1, a weld frame2, and a weld with this flag both.
  bool both_frames_given = false;
};

struct SensorSpec : Sensor {
  Source source;
  std::array<Reference, 2> objects;  // the object and the reference
};

struct KeyframeSpec : Keyframe {  // its vectors may be short
  Source source;
};

enum class InertiaFromGeoms { kNever, kAlways, kIfMissing };
enum class SoftnessMix { kAverage, kSeries };

struct CompilerSettings {
  InertiaFromGeoms inertia_from_geoms = InertiaFromGeoms::kIfMissing;
  std::array<double, 2> inertia_groups{0, 5};
  double least_mass = 0;
  double least_inertia = 0;
  bool balance_inertia = false;
  double total_mass = -1;  // unused unless positive
  bool fit_bounding_box = false;
  bool discard_visual = false;
  bool fuse_static = false;
  bool midphase = true;  // it decides only the order of contacts
  SoftnessMix softness_mix = SoftnessMix::kAverage;
};

struct Description {
  Source source;
  std::string name;
  Options options;
  CompilerSettings settings;
  std::vector<BodySpec> bodies;  // the world first, then depth first
  std::vector<MeshSpec> meshes;
  std::vector<HeightFieldSpec> height_fields;
  std::vector<PairSpec> pairs;
  std::vector<ExcludeSpec> excludes;
  std::vector<TendonSpec> tendons;
  std::vector<ActuatorSpec> actuators;
  std::vector<EqualitySpec> equalities;
  std::vector<SensorSpec> sensors;
  std::vector<KeyframeSpec> keyframes;
  std::vector<std::string> notes;
};

// Validates a description and works out all that it leaves implicit. Throws ModelError.
ModelData compile(Description description);

}  // namespace abreast
