// Brings the drive's targets to the simulator's ctrl, after the actuators' delay.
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
  }

  void draw(View& view) const { delay_.draw(view); }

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
    if (older.empty()) return;
    view.set("probe.early_steps", {delay_.steps(view)});
    view.set("probe.early_ctrl", frame_of_age(older, size, delay_.ticks(view)));
    view.set("probe.late_ctrl", view["sim.ctrl"]);
  }

 private:
  const Embodiment& robot_;
  Delay delay_;
};

}  // namespace abreast::tasks
