// The locomotion task as a C++ program uses it.
#include "abreast/locomotion.h"

#include <algorithm>
#include <cmath>

#include "allocations.h"
#include "check.h"
#include "physics/snapshot.h"

using namespace abreast;

namespace {

LocomotionSettings randomised() {
  LocomotionSettings settings;
  for (const std::string leg : {"front_left", "front_right", "hind_left", "hind_right"}) {
    settings.control.joints.push_back({leg + "_roll", 0, 0.5, 35, 1});
    settings.control.joints.push_back({leg + "_pitch", 0.75, 0.5, 35, 1});
    settings.control.joints.push_back({leg + "_knee", -1.5, 0.5, 35, 1});
    settings.control.feet.push_back(leg + "_foot");
  }
  settings.control.terms = {{"filtered_gravity"},  {"joint_positions", 2, 0.5, 3},
                            {"projected_gravity"}, {"foot_contacts"},
                            {"last_action"},       {"command"},
                            {"gait_clock"}};
  settings.robot.height = 0.32;
  settings.commands.forward = {0, 1};
  settings.randomisation.mass = settings.randomisation.motor_strength = {0.8, 1.2};
  settings.randomisation.sensor_delay = settings.randomisation.actuator_delay = {0, 0.03};
  settings.noise.angular_velocity = settings.bias.joint_positions = 0.05;
  return settings;
}

Environment make(int num_envs, LocomotionTerms terms = {}) {
  EnvironmentOptions options;
  options.simulator.num_envs = num_envs;
  options.max_episode_steps = 6;
  const Model robot =
      Model::load(ABREAST_TEST_MODELS "/../../python/abreast/_locomotion/quadruped.xml");
  return make_locomotion(robot, randomised(), options, std::move(terms));
}

const double* numbers(const std::shared_ptr<const std::byte>& memory) {
  return reinterpret_cast<const double*>(memory.get());
}

}  // namespace

TEST_CASE("steps allocate nothing even when they draw new robots") {
  Environment environment = make(40);
  const std::vector<float> actions(40 * 12, 0.3F);
  Transition result;
  environment.reset(result, {});
  for (int i = 0; i < 2; ++i) environment.step(actions, result);
  const long before = test::allocation_count;
  bool healthy = true;
  for (int i = 0; i < 20; ++i) healthy &= environment.step(actions, result) == Status::kOk;
  const long during = test::allocation_count - before;
  CHECK(healthy);
  CHECK(during == 0);
}

TEST_CASE("nonsense in a snapshot ends the episode or leaves the gait clock on its circle") {
  Environment environment = make(1);
  Transition result;
  environment.reset(result, {});
  const std::string bytes = environment.snapshot();
  int survived = 0;
  for (const double nonsense : {-0.7, -1e5, 1e17, std::nan("")}) {
    Snapshot snapshot = Snapshot::parse(bytes, 1);
    const std::vector memory(snapshot.find("task memory").size() / sizeof(double), nonsense);
    snapshot.add("task memory", memory.data(), memory.size() * sizeof(double));
    environment.restore(snapshot.serialize());
    CHECK(environment.step(std::vector<float>(12), result) == Status::kOk);
    if (*result.diverged) continue;
    ++survived;
    const double* clock = numbers(result.observation) + environment.observation_size() - 2;
    CHECK(std::abs(std::hypot(clock[0], clock[1]) - 1) < 1e-12);
    CHECK(clock[0] >= 0);
    CHECK(clock[1] > 0.9);
  }
  CHECK(survived >= 2);
}

TEST_CASE("a lone observer gives the tasks bits from the same readings") {
  Environment environment = make(1);
  const Observer observer(ControlSettings::from_json(randomised().control.to_json()));
  std::vector<double> state(observer.state_size());
  Transition result;
  environment.reset(result, {});
  for (int tick = 0; tick < 20; ++tick) {
    const Field frame = environment.task_state("readings");
    const Field command = environment.task_state("command");
    const Field action = environment.task_state("last_action");
    Readings readings;
    const std::span<const double> all = frame.values();
    readings.orientation = all.subspan(0, 4);
    readings.angular_velocity = all.subspan(4, 3);
    readings.acceleration = all.subspan(7, 3);
    readings.joint_positions = all.subspan(10, 12);
    readings.foot_forces = all.last(4);
    readings.command = command.values();
    readings.last_action = action.values();
    const long before = test::allocation_count;
    tick % 7 == 0 ? observer.start(readings, state) : observer.update(readings, state);
    const long during = test::allocation_count - before;
    CHECK(during == 0);
    CHECK(std::ranges::equal(observer.observation(state),
                             std::span(numbers(result.observation), observer.size())));
    environment.step(std::vector(12, std::sin(tick)), result);
  }
}

TEST_CASE("a program adds its own terms") {
  LocomotionTerms terms;
  terms.rewards = {{"tall", 2, [](const LocomotionState& state) { return state.qpos[2]; }}};
  terms.terminations = {[](const LocomotionState& state) { return state.time > 0.05; }};
  terms.observations = terms.critic_observations = {
      {"clock", 1,
       [](const LocomotionState& state, std::span<double> out) { out[0] = state.time; }}};
  Environment environment = make(1, std::move(terms));
  CHECK(environment.info_fields().back().name == "reward_tall");
  Transition result;
  environment.reset(result, {});
  for (int tick = 1; tick <= 3; ++tick) {
    environment.step(std::vector(12, 0.0), result);
    CHECK(*result.reward == 2 * environment.simulator().field("qpos").values()[2]);
    CHECK(*result.terminated == (tick == 3));
    CHECK(numbers(result.observation)[environment.observation_size() - 1] == 0.02 * tick);
    CHECK(*numbers(result.critic_observation) == 0.02 * tick);
  }
}

TEST_CASE("settings that do not suit the robot are refused") {
  const Model robot = make(1).simulator().model();
  LocomotionSettings settings = randomised();
  settings.control.feet[0] = "paw";
  CHECK_THROWS_WITH_AS(make_locomotion(robot, settings), Contains("paw"), std::invalid_argument);
  settings.control.period = 0.021;
  CHECK_THROWS_WITH_AS(make_locomotion(robot, settings), Contains("whole physics steps"),
                       std::invalid_argument);
}
