// A task that a C++ program writes, from its steps to the robot.
#include "abreast/controller.h"
#include "abreast/task.h"
#include "allocations.h"
#include "check.h"

using namespace abreast;

namespace {

TaskDefinition reaching(double weight = 1) {
  TaskDefinition task{.frame_skip = 5, .state = {{"command", 3}, {"smooth", 1}}};
  task.noise.joint_positions = 0.01;
  task.sensor_delay = task.actuator_delay = {0, 0.03};
  task.terms.reset.function = [](View& view) {
    view.set("state.command", {view.uniform(0.2, 0.4), view.uniform(-0.3, 0.3), 0.3});
    view.set("state.smooth", {0});
    view.set("params.gravity", {0, 0, view.uniform(-10, -9)});
    return Values();
  };
  task.terms.update.function = [](View& view) {
    view.set("state.smooth",
             {0.9 * view["state.smooth"][0] + math::sin(view["readings.joint_positions"][1])});
    return Values();
  };
  const auto reading = [](const char* name) { return [name](View& view) { return view[name]; }; };
  task.terms.observations = {{"joints", reading("readings.joint_positions")},
                             {"goal", reading("state.command")},
                             {"smooth", reading("state.smooth")},
                             {"tip", reading("sim.site_xpos")}};
  task.terms.rewards = {
      {"high", [weight](View& view) { return Values{weight * view["sim.site_xpos"][2]}; }}};
  return task;
}

Environment make(const TaskDefinition& task, int num_envs) {
  EnvironmentOptions options;
  options.simulator.num_envs = num_envs;
  options.max_episode_steps = 6;
  return make_task(Model::load(ABREAST_TEST_MODELS "/arm.xml"), task, options);
}

std::span<const double> observation_of(const Transition& result) {
  return {reinterpret_cast<const double*>(result.observation.get()), 10};
}

Layout box(std::int64_t size) {
  return Layout(Space::box({}, DType::float64, {size}, {-1.0}, {1.0}));
}

}  // namespace

TEST_CASE("an own tasks steps allocate nothing and follow new terms") {
  Environment environment = make(reaching(), 40);
  const std::vector<float> actions(40 * 3, 0.3F);
  Transition result;
  environment.reset(result, {});
  for (int i = 0; i < 2; ++i) environment.step(actions, result);
  const long before = test::allocation_count;
  bool healthy = true;
  for (int i = 0; i < 8; ++i) healthy &= environment.step(actions, result) == Status::kOk;
  const long during = test::allocation_count - before;
  CHECK(healthy);
  CHECK(during == 0);
  CHECK(*result.reward == observation_of(result)[9]);
  environment.set_terms(reaching(2).terms);
  environment.step(actions, result);
  CHECK(*result.reward == 2 * observation_of(result)[9]);
}

TEST_CASE("a controller runs the tasks program from a file without allocating") {
  Environment environment = make(reaching(), 1);
  PolicySettings settings{box(10), box(3)};
  describe_actor(environment, settings);
  const Layer layer{"linear", 0, {{3, 10}, std::vector(30, 0.1F)}};
  const Policy policy = Policy::from_bytes(Policy(settings, {{layer}}).to_bytes());
  const std::vector<std::string> joints{"turn", "shoulder", "elbow"};
  CHECK_THROWS_WITH_AS(Controller(policy, joints), Contains("term 'tip'"), std::invalid_argument);
  Controller controller(policy, joints, {}, {"tip"});

  Transition result;
  environment.reset(result, {});
  for (int tick = 0; tick < 6; ++tick) {
    const std::span<const double> seen = observation_of(result);
    const std::span<const double> inputs[] = {seen.last(3)};
    Readings readings;
    readings.joint_positions = readings.joint_velocities = seen.first(3);
    readings.command = seen.subspan(3, 3);
    readings.inputs = inputs;
    const long before = test::allocation_count;
    const TickStatus status = controller.tick(readings);
    const long during = test::allocation_count - before;
    CHECK(status == TickStatus::kOk);
    CHECK(during == 0);
    CHECK(std::ranges::equal(controller.observation(), seen));
    environment.step(controller.action(), result);
  }

  if (settings.program) settings.program->observe.inputs.front().name = "sim.qpos";
  CHECK_THROWS_WITH_AS(Policy(settings, {{layer}}), Contains("not one that a robot has"),
                       std::invalid_argument);
}

TEST_CASE("a batch call serves a term and a bad value is reported") {
  TaskDefinition task = reaching();
  std::string cause;
  task.terms.on_bad_term = [&](const std::string& text) { cause = text; };
  task.terms.batch.results = {{"lateness", 1}};
  task.terms.batch.rewards = [](BatchView& batch) {
    const Field times = batch.read("time");
    batch.write("lateness", times.values());
    return batch.simulator().field("xpos").shape[0] == batch.mask().size();
  };
  task.terms.rewards = {
      {"early", [](View& view) { return Values{math::sqrt(0.03 - view["lateness"][0])}; }, "here"}};
  Environment environment = make(task, 40);
  const std::vector<float> actions(40 * 3);
  Transition result;
  environment.reset(result, {});
  CHECK(environment.step(actions, result) == Status::kOk);
  CHECK_NEAR(result.reward.get()[39], 0.1, 1e-12);
  CHECK(environment.step(actions, result) == Status::kBadTerm);
  CHECK(*result.reward == 0);
  CHECK(cause == "rewards['early'] is nan in environment 0 (here)");

  task.terms.update = {"update",
                       [](View& view) { return view.set("sim.xpos", view["sim.xpos"]), Values(); }};
  CHECK_THROWS_WITH_AS(make(task, 1), Contains("cannot set 'sim.xpos'"), std::invalid_argument);
}
