#include "model/stages.h"

namespace abreast {

Mentions::Mentions(const Description& description) {
  const auto add = [&](const Reference& reference) {
    const bool frame = reference.type == ObjectType::kXBody;
    all_.emplace(frame ? ObjectType::kBody : reference.type, reference.name);
  };
  for (const PairSpec& pair : description.pairs) {
    for (const std::string& name : pair.geoms) add({ObjectType::kGeom, name});
  }
  for (const ExcludeSpec& exclude : description.excludes) {
    for (const std::string& name : exclude.bodies) add({ObjectType::kBody, name});
  }
  for (const EqualitySpec& equality : description.equalities) {
    for (const Reference& object : equality.objects) add(object);
  }
  for (const TendonSpec& tendon : description.tendons) {
    for (const WaypointSpec& waypoint : tendon.waypoints) add(waypoint.object);
  }
  for (const SensorSpec& sensor : description.sensors) {
    for (const Reference& object : sensor.objects) add(object);
  }
}

Catalogue::Catalogue(const Description& description) {
  for (const BodySpec& body : description.bodies) {
    for (const JointSpec& joint : body.joints) joints.push_back(&joint);
    for (const GeomSpec& geom : body.geoms) geoms.push_back(&geom);
    for (const SiteSpec& site : body.sites) sites.push_back(&site);
    for (const SiteSpec& camera : body.cameras) cameras.push_back(&camera);
  }
  const auto index = [&](ObjectType type, const char* kind, const auto& specs) {
    Names& names = names_.try_emplace(type, kind).first->second;
    for (const auto* spec : specs) names.add(spec->name, spec->source);
  };
  names_.try_emplace(ObjectType::kBody, "body", description.bodies);
  index(ObjectType::kJoint, "joint", joints);
  index(ObjectType::kGeom, "geom", geoms);
  index(ObjectType::kSite, "site", sites);
  index(ObjectType::kCamera, "camera", cameras);
  names_.try_emplace(ObjectType::kTendon, "tendon", description.tendons);
  names_.try_emplace(ObjectType::kActuator, "actuator", description.actuators);
  // Nothing refers to these, but their names must not repeat either.
  const Names sensors("sensor", description.sensors);
  const Names equalities("equality", description.equalities);
  const Names keyframes("keyframe", description.keyframes);
}

int Catalogue::find(const Reference& reference, const Source& user) const {
  const ObjectType type = reference.type == ObjectType::kXBody ? ObjectType::kBody : reference.type;
  if (type == ObjectType::kNone) return -1;
  const int index = names_.at(type).find(reference.name, user);
  if (type == ObjectType::kSite || type == ObjectType::kCamera) {
    const SiteSpec& frame = *(type == ObjectType::kSite ? sites : cameras)[index];
    if (!frame.unsupported.empty()) user.refuse("referring to " + frame.unsupported);
  }
  return index;
}

}  // namespace abreast
