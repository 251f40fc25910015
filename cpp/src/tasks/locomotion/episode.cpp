// One robot's episode: its start, and each tick from action to observation.
#include "control/geometry.h"
#include "tasks/locomotion/locomotion.h"

namespace abreast::locomotion {
namespace {

// Makes room for a newer frame at the front of a line.
void shift(double* line, std::size_t frames, std::size_t size) {
  std::copy_backward(line, line + (frames - 1) * size, line + frames * size);
}

void repeat_first(double* line, std::size_t frames, std::size_t size) {
  for (std::size_t i = 1; i < frames; ++i) std::copy_n(line, size, line + i * size);
}

// Counts a timer down. Half a tick's slack keeps rounding from adding a whole one.
bool runs_out(double& time_left, double period) { return (time_left -= period) < period / 2; }

}  // namespace

// A snapshot may come from a task whose delays were longer, or hold NaN.
Locomotion::Delay Locomotion::delay_at(const double* place, int most) const {
  const int steps = *place > 0 ? static_cast<int>(std::min<double>(*place, most)) : 0;
  if (steps < frame_skip) return {0, steps};
  return {static_cast<std::size_t>(steps / frame_skip), steps % frame_skip};
}

void Locomotion::draw_parameters(Random& random, ModelData& model) const {
  locomotion::draw_parameters(settings_.randomisation, anatomy_, scene_.data(), random, model);
}

void Locomotion::start(Random& random, std::span<double> qpos, std::span<double> qvel) const {
  draw_start(settings_, anatomy_, ground_, random, qpos, qvel);
}

void Locomotion::draw_command(const Robot& robot) const {
  const LocomotionSettings::Commands& ranges = settings_.commands;
  double* command = robot.memory + at_.command;
  command[0] = draw(robot.random, ranges.forward);
  command[1] = draw(robot.random, ranges.sideways);
  command[2] = draw(robot.random, ranges.turning);
  if (robot.random.uniform() < ranges.standing) std::fill_n(command, 3, 0);
  robot.memory[at_.command_time_left] = draw(robot.random, ranges.interval);
}

void Locomotion::enter(const Robot& robot) const {
  const LocomotionSettings::Randomisation& ranges = settings_.randomisation;
  draw_command(robot);
  robot.memory[at_.push_time_left] = draw(robot.random, ranges.push_interval);
  robot.memory[at_.actuator_delay] = steps_in(draw(robot.random, ranges.actuator_delay));
  robot.memory[at_.sensor_delay] = steps_in(draw(robot.random, ranges.sensor_delay));
  sensors_.draw_biases(robot.random, robot.memory + at_.biases);
}

void Locomotion::hold(const Robot& robot) const {
  for (std::size_t i = 0; i < joints_; ++i) robot.action[i] = robot.qpos[anatomy_.joint_qpos[i]];
  action_stage_.hold(robot.action, robot.action);
}

void Locomotion::begin(const Robot& robot) const {
  double* memory = robot.memory;
  for (const std::size_t place : {at_.action, at_.last_action, at_.previous_action})
    std::fill_n(memory + place, joints_, 0);
  memory[at_.ticks] = 0;
  const LocomotionState& state = survey(robot, false);
  const double* frame = state.readings.orientation.data();
  const std::size_t size = sensors_.frame_size();
  for (std::size_t i = 0; i < sensor_ticks_; ++i)
    std::copy_n(frame, size, memory + at_.sensor_line + i * size);
  std::copy_n(frame, size, memory + at_.sensed);
  update_observers(robot, true);

  Readings sensed;
  sensors_.attach(memory + at_.sensed, sensed);
  action_stage_.hold(sensed.joint_positions, {memory + at_.motor_line, joints_});
  repeat_first(memory + at_.motor_line, motor_ticks_, joints_);
}

void Locomotion::push(const Robot& robot) const {
  const LocomotionSettings::Randomisation& ranges = settings_.randomisation;
  double& time_left = robot.memory[at_.push_time_left];
  if (ranges.push_velocity == 0 || !runs_out(time_left, settings_.control.period)) return;
  for (int axis = 0; axis < 2; ++axis) {
    robot.qvel[anatomy_.base_dof + axis] +=
        robot.random.uniform(-ranges.push_velocity, ranges.push_velocity);
  }
  time_left = draw(robot.random, ranges.push_interval);
}

void Locomotion::prepare(const Robot& robot) const {
  double* memory = robot.memory;
  double* line = memory + at_.motor_line;
  Readings sensed;
  sensors_.attach(memory + at_.sensed, sensed);
  std::copy_n(memory + at_.last_action, joints_, memory + at_.previous_action);
  shift(line, motor_ticks_, joints_);
  action_stage_.apply({memory + at_.action, joints_}, sensed, {memory + at_.last_action, joints_},
                      {line, joints_});

  Probe& probe = *robot.scratch->probe;
  const Delay acting = delay_at(memory + at_.actuator_delay, most_actuator_delay_);
  std::copy_n(line + acting.ticks * joints_, joints_, robot.action.begin());
  probe.early_ctrl[robot.lane] = line + (acting.ticks + 1) * joints_;
  probe.early_steps[robot.lane] = acting.steps;
  const Delay sensing = delay_at(memory + at_.sensor_delay, most_sensor_delay_);
  probe.sample_step[robot.lane] = sensing.steps == 0 ? 0 : frame_skip - sensing.steps;
  push(robot);
}

// The scan turns with the base's heading, and stays level.
void Locomotion::scan_ground(const double* base, Workbench& bench) const {
  const auto [w, x, y, z] = control::rotation_at(base + 3);
  const double ahead_x = w * w + x * x - y * y - z * z;
  const double ahead_y = 2 * (x * y + w * z);
  const double scale = 1 / std::max(std::sqrt(ahead_x * ahead_x + ahead_y * ahead_y), 1e-12);
  for (std::size_t i = 0; i < bench.scan.size(); ++i) {
    const auto [forward, left] = settings_.scan_points[i];
    bench.scan[i] =
        base[2] - ground_.height(base[0] + scale * (ahead_x * forward - ahead_y * left),
                                 base[1] + scale * (ahead_y * forward + ahead_x * left));
  }
}

const LocomotionState& Locomotion::survey(const Robot& robot, bool stepped) const {
  using namespace control;
  auto& bench = static_cast<Workbench&>(*robot.scratch);
  const double* memory = robot.memory;
  const int lane = robot.lane;
  const double* base = &robot.qpos[anatomy_.base_qpos];
  const double* velocity = &robot.qvel[anatomy_.base_dof];
  const Rotation rotation = normalized(rotation_at(base + 3));
  sensors_.read(robot.qpos.data(), robot.qvel.data(), bench.seen.data(), lane, bench.frame.data());
  bench.base_velocity = into(rotation, vector_at(velocity));
  bench.base_height = base[2] - ground_.height(base[0], base[1]);
  if (scans_) scan_ground(base, bench);

  const LaneRow* foot = &bench.seen[Probe::kEfforts + joints_];
  for (std::size_t i = 0; i < feet_; ++i, foot += Probe::kFootRows) {
    const auto row = [&](int index) { return foot[index].lanes[lane]; };
    bench.foot_heights[i] = row(Probe::kPosition + 2) -
                            ground_.height(row(Probe::kPosition), row(Probe::kPosition + 1));
    for (int axis = 0; axis < 3; ++axis)
      bench.foot_velocities[3 * i + axis] = row(Probe::kVelocity + axis);
    const double aloft = indicator(row(Probe::kForce) <= settings_.control.contact_force);
    bench.air_times[i] =
        stepped ? aloft * (memory[at_.air_times + i] + settings_.control.period) : 0;
  }

  LocomotionState& state = bench.state;
  state.qpos = robot.qpos;
  state.qvel = robot.qvel;
  state.readings.command = {memory + at_.command, 3};
  state.readings.last_action = {memory + at_.last_action, joints_};
  state.previous_action = {memory + at_.previous_action, joints_};
  state.base_gravity = down_in(rotation);
  state.base_angular_velocity = vector_at(velocity + 3);
  state.unwanted_contacts = static_cast<int>(bench.seen[Probe::kBodyContacts].lanes[lane]);
  state.time = memory[at_.ticks] * settings_.control.period;
  return state;
}

// Puts in `sensed` the frame whose delay is over.
void Locomotion::sense(const Robot& robot) const {
  const auto& bench = static_cast<const Workbench&>(*robot.scratch);
  const std::size_t size = sensors_.frame_size();
  const Delay delay = delay_at(robot.memory + at_.sensor_delay, most_sensor_delay_);
  double* sensed = robot.memory + at_.sensed;
  double* newest = delay.ticks == 0 ? sensed : robot.memory + at_.sensor_line;
  shift(newest, delay.ticks + 1, size);
  if (delay.steps == 0) {
    std::ranges::copy(bench.frame, newest);
  } else {
    sensors_.read_sample(bench.own_probe.sample[robot.lane], newest);
  }
  if (delay.ticks > 0) std::copy_n(newest + delay.ticks * size, size, sensed);
}

// The actor sees the sensed frame with its errors, and the critic the truth.
void Locomotion::update_observers(const Robot& robot, bool first) const {
  const LocomotionState& state = static_cast<const Workbench&>(*robot.scratch).state;
  double* memory = robot.memory;
  for (std::size_t i = 0; i < feet_; ++i) {
    memory[at_.air_times + i] = state.readings.air_times[i];
    memory[at_.climbs + i] = state.foot_velocities[3 * i + 2];
  }
  sensors_.corrupt(robot.random, memory + at_.biases, memory + at_.sensed);
  Readings sensed = state.readings;
  sensors_.attach(memory + at_.sensed, sensed);

  const auto update = [&](const Observer& observer, const Readings& readings, double* next,
                          const std::vector<LocomotionTerms::Observation>& own) {
    const std::span<double> numbers(next, observer.state_size());
    first ? observer.start(readings, numbers) : observer.update(readings, numbers);
    next += numbers.size();
    for (const LocomotionTerms::Observation& term : own) {
      term.write(state, {next, term.size});
      next += term.size;
    }
  };
  update(actor_, sensed, memory + at_.actor, own_.observations);
  update(critic_, state.readings, memory + at_.critic, own_.critic_observations);
}

Outcome Locomotion::score(const Robot& robot, Output info) const {
  double* memory = robot.memory;
  const double period = settings_.control.period;
  ++memory[at_.ticks];
  const LocomotionState& state = survey(robot, true);
  const Readings& now = state.readings;
  const bool hit_fragile =
      robot.scratch->probe->seen[Probe::kFragileContacts].lanes[robot.lane] > 0;
  const bool failed =
      state.time > settings_.terminations.grace + period / 1000 &&
      (judge_.has_failed(state, hit_fragile) ||
       std::ranges::any_of(own_.terminations, [&](auto& ends) { return ends(state); }));

  info.put(control::length(
      {now.command[0] - now.base_velocity[0], now.command[1] - now.base_velocity[1], 0}));
  const Stride stride{memory + at_.air_times, memory + at_.climbs,
                      Observer::phase({memory + at_.actor, 1}), failed};
  double reward = judge_.reward(state, stride, info.reserve(reward_count_));
  for (const LocomotionTerms::Reward& term : own_.rewards) {
    const double value = term.weight * term.value(state);
    info.put(value);
    reward += value;
  }

  if (runs_out(memory[at_.command_time_left], period)) draw_command(robot);
  sense(robot);
  update_observers(robot, false);
  const double* base = &robot.qpos[anatomy_.base_qpos];
  return {std::max(reward, settings_.rewards.floor), failed,
          !fixed_horizon_ && !ground_.extends_to(base[0], base[1], 2 * settings_.robot.height)};
}

void Locomotion::observe(const Robot& robot, Output observation) const {
  const std::span<const double> state(robot.memory + at_.actor, actor_.state_size());
  observation.put_all(actor_.observation(state).data(), actor_size_);
}

void Locomotion::observe_for_critic(const Robot& robot, Output observation) const {
  const std::span<const double> state(robot.memory + at_.critic, critic_.state_size());
  observation.put_all(critic_.observation(state).data(), critic_size_);
}

void Locomotion::describe(const Robot& robot, Output info) const {
  info.put_all(robot.memory + at_.command, 3);
}

}  // namespace abreast::locomotion
