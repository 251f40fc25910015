// States as values, from C++.
#include "abreast/functional.h"

#include <algorithm>
#include <filesystem>

#include "check.h"

using namespace abreast;

TEST_CASE("a rollout from one state gives the same bits twice") {
  constexpr std::size_t kEnvs = 3;
  constexpr std::size_t kSteps = 20;
  const Model model =
      Model::load(std::filesystem::path(ABREAST_TEST_MODELS) / "features" / "sensors.xml");
  EnvironmentOptions options;
  options.simulator.num_envs = kEnvs;
  options.max_episode_steps = 7;
  FunctionalEnvironment envs(Environment("Ant-v5", model, {}, options));

  const std::vector<std::uint64_t> rng{1, 0, 2, 0, 3, 0};
  States start;
  CHECK(envs.reset(rng, start) == Status::kOk);
  const StateView view{{start.rng.get(), 2 * kEnvs},
                       {start.qpos.get(), kEnvs * model.nq()},
                       {start.qvel.get(), kEnvs * model.nv()},
                       {start.steps.get(), kEnvs},
                       {start.done.get(), kEnvs},
                       {start.rest.get(), kEnvs * envs.rest_size()}};
  const std::vector<float> actions(kSteps * kEnvs * model.nu(), 0.7F);
  States first;
  States second;
  CHECK(envs.roll_out<float>(view, actions, kSteps, first) == Status::kOk);
  CHECK(envs.roll_out<float>(view, actions, kSteps - 1, second) == Status::kBadAction);
  CHECK(envs.roll_out<float>(view, actions, kSteps, second) == Status::kOk);
  const auto all = [&](const auto& array, std::size_t width) {
    return std::span(array.get(), kSteps * kEnvs * width);
  };
  CHECK(first.qvel != second.qvel);
  CHECK(std::ranges::equal(all(first.qvel, model.nv()), all(second.qvel, model.nv())));
  CHECK(std::ranges::count(all(first.done, 1), true) >= 6);
}
