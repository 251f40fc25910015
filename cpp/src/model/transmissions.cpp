// Tendons and actuators: what acts on joints.
#include "model/moments.h"
#include "model/stages.h"

namespace abreast {
namespace {

void drive_joint(const ActuatorSpec& spec, Actuator& actuator, ModelData& model) {
  const Joint& joint = model.joints[actuator.target];
  if (!is_scalar(joint.type)) {
    if (spec.in_parent_frame) spec.source.refuse("jointinparent on a ball or free joint");
    if (joint.type == JointType::kBall && (spec.gain[1] != 0 || spec.bias[1] != 0)) {
      spec.source.refuse("position feedback on a ball joint");
    }
    if (is_muscle(spec)) spec.source.refuse("a muscle on a ball or free joint");
    actuator.gain[1] = actuator.bias[1] = 0;
  }
  const double reflection = spec.gear[0] * spec.gear[0];
  for (int i = 0; i < dof_count(joint.type); ++i) {
    model.dofs[joint.dof_address + i].armature += spec.armature * reflection;
    model.dofs[joint.dof_address + i].damping += spec.damping * reflection;
  }
}

void inherit_range(const ActuatorSpec& spec, const Range& target, Actuator& actuator) {
  if (!target.limited()) spec.source.fail("inheritrange needs a joint or tendon with a range");
  const double middle = (target.low + target.high) / 2;
  const double reach = (target.high - target.low) / 2 * spec.inheritrange;
  if (spec.dynamics != Dynamics::kIntegrator) {
    actuator.ctrlrange = {middle - reach, middle + reach};
  } else if (spec.act_range.limited()) {
    actuator.act_range = {middle - reach, middle + reach};
  }
}

// Each branch of a path goes from site to site, with at most one geom between two of them.
std::vector<TendonStretch> join_waypoints(const TendonSpec& spec, const Catalogue& catalogue,
                                          const ModelData& model) {
  std::vector<TendonStretch> path;
  TendonStretch next{-1};
  std::size_t branch_start = 0;
  const auto end_branch = [&](const Source& source) {
    if (next.geom >= 0 || path.size() == branch_start)
      source.fail("each branch of a spatial tendon must start with one site and end with another");
    branch_start = path.size();
  };
  for (const WaypointSpec& waypoint : spec.waypoints) {
    const int index = catalogue.find(waypoint.object, waypoint.source);
    if (waypoint.object.type == ObjectType::kNone) {
      if (&waypoint != spec.waypoints.data()) end_branch(waypoint.source);
      next = {.from = -1, .share = 1 / waypoint.divisor};
    } else if (waypoint.object.type == ObjectType::kSite) {
      next.to = index;
      if (next.from >= 0) path.push_back(next);
      next = {.from = index, .share = next.share};
    } else {
      if (next.from < 0) waypoint.source.fail("a site must come before it");
      if (next.geom >= 0) waypoint.source.refuse("wrapping chains; put a site between the geoms");
      const GeomType type = model.geoms[index].type;
      if (type != GeomType::kSphere && type != GeomType::kCylinder)
        waypoint.source.fail("a tendon wraps only around a sphere or a cylinder");
      next.geom = index;
      next.side = catalogue.find(waypoint.side, waypoint.source);
    }
  }
  end_branch(spec.source);
  return path;
}

}  // namespace

void add_tendons(const Description& description, const Catalogue& catalogue, ModelData& model) {
  for (const TendonSpec& spec : description.tendons) {
    Tendon& tendon = model.tendons.emplace_back(spec);
    if (!spec.waypoints.empty()) tendon.path = join_waypoints(spec, catalogue, model);
    if (tendon.terms.empty() && tendon.path.empty())
      spec.source.fail("a tendon needs at least one <joint> if fixed, or two <site>s if spatial");
    std::set<int> joints;
    for (std::size_t i = 0; i < tendon.terms.size(); ++i) {
      TendonTerm& term = tendon.terms[i];
      term.joint = catalogue.find({ObjectType::kJoint, spec.joints[i]}, spec.source);
      const Joint& joint = model.joints[term.joint];
      if (!is_scalar(joint.type) || !joints.insert(term.joint).second) {
        spec.source.fail(quote(joint.name) + " must be a hinge or a slide, and be listed once");
      }
    }
    std::vector<double> moments(model.dofs.size());
    const double rest_length = measure_tendon(model, tendon, model.qpos_spring, moments);
    if (spec.rests_at_qpos_spring) tendon.spring_length = {rest_length, rest_length};
    if (tendon.spring_length[0] > tendon.spring_length[1]) {
      spec.source.fail("the first springlength must not exceed the second");
    }
  }
}

void add_actuators(const Description& description, const Catalogue& catalogue, ModelData& model) {
  for (const ActuatorSpec& spec : description.actuators) {
    Actuator& actuator = model.actuators.emplace_back(spec);
    actuator.target = catalogue.find({spec.target_type, spec.target_name}, spec.source);
    actuator.reference_site = catalogue.find(spec.reference, spec.source);
    if (spec.dynamics != Dynamics::kNone) actuator.act_address = model.na++;
    if (spec.target_type == ObjectType::kSite) {
      if (spec.damping != 0 || spec.armature != 0 || spec.inheritrange > 0)
        spec.source.fail("damping, armature and inheritrange need a joint or a tendon");
    } else if (spec.target_type == ObjectType::kJoint) {
      drive_joint(spec, actuator, model);
      if (spec.inheritrange > 0) inherit_range(spec, model.joints[actuator.target].range, actuator);
    } else {
      Tendon& tendon = model.tendons[actuator.target];
      if (spec.armature != 0) spec.source.refuse("armature on a tendon");
      tendon.damping += spec.damping * spec.gear[0] * spec.gear[0];
      if (spec.inheritrange > 0) inherit_range(spec, tendon.range, actuator);
    }
  }
}

}  // namespace abreast
