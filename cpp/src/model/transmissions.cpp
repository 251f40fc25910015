// Tendons and actuators: what acts on joints.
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
  actuator.ctrlrange = {middle - reach, middle + reach};
}

}  // namespace

void add_tendons(const Description& description, const Catalogue& catalogue, ModelData& model) {
  for (const TendonSpec& spec : description.tendons) {
    Tendon& tendon = model.tendons.emplace_back(spec);
    if (tendon.terms.empty()) spec.source.fail("a fixed tendon needs at least one <joint>");
    std::set<int> joints;
    double rest_length = 0;
    for (std::size_t i = 0; i < tendon.terms.size(); ++i) {
      TendonTerm& term = tendon.terms[i];
      term.joint = catalogue.find({ObjectType::kJoint, spec.joints[i]}, spec.source);
      const Joint& joint = model.joints[term.joint];
      if (!is_scalar(joint.type) || !joints.insert(term.joint).second) {
        spec.source.fail(quote(joint.name) + " must be a hinge or a slide, and be listed once");
      }
      rest_length += term.coefficient * model.qpos_spring[joint.qpos_address];
    }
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
    if (spec.target_type == ObjectType::kJoint) {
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
