#include <stdexcept>

#include "control/drive.h"
#include "control/geometry.h"

namespace abreast {
namespace {

using control::clip, control::select;

// The law is written once, for numbers and for a program's values. `Joint` has a joint's limits.
template <class T, class Joint>
T holding(const Joint& joint, ActionMode mode, T position) {
  return mode == ActionMode::kTorque || joint.wheel ? T(0) : clip(position, joint.low, joint.high);
}

template <class T, class Joint>
T next_position(const Joint& joint, T action, T last) {
  if (joint.wheel) return clip(joint.scale * action, -joint.speed_limit, joint.speed_limit);
  const T target = clip(joint.offset + joint.scale * action, joint.low, joint.high);
  if (joint.speed_limit >= kUnlimited) return target;
  return clip(target, last - joint.most_change, last + joint.most_change);
}

// No effort goes further into the margin, or speeds up a joint that is too fast.
template <class T, class Joint>
T next_effort(const Joint& joint, T action, T position, T velocity) {
  const auto may_fall = position > joint.low && velocity > -joint.speed_limit;
  const auto may_rise = position < joint.high && velocity < joint.speed_limit;
  return clip(joint.scale * action, select(may_fall, -joint.effort_limit, 0.0),
              select(may_rise, joint.effort_limit, 0.0));
}

}  // namespace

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
          joint.speed_limit > 0 && joint.stall_effort > 0 && joint.no_load_speed > 0 &&
          std::isfinite(joint.default_position + joint.scale))) {
      throw std::invalid_argument("joint '" + joint.name +
                                  "' needs finite settings, positive limits and no negative gain");
    }
    if (joint.wheel && joint.stiffness != 0)
      throw std::invalid_argument("the wheel '" + joint.name + "' must have no stiffness");
    joints_.push_back({joint.default_position, joint.scale, low, high,
                       joint.speed_limit * settings.period, joint.stiffness, joint.damping,
                       joint.effort_limit, joint.speed_limit, joint.stall_effort,
                       joint.no_load_speed, joint.wheel});
  }
}

void ActionStage::hold(std::span<const double> joint_positions,
                       std::span<double> commands) const noexcept {
  for (std::size_t i = 0; i < size(); ++i)
    commands[i] = holding(joints_[i], mode_, joint_positions[i]);
}

void ActionStage::apply(std::span<const double> action, const Readings& readings,
                        std::span<double> clipped, std::span<double> commands) const noexcept {
  for (std::size_t i = 0; i < size(); ++i) {
    clipped[i] = clip(action[i], -clip_, clip_);
    commands[i] = mode_ == ActionMode::kPosition
                      ? next_position(joints_[i], clipped[i], commands[i])
                      : next_effort(joints_[i], clipped[i], readings.joint_positions[i],
                                    readings.joint_velocities[i]);
  }
}

void ActionStage::efforts(std::span<const double> commands, const Readings& readings,
                          std::span<double> result) const noexcept {
  for (std::size_t i = 0; i < size(); ++i) {
    const Joint& joint = joints_[i];
    const bool by_effort = mode_ == ActionMode::kTorque;
    const bool needs_velocity = !by_effort || control::effort_lost_to_speed(joint) > 0;
    const double velocity = needs_velocity ? readings.joint_velocities[i] : 0;
    double effort = commands[i];
    if (!by_effort) {
      effort = joint.wheel ? joint.damping * commands[i]
                           : joint.stiffness * (commands[i] - readings.joint_positions[i]);
      effort -= joint.damping * velocity;
    }
    result[i] = control::available_effort(joint, effort, velocity);
  }
}

control::Drive control::joint_drive(const ControlSettings& settings) {
  const ActionStage stage(settings);
  const auto targets = [joints = stage.joints_, mode = settings.mode](View& view,
                                                                      const Values& action) {
    const Values last = view["targets"], positions = view["readings.joint_positions"],
                 velocities = view["readings.joint_velocities"];
    return tabulate(joints.size(), [&](std::size_t i) {
      return mode == ActionMode::kPosition
                 ? next_position(joints[i], action[i], last[i])
                 : next_effort(joints[i], action[i], positions[i], velocities[i]);
    });
  };
  const auto hold = [joints = stage.joints_, mode = settings.mode](const Values& positions) {
    return tabulate(joints.size(),
                    [&](std::size_t i) { return holding(joints[i], mode, positions[i]); });
  };
  const auto command = [joints = stage.joints_, mode = settings.mode](View& view,
                                                                      const Values& given) {
    Values position = given, feedforward(joints.size());
    for (std::size_t i = 0; i < joints.size(); ++i) {
      if (mode == ActionMode::kPosition && !joints[i].wheel) continue;
      position[i] = joints[i].offset;
      feedforward[i] = mode == ActionMode::kTorque ? given[i] : joints[i].damping * given[i];
    }
    view.set("position", position);
    view.set("feedforward", feedforward);
  };
  return {stage.size(), settings.action_clip, targets, hold, command};
}

void control::declare_actions(Variables& variables, std::size_t size) {
  for (const char* name : {"given_action", "action", "previous_action", "targets"})
    variables.declare(name, Variable::kMemory, {size});
}

void control::act(View& view, const Drive& drive) {
  const Values given = view["given_action"];
  const Values action =
      tabulate(drive.size, [&](std::size_t i) { return clip(given[i], -drive.clip, drive.clip); });
  view.set("previous_action", view["action"]);
  view.set("action", action);
  view.set("targets", drive.targets(view, action));
}

}  // namespace abreast
