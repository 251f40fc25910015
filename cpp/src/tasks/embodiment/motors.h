// Brings the drive's targets to the simulator's ctrl, after the actuators' delay, and tells the
// physics of the motors' backlash and of how their efforts fall with speed.
#pragma once

#include "tasks/embodiment/delays.h"

namespace abreast::tasks {

class Motors {
 public:
  Motors(const Embodiment& robot, Variables& variables)
      : robot_(robot),
        delay_(robot, robot.settings.randomisation.actuator_delay, "actuator_delay") {
    control::declare_actions(variables, robot.drive.size);
    const std::size_t ticks = (delay_.most_steps() + robot.frame_skip - 1) / robot.frame_skip;
    variables.declare("older_targets", Variable::kMemory, {ticks * robot.drive.size});
    variables.declare(delay_.variable(), Variable::kMemory, {1});
    if (!are_real()) return;
    variables.declare("backlashes", Variable::kMemory, {robot.joints()});
    variables.declare("voltage", Variable::kMemory, {1});
    variables.declare("probe.motors", Variable::kExternal, {3 * robot.joints()});
  }

  void draw(View& view) const {
    delay_.draw(view);
    if (!are_real()) return;
    const LocomotionSettings::Randomisation& ranges = robot_.settings.randomisation;
    view.set("backlashes", tabulate(robot_.joints(), [&](std::size_t) {
               return tasks::draw(view, ranges.backlash);
             }));
    view.set("voltage", {tasks::draw(view, ranges.voltage)});
  }

  // At an episode's start: from the true positions, for the first measurement.
  void hold(View& view) const {
    if (robot_.drive.hold) view.set("sim.ctrl", robot_.drive.hold(view["truth.joint_positions"]));
  }
  // And then from the readings, as a Controller does.
  void start(View& view) const {
    const Values targets =
        robot_.drive.hold ? robot_.drive.hold(view["readings.joint_positions"]) : view["sim.ctrl"];
    view.set("targets", targets);
    view.set("older_targets", filled_line(targets, view["older_targets"].size()));
  }

  void act(View& view) const {
    Values older = view["targets"];
    append(older, view["older_targets"]);
    control::act(view, robot_.drive);
    const std::size_t size = robot_.drive.size;
    older.resize(older.size() - size);
    view.set("older_targets", older);
    Values line = view["targets"];
    append(line, older);
    view.set("sim.ctrl", frame_of_age(line, size, delay_.ticks(view)));
    if (are_real()) describe_to_probe(view);
    if (older.empty() && !are_real()) return;
    view.set("probe.early_steps", {delay_.steps(view)});
    view.set("probe.early_ctrl",
             frame_of_age(older.empty() ? line : older, size, delay_.ticks(view)));
    view.set("probe.late_ctrl", view["sim.ctrl"]);
  }

 private:
  // Whether they differ from MuJoCo's actuators. Only a drive with a motor for each joint can.
  bool are_real() const {
    const auto stalls = [](const JointControl& joint) { return joint.stall_effort < kUnlimited; };
    return robot_.settings.randomisation.backlash[1] > 0 ||
           std::ranges::any_of(robot_.settings.control.joints, stalls);
  }

  // A lower voltage takes the same share from the stall effort and from the no-load speed.
  void describe_to_probe(View& view) const {
    const Values backlashes = view["backlashes"];
    Values numbers;
    for (std::size_t i = 0; i < robot_.joints(); ++i) {
      const JointControl& joint = robot_.settings.control.joints[i];
      append(numbers,
             {backlashes[i] * 0.5, view["voltage"][0] * std::min(joint.stall_effort, kUnlimited),
              control::effort_lost_to_speed(joint)});
    }
    view.set("probe.motors", numbers);
  }

  const Embodiment& robot_;
  Delay delay_;
};

}  // namespace abreast::tasks
