// The stages of compile(), in the order in which they run.
#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/description.h"
#include "model/names.h"

namespace abreast {

// The elements that pairs, excludes, equalities, tendons and sensors name. They may not be
// optimised away.
class Mentions {
 public:
  explicit Mentions(const Description& description);
  bool has(ObjectType type, const std::string& name) const { return all_.contains({type, name}); }

 private:
  std::set<std::pair<ObjectType, std::string>> all_;
};

// These edit the description. shape_geoms also puts the meshes and height fields in the model.
void shape_geoms(Description& description, const Mentions& mentions, ModelData& model);
void infer_inertias(Description& description);
void discard_visual_geoms(Description& description, const Mentions& mentions);
void fuse_static_bodies(Description& description, const Mentions& mentions);
void align_free_bodies(Description& description);

// Whether the geom's mass counts towards its body's.
bool gives_inertia(const GeomSpec& geom, const BodySpec& body, const CompilerSettings& settings);

// A finished description's elements, by their index in the model and by name.
class Catalogue {
 public:
  explicit Catalogue(const Description& description);
  int find(const Reference& reference, const Source& user) const;  // -1 for kNone

  std::vector<const JointSpec*> joints;
  std::vector<const GeomSpec*> geoms;
  std::vector<const SiteSpec*> sites;
  std::vector<const SiteSpec*> cameras;

 private:
  std::map<ObjectType, Names> names_;
};

// These fill the model.
void add_tree(const Description& description, ModelData& model);
void add_pairs(const Description& description, const Catalogue& catalogue, ModelData& model);
void add_tendons(const Description& description, const Catalogue& catalogue, ModelData& model);
void add_actuators(const Description& description, const Catalogue& catalogue, ModelData& model);
void add_equalities(const Description& description, const Catalogue& catalogue, ModelData& model);
void add_sensors(const Description& description, const Catalogue& catalogue, ModelData& model);
void add_keyframes(const Description& description, ModelData& model);

inline int dof_count(JointType type) {
  return type == JointType::kFree ? 6 : type == JointType::kBall ? 3 : 1;
}
inline bool is_scalar(JointType type) { return dof_count(type) == 1; }

}  // namespace abreast
