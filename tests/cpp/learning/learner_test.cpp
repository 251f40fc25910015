// The learner on a cart and pole. tests/python/training compares it with PyTorch.
#include "abreast/learner.h"

#include <algorithm>
#include <numeric>

#include "check.h"
#include "learning/shuffle.h"

using namespace abreast;
using detail::Learner;
using detail::LearnerSettings;
using detail::LearnerState;

namespace {

// Sizes that fill no tile or panel.
LearnerSettings small() {
  return {.horizon = 9,
          .epochs = 2,
          .minibatches = 1,
          .actor = {19},
          .critic = {7, 5},
          .activation = "silu",
          .discount = 0.9,
          .gae_lambda = 0.9,
          .clip = 0.2,
          .target_kl = 0.02,
          .learning_rate = 0.003,
          .max_learning_rate = 0.01,
          .num_threads = 1};
}

Environment pendulums(int threads) {
  EnvironmentOptions options;
  options.simulator = {35, Precision::kFloat32, threads};
  options.max_episode_steps = 12;
  Environment environment("InvertedPendulum-v5", Model::load(ABREAST_TEST_MODELS "/cart_pole.xml"),
                          {}, options);
  Transition unused;
  environment.reset(unused, {.seed = 1, .seeds = {}, .mask = {}});
  return environment;
}

Policy linear_policy(float weight) {
  const auto box = [](std::int64_t size) { return Layout(Space::box({}, DType::float32, {size})); };
  return {{.observations = box(4), .actions = box(1)},
          {.layers = {{"linear", 0, {{1, 4}, std::vector<float>(4, weight)}}}, .log_std = {-1}}};
}

struct Run {
  explicit Run(const LearnerSettings& settings)
      : environment(pendulums(settings.num_threads.value_or(1))),
        learner(environment, linear_policy(0), settings) {}

  LearnerState after(int iterations) {
    for (int i = 0; i < iterations; ++i) CHECK(learner.iterate(environment, {}) == Status::kOk);
    return learner.state();
  }

  Environment environment;
  Learner learner;
};

}  // namespace

TEST_CASE("a shuffle has each number once") {
  for (const std::uint64_t count : {1, 2, 3, 64, 1000}) {
    const learning::Shuffle shuffle(count, Random::from_seed(0, count));
    std::vector<std::uint64_t> order(count), plain(count);
    std::iota(plain.begin(), plain.end(), 0);
    std::ranges::transform(plain, order.begin(), [&](std::uint64_t i) { return shuffle[i]; });
    CHECK(std::ranges::is_permutation(order, plain));
    CHECK((count < 64 || order != plain));
  }
}

TEST_CASE("the threads change no bit") {
  for (const std::size_t recurrent : {0, 5}) {
    LearnerSettings settings = small();
    settings.recurrent = recurrent;
    settings.bfloat16 = recurrent == 0;
    const LearnerState alone = Run(settings).after(2);
    settings.num_threads = 3;
    const LearnerState together = Run(settings).after(2);
    CHECK(alone.actor == together.actor);
    CHECK(alone.critic == together.critic);
    CHECK(alone.actor != Run(settings).after(0).actor);
  }
}

TEST_CASE("an update in parts is the same update") {
  Run run(small());
  Learner& learner = run.learner;
  CHECK(learner.collect(run.environment, {}) == Status::kOk);
  learner.begin_update(learner.totals(), {});
  for (int step = 0; step < learner.steps_per_update(); ++step)
    learner.descend(step, learner.gradient(step));
  learner.end_update();
  CHECK(learner.state().actor == Run(small()).after(1).actor);
}

TEST_CASE("the gradient is the slope of the loss") {
  LearnerSettings settings = small();
  settings.recurrent = 5;
  Run run(settings);
  Learner& learner = run.learner;
  learner.set_teacher(linear_policy(3), {0, 1, 2, 3});
  const detail::Schedule imitating{.imitates = true};
  CHECK(learner.collect(run.environment, imitating) == Status::kOk);
  learner.begin_update(learner.totals(), imitating);
  const LearnerState start = learner.state();
  const std::vector<float> gradient = learner.gradient(0);

  // Each network's loss is among the gradient's last numbers.
  std::size_t first = 0, loss_at = gradient.size() - 2;
  for (const auto network : {&LearnerState::actor, &LearnerState::critic}) {
    const auto own = std::span(gradient).subspan(first, (start.*network).size() / 3);
    const double length = std::sqrt(std::inner_product(own.begin(), own.end(), own.begin(), 0.0));
    const auto loss_after = [&](double distance) {
      LearnerState moved = start;
      for (std::size_t i = 0; i < own.size(); ++i)
        (moved.*network)[i] += static_cast<float>(distance * own[i] / length);
      learner.set_state(moved);
      return learner.gradient(0)[loss_at];
    };
    CHECK(length > 1);
    CHECK_NEAR((loss_after(0.01) - loss_after(-0.01)) / 0.02, length, 0.005 * length);
    first += own.size();
    ++loss_at;
  }
}

TEST_CASE("tied weights give a mirrored observation the mirrored action") {
  LearnerSettings settings = small();
  settings.actor = {18};
  settings.observation_mirror = settings.critic_mirror = {{0, 1, 2, 3}, {-1, -1, -1, -1}};
  settings.action_mirror = {{0}, {-1}};
  Run run(settings);
  run.after(3);
  const Policy policy = run.learner.policy();
  const std::vector<float> observations{0.1F, -0.2F, 0.3F, 0.4F, -0.1F, 0.2F, -0.3F, -0.4F};
  std::vector<float> outputs(2), scratch(policy.scratch_size());
  CHECK(policy.evaluate(std::span(observations), {}, outputs, scratch));
  CHECK(std::abs(outputs[0]) > 1e-3);
  CHECK_NEAR(outputs[0], -outputs[1], 1e-6);
}

TEST_CASE("what does not fit is refused") {
  LearnerSettings settings = small();
  settings.observation_mirror = {{1, 1, 2, 3}, {1, 1, 1, 1}};
  CHECK_THROWS_WITH_AS(Run{settings}, Contains("its own inverse"), std::invalid_argument);
  Run run(small());
  CHECK_THROWS_WITH_AS(run.learner.set_state({}), Contains("does not fit"), std::invalid_argument);
  CHECK_THROWS_WITH_AS(run.learner.set_teacher(linear_policy(1), {0, 1, 2, 4}),
                       Contains("does not fit"), std::invalid_argument);
  CHECK_THROWS_WITH_AS(run.learner.gradient(0), Contains("needs a rollout"), std::invalid_argument);
}
