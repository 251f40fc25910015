// From an action to the motors' targets, as a stage of a program.
#pragma once

#include "abreast/control.h"
#include "control/geometry.h"
#include "control/variables.h"

namespace abreast::control {

// A target is what the simulator takes as an actuator's ctrl.
struct Drive {
  std::size_t size;  // of an action, and of the targets
  double clip;
  // From the clipped action. view["targets"] still has the last tick's.
  std::function<Values(View&, const Values& action)> targets;
  // Those before the first action, from the joints' positions. Without it, ctrl stays as it is.
  std::function<Values(const Values& positions)> hold{};
  // Sets each joint's "position" and "feedforward", as in MotorCommand. Without it, no robot can
  // run the task.
  std::function<void(View&, const Values& targets)> command{};
};

// By how much a motor's greatest effort falls for each unit of speed.
template <class Joint>
double effort_lost_to_speed(const Joint& joint) {
  const bool falls = joint.stall_effort < kUnlimited && joint.no_load_speed < kUnlimited;
  return falls ? joint.stall_effort / joint.no_load_speed : 0;
}

// What a motor can give of an effort, at this velocity. The physics' probe has the same law.
template <class Joint>
double available_effort(const Joint& joint, double effort, double velocity) {
  const double lost = effort_lost_to_speed(joint) * velocity;
  return clip(effort, clip(-joint.stall_effort - lost, -joint.effort_limit, 0.0),
              clip(joint.stall_effort - lost, 0.0, joint.effort_limit));
}

// ActionStage's law, with a motor for each joint.
Drive joint_drive(const ControlSettings& settings);

void declare_actions(Variables& variables, std::size_t size);
// Takes "given_action" to "action" and "targets".
void act(View& view, const Drive& drive);

}  // namespace abreast::control
