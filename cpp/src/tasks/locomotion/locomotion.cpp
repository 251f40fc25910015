// The locomotion task, as stages of a task of terms: its commands, pushes, ends and rewards.
#include <numbers>

#include "control/geometry.h"
#include "model/source.h"
#include "tasks/embodiment/sensors.h"
#include "tasks/locomotion/callbacks.h"
#include "tasks/locomotion/curriculum.h"
#include "tasks/locomotion/randomisation.h"
#include "tasks/locomotion/scene.h"
#include "tasks/locomotion/start.h"

namespace abreast {
namespace tasks {
namespace {

using math::select;
using Range = LocomotionSettings::Range;

void check_range(const Range& range, double least, const char* name) {
  require(least <= range[0] && range[0] <= range[1] && range[1] < kUnlimited,
          std::string("the range of ") + name + " must have its lower end first, and at least " +
              std::to_string(least));
}

void check(const LocomotionSettings& settings, const LocomotionTerms& terms) {
  require(!settings.control.joints.empty(), "there are no joints to control");
  require(!settings.control.feet.empty(), "there are no feet");
  require(settings.robot.height > 0, "the robot's standing height must be positive");
  require(settings.rewards.tracking_width > 0, "the tracking width must be positive");
  const LocomotionSettings::Randomisation& ranges = settings.randomisation;
  check_range(ranges.mass, 0.01, "mass");
  check_range(ranges.inertia, 0.01, "inertia");
  check_range(ranges.armature, 0.01, "armature");
  check_range(ranges.payload, -1, "payload");
  check_range(ranges.friction, 0, "friction");
  check_range(ranges.damping, 0, "damping");
  check_range(ranges.joint_friction, 0, "joint friction");
  check_range(ranges.added_damping, 0, "added damping");
  check_range(ranges.added_friction, 0, "added friction");
  check_range(ranges.backlash, 0, "backlash");
  check_range(ranges.voltage, 0.01, "voltage");
  const std::vector<BuiltinTerm> known = builtin_terms();
  for (const auto& entry : settings.rewards.weights) {
    require(
        std::ranges::any_of(
            known, [&](const auto& term) { return term.is_reward && term.name == entry.first; }),
        "there is no reward term " + quote(entry.first));
  }
  require(!terms.recorded.reset.function && !terms.recorded.update.function,
          "the locomotion task has a reset and an update of its own");
}

void check(const Embodiment& robot) {
  const Anatomy& anatomy = robot.anatomy;
  require(
      anatomy.base_qpos >= 0,
      "the robot's base " + quote(robot.model().bodies[anatomy.root].name) + " needs a free joint");
  require(is_fixed_to(robot.model(), anatomy.imu_body, anatomy.root),
          "the IMU " + quote(robot.settings.robot.imu) +
              " must be a site or a body that is fixed to the base");
  require(robot.model().options.flags.contact && robot.model().options.flags.constraint,
          "the model has contacts switched off");
  robot.ground();
}

// Counts a timer down. Half a tick's slack keeps rounding from adding a whole one.
Value runs_out(View& view, const std::string& timer, double period) {
  view.set(timer, {view[timer][0] - period});
  return view[timer][0] < period / 2;
}

void draw_command(View& view, const LocomotionSettings::Commands& ranges) {
  const Values drawn{draw(view, ranges.forward), draw(view, ranges.sideways),
                     draw(view, ranges.turning)};
  const Value stands = view.uniform() < ranges.standing;
  view.set("state.command",
           tabulate(3, [&](std::size_t i) { return select(stands, 0, drawn[i]); }));
  view.set("command_time_left", {draw(view, ranges.interval)});
}

void push(View& view, const Embodiment& robot) {
  const LocomotionSettings::Randomisation& ranges = robot.settings.randomisation;
  if (ranges.push_velocity == 0) return;
  view.when(runs_out(view, "push_time_left", robot.settings.control.period), [&] {
    Values qvel = view["sim.qvel"];
    for (Value& speed : std::span(qvel).subspan(robot.anatomy.base_dof, 2))
      speed = speed + view.uniform(-ranges.push_velocity, ranges.push_velocity);
    view.set("sim.qvel", qvel);
    view.set("push_time_left", {draw(view, ranges.push_interval)});
  });
}

Value has_failed(View& view, const LocomotionSettings& settings) {
  const LocomotionSettings::Terminations& limits = settings.terminations;
  Value failed = view["truth.base_height"][0] < limits.height;
  if (!limits.contacts.empty()) failed = failed || view["measured.fragile_contacts"][0] > 0;
  if (limits.tilt < std::numbers::pi)
    failed = failed || view["truth.base_gravity"][2] > -std::cos(limits.tilt);
  const Values positions = view["truth.joint_positions"],
               velocities = view["truth.joint_velocities"];
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const JointControl& joint = settings.control.joints[i];
    if (limits.joint_overshoot < kUnlimited)
      failed = failed || math::maximum(joint.low - positions[i], positions[i] - joint.high) >
                             limits.joint_overshoot;
    if (limits.joint_speed < kUnlimited)
      failed = failed || math::abs(velocities[i]) > limits.joint_speed * joint.speed_limit;
  }
  return failed && view["time"][0] > limits.grace + settings.control.period / 1000;
}

Value nears_the_edge(View& view, const Embodiment& robot) {
  const auto outside = [&robot](double x, double y, double /*unused*/) {
    return robot.ground().extends_to(x, y, 2 * robot.settings.robot.height) ? 0.0 : 1.0;
  };
  const Values base = slice(view["sim.qpos"], robot.anatomy.base_qpos, 2);
  return Graph::call(std::make_shared<const Program::Function::element_type>(outside), base[0],
                     base[1]);
}

void score(RoutineBuilder& routine, Scores& scores, const Embodiment& robot,
           const LocomotionTerms& own) {
  const LocomotionSettings& settings = robot.settings;
  const Values called = call_scoring_terms(routine, robot, own);
  View& view = routine.view();
  Scores::terminate(view, has_failed(view, settings) || called[0]);
  const Values command = view["state.command"], velocity = view["truth.base_velocity"];
  scores.put_info(
      view, "velocity_error",
      {control::length<Value>({command[0] - velocity[0], command[1] - velocity[1], 0})});
  Value total = 0;
  for (const BuiltinTerm& term : builtin_terms()) {
    const auto weight = settings.rewards.weights.find(term.name);
    if (!term.is_reward || weight == settings.rewards.weights.end() || weight->second == 0)
      continue;
    total = total + scores.put_reward_part(view, term.name,
                                           weight->second * view["reward." + term.name][0]);
  }
  for (std::size_t i = 0; i < own.rewards.size(); ++i)
    total = total + scores.put_reward_part(view, own.rewards[i].name, called[1 + i]);
  Scores::add_reward(view, math::maximum(total, settings.rewards.floor));
}

// Snapshots and functional states hold the memory as it lies, so this order can never change.
void order_memory(TaskStages& stages, const Embodiment& robot) {
  std::vector<std::string>& order = stages.memory_order;
  order = {"action",         "previous_action",   "targets",         "older_targets",
           "state.command",  "command_time_left", "push_time_left",  "ticks",
           "actuator_delay", "sensor_delay",      "truth.air_times", "climbs",
           "biases",         "sensor_line"};
  const auto frame = Sensors::frame_layout(robot);
  for (const auto& [name, size] : frame) order.push_back(name);
  const auto add_group = [&](const std::string& group, const auto& built_in, const auto& own) {
    order.insert(order.end(), {group + ".phase", group + ".filter"});
    for (const TermSettings& term : built_in) order.push_back(group + ".history." + term.name);
    for (const Term& term : own) order.push_back(group + ".history." + term.name);
  };
  add_group("actor", robot.settings.control.terms, stages.observations);
  add_group("critic", robot.settings.critic_terms, stages.critic_observations);
  stages.states = {{"command", "state.command", 1, true},
                   {"command_time_left", "command_time_left", 1, true},
                   {"last_action", "action", 1, false},
                   {"actuator_delay_steps", "actuator_delay", 1, false},
                   {"sensor_delay_steps", "sensor_delay", 1, false},
                   {"readings", frame.front().first, frame.size(), false}};
}

// The robot outlives the stages, since every recipe keeps it.
TaskStages locomotion_stages(const Embodiment& robot,
                             const std::shared_ptr<const LocomotionTerms>& own,
                             bool fixed_horizon) {
  const LocomotionSettings& settings = robot.settings;
  TaskStages stages{.name = "Locomotion-v0", .state = {{"command", 3}}, .is_locomotion = true};
  stages.declare = [&](Variables& variables) {
    for (const char* timer : {"command_time_left", "push_time_left"})
      variables.declare(timer, Variable::kMemory, {1});
    for (const auto& [name, size] : Sensors::frame_layout(robot))
      variables.stored.at(name).kind = Variable::kMemory;
    for (const char* name : {"truth.air_times", "climbs"})
      variables.stored.at(name).kind = Variable::kMemory;
  };
  stages.draw_parameters = [&](View& view) { draw_parameters(view, robot); };
  const std::optional<Curriculum> curriculum = Curriculum::of(settings);
  if (curriculum) stages.before_reset = Curriculum::restart_if_seeded;
  stages.reset = [&, curriculum](RoutineBuilder& routine) {
    draw_start(routine, robot, curriculum ? curriculum->choose_tile(routine.view()) : Values());
    View& view = routine.view();
    draw_command(view, settings.commands);
    view.set("push_time_left", {draw(view, settings.randomisation.push_interval)});
  };
  stages.before_physics = [&](View& view) { push(view, robot); };
  stages.after_physics = [&, own, fixed_horizon, curriculum](RoutineBuilder& routine,
                                                             Scores& scores) {
    score(routine, scores, robot, *own);
    View& view = routine.view();
    Value leaves = 0;
    if (curriculum) {
      leaves = curriculum->follow(view, robot);
      scores.put_info(view, "terrain_level", {Curriculum::level(view)});
    } else if (!robot.ground().is_endless()) {
      leaves = nears_the_edge(view, robot);
    }
    if (!fixed_horizon && !leaves.is_constant()) view.set("truncated", {leaves});
    view.when(runs_out(view, "command_time_left", settings.control.period),
              [&] { draw_command(view, settings.commands); });
  };
  add_observation_callbacks(stages, *own);
  order_memory(stages, robot);
  return stages;
}

}  // namespace
}  // namespace tasks

Environment make_locomotion(const Model& robot, const LocomotionSettings& settings,
                            const EnvironmentOptions& options, LocomotionTerms terms) {
  tasks::check(settings, terms);
  LocomotionSettings complete = settings;
  complete.control.scan_size = static_cast<int>(settings.scan_points.size());
  LocomotionSettings::Rewards& rewards = complete.rewards;
  rewards.settings.insert({{"tracking_width", rewards.tracking_width},
                           {"air_time_target", rewards.air_time},
                           {"soft_limit", rewards.soft_limit}});
  const auto embodiment = std::make_shared<const tasks::Embodiment>(
      tasks::make_scene(robot, settings), std::move(complete),
      control::joint_drive(settings.control));
  tasks::check(*embodiment);
  const auto own = std::make_shared<const LocomotionTerms>(std::move(terms));
  return tasks::make_environment(embodiment,
                                 tasks::locomotion_stages(*embodiment, own, options.fixed_horizon),
                                 own->recorded, options);
}

}  // namespace abreast
