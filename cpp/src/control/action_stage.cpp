#include <stdexcept>

#include "abreast/control.h"
#include "control/geometry.h"

namespace abreast {

using control::clip;

ActionStage::ActionStage(const ControlSettings& settings)
    : mode_(settings.mode), clip_(settings.action_clip) {
  if (!(settings.period > 0 && clip_ > 0 && settings.limit_margin >= 0)) {
    throw std::invalid_argument(
        "the control period and the action clip must be positive, and the limit margin not "
        "negative");
  }
  for (const JointControl& joint : settings.joints) {
    const double low = joint.low + settings.limit_margin;
    const double high = joint.high - settings.limit_margin;
    if (!(low <= high)) {
      throw std::invalid_argument("the limit margin leaves joint '" + joint.name + "' no range");
    }
    if (!(joint.stiffness >= 0 && joint.damping >= 0 && joint.effort_limit > 0 &&
          joint.speed_limit > 0 && std::isfinite(joint.default_position + joint.scale))) {
      throw std::invalid_argument("joint '" + joint.name +
                                  "' needs finite settings, positive limits and no negative gain");
    }
    joints_.push_back({joint.default_position, joint.scale, low, high,
                       joint.speed_limit * settings.period, joint.stiffness, joint.damping,
                       joint.effort_limit, joint.speed_limit});
  }
}

void ActionStage::hold(std::span<const double> joint_positions,
                       std::span<double> commands) const noexcept {
  for (std::size_t i = 0; i < size(); ++i) {
    commands[i] = mode_ == ActionMode::kTorque
                      ? 0
                      : clip(joint_positions[i], joints_[i].low, joints_[i].high);
  }
}

void ActionStage::apply(std::span<const double> action, const Readings& readings,
                        std::span<double> clipped, std::span<double> commands) const noexcept {
  const double most = clip_;
  for (std::size_t i = 0; i < size(); ++i) clipped[i] = clip(action[i], -most, most);
  if (mode_ == ActionMode::kPosition) {
    for (std::size_t i = 0; i < size(); ++i) {
      const Joint& joint = joints_[i];
      const double target = clip(joint.offset + joint.scale * clipped[i], joint.low, joint.high);
      commands[i] = clip(target, commands[i] - joint.most_change, commands[i] + joint.most_change);
    }
    return;
  }
  // No effort goes further into the margin, or speeds up a joint that is too fast.
  for (std::size_t i = 0; i < size(); ++i) {
    const Joint& joint = joints_[i];
    const double position = readings.joint_positions[i];
    const double velocity = readings.joint_velocities[i];
    const bool may_fall = position > joint.low && velocity > -joint.speed_limit;
    const bool may_rise = position < joint.high && velocity < joint.speed_limit;
    commands[i] = clip(joint.scale * clipped[i], may_fall ? -joint.effort_limit : 0,
                       may_rise ? joint.effort_limit : 0);
  }
}

void ActionStage::efforts(std::span<const double> commands, const Readings& readings,
                          std::span<double> result) const noexcept {
  for (std::size_t i = 0; i < size(); ++i) {
    const Joint& joint = joints_[i];
    const double effort = mode_ == ActionMode::kTorque
                              ? commands[i]
                              : joint.stiffness * (commands[i] - readings.joint_positions[i]) -
                                    joint.damping * readings.joint_velocities[i];
    result[i] = clip(effort, -joint.effort_limit, joint.effort_limit);
  }
}

}  // namespace abreast
