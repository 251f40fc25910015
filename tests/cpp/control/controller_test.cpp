#include "abreast/controller.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "check.h"
#include "small_robot.h"

using namespace abreast;
using namespace abreast::test;

namespace {

bool agree(const Controller& a, const Controller& b) {
  return std::ranges::equal(a.observation(), b.observation()) &&
         std::ranges::equal(a.action(), b.action()) &&
         std::ranges::equal(std::as_bytes(a.commands()), std::as_bytes(b.commands()));
}

}  // namespace

static_assert(noexcept(std::declval<Controller>().tick({})));

TEST_CASE("joints and feet bind by name") {
  const Policy policy = small_policy();
  Controller permuted = small_controller(policy);
  Controller plain(policy, {"roll", "pitch", "knee"}, {"toe", "heel"});
  for (int tick = 0; tick < 5; ++tick) {
    Frame frame(tick);
    CHECK(permuted.tick(frame.readings()) == TickStatus::kOk);
    for (auto* joints : {&frame.positions, &frame.velocities, &frame.efforts})
      std::ranges::rotate(*joints, joints->begin() + 1);
    std::ranges::reverse(frame.forces);
    CHECK(plain.tick(frame.readings()) == TickStatus::kOk);
    CHECK(std::ranges::equal(plain.observation(), permuted.observation()));
    CHECK(plain.commands()[2].effort == permuted.commands()[0].effort);
    CHECK(permuted.commands()[0].stiffness == 40);
    CHECK(permuted.commands()[0].damping == 0.7);
  }
  using Error = std::invalid_argument;
  CHECK_THROWS_WITH_AS(Controller(policy, {"roll", "pitch"}),
                       Contains("missing from the driver: 'knee'"), Error);
  CHECK_THROWS_WITH_AS(Controller(policy, {"roll", "pitch", "knee", "tail"}),
                       Contains("unknown to the policy: 'tail'"), Error);
  CHECK_THROWS_WITH_AS(Controller(policy, {"roll", "pitch", "roll"}),
                       Contains("'roll' is listed twice"), Error);
  CHECK_THROWS_WITH_AS(Controller(policy, {"roll", "pitch", "knee"}), Contains("'toe', 'heel'"),
                       Error);
}

TEST_CASE("a fault leaves no trace") {
  for (const ActionMode mode : {ActionMode::kPosition, ActionMode::kTorque}) {
    Controller troubled = small_controller(small_policy(mode));
    Controller clean = small_controller(small_policy(mode));
    for (int tick = 0; tick < 5; ++tick) {
      Frame frame(tick);
      frame.acceleration[1] = NAN;
      CHECK(troubled.tick(frame.readings()) == TickStatus::kBadReading);
      CHECK(std::strcmp(troubled.faulty_reading(), "acceleration") == 0);
      CHECK(troubled.tick({}) == TickStatus::kBadSize);
      frame.velocities[2] = INFINITY;
      CHECK(troubled.update_efforts(frame.readings()) == TickStatus::kBadReading);
      CHECK(agree(troubled, clean));
      CHECK(troubled.tick(Frame(tick).readings()) == TickStatus::kOk);
      CHECK(*troubled.faulty_reading() == '\0');
      CHECK_FALSE(agree(troubled, clean));
      clean.tick(Frame(tick).readings());
      CHECK(agree(troubled, clean));
    }
  }
}

TEST_CASE("an orientation is normalised unless it is far from unit length") {
  const auto gravity = [](double length, TickStatus expected) {
    Controller controller = small_controller();
    Frame frame(0);
    frame.orientation = {0.6 * length, 0.8 * length, 0, 0};
    CHECK(controller.tick(frame.readings()) == expected);
    return std::array{controller.observation()[4], controller.observation()[5]};
  };
  for (const double length : {1.0, -1.0, 0.96, 1.001, 1.04}) {
    const auto [y, z] = gravity(length, TickStatus::kOk);
    CHECK(std::abs(y + 0.96) < 1e-6);
    CHECK(std::abs(z - 0.28) < 1e-6);
  }
  for (const double length : {0.0, 0.9, 1.1}) gravity(length, TickStatus::kBadReading);
}

TEST_CASE("infinite limits survive a file and infinite gains are refused") {
  const Policy usual = small_policy();
  const auto changed = [&](void (*change)(ControlSettings&)) {
    PolicySettings settings = usual.settings();
    if (settings.control) change(*settings.control);
    return Policy(settings, usual.weights());
  };
  const Policy unlimited = changed([](ControlSettings& control) {
    JointControl& joint = control.joints[0];
    control.action_clip = control.terms[0].clip = INFINITY;
    joint.effort_limit = joint.speed_limit = joint.high = INFINITY;
    joint.low = -INFINITY;
  });
  CHECK(Policy::from_bytes(unlimited.to_bytes()).to_bytes() == unlimited.to_bytes());
  CHECK_THROWS_WITH_AS(
      changed([](ControlSettings& control) { control.joints[1].stiffness = INFINITY; }),
      Contains("'pitch' needs finite gains"), std::invalid_argument);
  CHECK_THROWS_WITH_AS(changed([](ControlSettings& control) { control.filter_gain = -1; }),
                       Contains("filter's gains"), std::invalid_argument);
}

TEST_CASE("a reset forgets everything and only damps") {
  Controller used = small_controller(), fresh = small_controller();
  for (int tick = 0; tick < 5; ++tick) used.tick(Frame(tick).readings());
  used.reset();
  CHECK(used.update_efforts(Frame(1).readings()) == TickStatus::kOk);
  for (const MotorCommand& motor : used.commands()) {
    CHECK(motor.stiffness == 0);
    CHECK(motor.damping > 0);
    CHECK(motor.feedforward == 0);
    CHECK(motor.effort == 0);
  }
  for (int tick = 7; tick < 10; ++tick) {
    CHECK(agree(used, fresh));
    used.tick(Frame(tick).readings());
    fresh.tick(Frame(tick).readings());
  }
}

TEST_CASE("rows keep their bits in any batch and short spans are refused") {
  const Policy policy = small_policy();
  const std::size_t rows = 59, inputs = policy.observation_size(), kept = policy.memory_size();
  const std::vector<float> observations = wavy({rows, inputs}).values;
  std::vector<float> memory = wavy({rows, kept}).values, outputs(rows * 3);
  std::vector<float> single_memory = memory, single_outputs = outputs;
  // The scratch starts off its alignment, and full of NaN.
  std::vector<float> room(policy.scratch_size() + 1, NAN);
  const std::span<float> scratch = std::span(room).subspan(1);
  CHECK(policy.evaluate(observations, memory, outputs, scratch));
  for (std::size_t row = 0; row < rows; ++row) {
    CHECK(policy.evaluate(std::span(observations).subspan(row * inputs, inputs),
                          std::span(single_memory).subspan(row * kept, kept),
                          std::span(single_outputs).subspan(row * 3, 3), scratch));
  }
  CHECK(outputs == single_outputs);
  CHECK(memory == single_memory);
  CHECK(outputs[0] != outputs[3]);
  CHECK_FALSE(policy.evaluate(observations, memory, outputs, scratch.subspan(1)));
  CHECK_FALSE(policy.evaluate(observations, {}, outputs, scratch));
  CHECK_FALSE(policy.to_actions(outputs, std::span(single_outputs).subspan(3)));
  CHECK(outputs == single_outputs);
  CHECK(memory == single_memory);
}

TEST_CASE("a file gives the same controller unless it is cut or altered") {
  const std::string bytes = small_policy().to_bytes();
  const Policy policy = Policy::from_bytes(bytes);
  CHECK(policy.to_bytes() == bytes);
  Controller loaded = small_controller(policy), original = small_controller();
  loaded.tick(Frame(1).readings());
  original.tick(Frame(1).readings());
  CHECK(agree(loaded, original));
  for (std::size_t at = 0; at < bytes.size(); at += 1 + at / 4) {
    CHECK_THROWS_WITH_AS(Policy::from_bytes(bytes.substr(0, at)), Contains("truncated"),
                         std::invalid_argument);
    std::string altered = bytes;
    ++altered[at];
    // The cause varies, but it is always given in words.
    CHECK_THROWS_WITH_AS(Policy::from_bytes(altered), Contains(" "), std::invalid_argument);
  }
}

// Its test vectors were recorded on x86-64 with AVX2, and loading replays them.
TEST_CASE("the stored sample runs on this processor") {
  const Policy policy =
      Policy::load(ABREAST_TEST_MODELS "/../python/policies/samples/policy-1.safetensors");
  CHECK(policy.settings().task == "abreast/Quadruped-v0");
  CHECK(policy.memory_size() > 0);
}
