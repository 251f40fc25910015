// Stepping from C++: no exception, no allocation, and results that stay put.
#include "abreast/environment.h"

#include <algorithm>
#include <filesystem>

#include "allocations.h"
#include "check.h"

using namespace abreast;
using test::allocations_in;

namespace {

constexpr int kEnvs = 70;

std::filesystem::path features() { return std::filesystem::path(ABREAST_TEST_MODELS) / "features"; }

// Ant's task needs no more than a free body, and reads contact forces. This robot soon falls.
Environment hoppers(Autoreset autoreset) {
  EnvironmentOptions options;
  options.simulator = {kEnvs, Precision::kFloat32, 2};
  options.autoreset = autoreset;
  options.action_repeat = 2;
  return {"Ant-v5", Model::load(features() / "sensors.xml"), {}, options};
}

}  // namespace

TEST_CASE("a warmed up step allocates nothing through contacts resets and divergence") {
  for (const Autoreset autoreset : {Autoreset::kNextStep, Autoreset::kSameStep}) {
    Environment envs = hoppers(autoreset);
    const std::vector<float> actions(2 * kEnvs, 0.7F);
    const std::span<double> qvel = envs.simulator().field("qvel").values();
    Transition result;
    long ended = 0;
    long diverged = 0;
    const auto step = [&](int count) {
      for (int i = 0; i < count; ++i) {
        if (i == 5) qvel[0] = 1e30;
        if (envs.step(actions, result) != Status::kOk) return;
        ended += std::count(result.terminated.get(), result.terminated.get() + kEnvs, true);
        diverged += *result.diverged ? 1 : 0;
      }
    };
    envs.reset(result);
    CHECK(allocations_in([&] { step(3); }) > 0);
    CHECK(allocations_in([&] { step(60); }) == 0);
    CHECK(ended > kEnvs);
    CHECK(diverged == 1);
  }
}

TEST_CASE("a simulator allocates nothing whatever the model uses") {
  for (const auto& file : std::filesystem::directory_iterator(features())) {
    Simulator sim(Model::load(file.path()), {kEnvs, Precision::kFloat32, 2});
    sim.step();
    CHECK(allocations_in([&] { sim.step(200); }) == 0);
    CHECK_NEAR(sim.field("time").values().back(), 201 * sim.model().timestep(), 1e-9);
  }
}

TEST_CASE("mistakes come back as a status") {
  Environment envs = hoppers(Autoreset::kNextStep);
  std::vector<double> actions(2 * kEnvs);
  Transition result;
  CHECK(envs.step(actions, result) == Status::kNeedsReset);
  CHECK(envs.reset(result) == Status::kOk);
  CHECK(envs.step(std::span<const double>(actions).first(2), result) == Status::kBadAction);
  actions[3] = std::nan("");
  CHECK(envs.step(actions, result) == Status::kBadAction);
  CHECK(envs.simulator().field("time").values()[0] == 0);
}
