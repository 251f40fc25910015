// Drives a model's own actuators, and says what a robot's motors must do to be like them.
#include <algorithm>

#include "tasks/embodiment/embodiment.h"

namespace abreast::tasks {
namespace {

// ctrl = centre + radius action.
struct Span {
  double centre = 0, radius = 1;
};

int scalar_target(const ModelData& model, const Actuator& actuator) {
  const bool scalar = actuator.target_type == ObjectType::kJoint &&
                      model.joints[actuator.target].type >= JointType::kSlide;
  return scalar ? actuator.target : -1;
}

// A servo without a range spans its joint's, and any other such actuator takes the action as it is.
Span span_of(const ModelData& model, const Actuator& actuator) {
  auto [low, high] = actuator.ctrlrange;
  const int joint = scalar_target(model, actuator);
  if (!(low < high) && joint >= 0 && actuator.gain[0] == -actuator.bias[1] &&
      model.joints[joint].range.limited()) {
    std::tie(low, high) = std::minmax({model.joints[joint].range.low * actuator.gear[0],
                                       model.joints[joint].range.high * actuator.gear[0]});
  }
  return low < high ? Span{(low + high) / 2, (high - low) / 2} : Span{};
}

// Whether its effort is that of a MotorCommand: affine in the present ctrl, position and velocity,
// with the same limit either way.
bool is_like_a_motor(const ModelData& model, const Actuator& actuator) {
  const int target = scalar_target(model, actuator);
  if (target < 0) return false;
  const Joint& joint = model.joints[target];
  const auto is_even = [](const Range& range) { return range.low == -range.high; };
  return actuator.dynamics == Dynamics::kNone && !is_muscle(actuator) && actuator.gain[1] == 0 &&
         actuator.gain[2] == 0 && actuator.bias[1] <= 0 && actuator.bias[2] <= 0 &&
         !joint.actuator_gravcomp && is_even(actuator.force_range) &&
         is_even(joint.actuator_force_range);
}

void describe_joint(const ModelData& model, JointControl& control) {
  const Joint& joint = scalar_joint(model, control.name);
  control = {control.name, model.qpos0[joint.qpos_address]};
  control.low = std::max(joint.range.low, -kUnlimited);
  control.high = std::min(joint.range.high, kUnlimited);
  control.speed_limit = std::min(joint.speed_limit, kUnlimited);
  double effort_limit = 0;
  for (const Actuator& actuator : model.actuators) {
    if (scalar_target(model, actuator) != &joint - model.joints.data()) continue;
    const double gear = actuator.gear[0];
    control.stiffness -= gear * gear * actuator.bias[1];
    control.damping -= gear * gear * actuator.bias[2];
    effort_limit += std::abs(gear) * std::max(-actuator.force_range.low, actuator.force_range.high);
  }
  const Range& total = joint.actuator_force_range;
  if (effort_limit > 0)
    control.effort_limit = std::min({effort_limit, std::max(-total.low, total.high), kUnlimited});
}

}  // namespace

control::Drive actuator_drive(const ModelData& model, ControlSettings& settings) {
  std::vector<JointControl>& joints = settings.joints;
  const bool listed = !joints.empty();
  std::vector<Span> spans;
  std::vector<std::size_t> places;  // each actuator's joint
  bool runs_on_a_robot = true;
  for (const Actuator& actuator : model.actuators) {
    spans.push_back(span_of(model, actuator));
    const int joint = scalar_target(model, actuator);
    const std::string name = joint < 0 ? "" : joint_name(model, joint);
    places.push_back(std::ranges::find(joints, name, &JointControl::name) - joints.begin());
    if (places.back() == joints.size() && joint >= 0 && !listed) joints.push_back({name});
    runs_on_a_robot &= is_like_a_motor(model, actuator) && places.back() < joints.size();
  }
  for (JointControl& joint : joints) describe_joint(model, joint);
  settings.mode = ActionMode::kPosition;
  settings.action_clip = 1;

  control::Drive drive{spans.size(), 1, [spans](View& /*view*/, const Values& action) {
                         return tabulate(spans.size(), [&](std::size_t i) {
                           return spans[i].centre + spans[i].radius * action[i];
                         });
                       }};
  if (!runs_on_a_robot) return drive;
  // A stiff joint gets the part of the effort that ctrl gives as a position, and any other as such.
  drive.command = [actuators = model.actuators, joints, places](View& view, const Values& targets) {
    Values position(joints.size()), feedforward(joints.size());
    for (std::size_t i = 0; i < actuators.size(); ++i) {
      const double stiffness = joints[places[i]].stiffness;
      const double share = actuators[i].enabled ? actuators[i].gear[0] : 0;
      const double per = stiffness > 0 ? stiffness : 1;
      Value& sum = (stiffness > 0 ? position : feedforward)[places[i]];
      sum = sum +
            (share * actuators[i].gain[0] / per * targets[i] + share * actuators[i].bias[0] / per);
    }
    view.set("position", position);
    view.set("feedforward", feedforward);
  };
  return drive;
}

}  // namespace abreast::tasks
