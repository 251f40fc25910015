#include "abreast/control.h"

#include <numbers>
#include <stdexcept>

#include "check.h"
#include "control/attitude_filter.h"

using namespace abreast;

namespace {

ControlSettings one_joint() {
  ControlSettings settings;
  settings.joints = {{"a \"knee\"", 0.1, 1.0 / 3, 40, 2, 10, 5, -1, 1}};
  settings.feet = {"foot"};
  settings.terms = {{"joint_positions", 0.7, 3, 2}};
  return settings;
}

}  // namespace

TEST_CASE("the gait clock goes round its circle") {
  ControlSettings settings = one_joint();
  settings.terms = {{"gait_clock"}};
  settings.gait_frequency = 1 / (1024 * settings.period);
  const Observer observer(settings);
  std::vector<double> state(observer.state_size());
  observer.start({}, state);
  for (int i = 0; i <= 1100; ++i, observer.update({}, state)) {
    const double angle = 2 * std::numbers::pi * (i % 1024) / 1024;
    CHECK(Observer::phase(state) == i % 1024 / 1024.0);
    CHECK_NEAR(observer.observation(state)[0], std::sin(angle), 2e-15);
    CHECK_NEAR(observer.observation(state)[1], std::cos(angle), 2e-15);
  }
}

TEST_CASE("settings come back from json exactly") {
  const std::string text = one_joint().to_json();
  const ControlSettings read = ControlSettings::from_json(text);
  CHECK(read.to_json() == text);
  CHECK(read.joints[0].scale == 1.0 / 3);
  CHECK(read.joints[0].name == "a \"knee\"");
  CHECK_THROWS_WITH_AS(ControlSettings::from_json(R"({"version": 3})"), Contains("upgrade"),
                       std::invalid_argument);
  CHECK_THROWS_WITH_AS(ControlSettings::from_json(text.substr(0, 50)), Contains("cannot be read"),
                       std::invalid_argument);
}

TEST_CASE("settings of version 1 stay readable") {
  const ControlSettings read = ControlSettings::from_json(R"({
    "version": 1, "period": 0.01, "mode": "torque", "action_clip": 2, "limit_margin": 0.1,
    "joints": [{"name": "j", "default_position": 0, "scale": 3, "stiffness": 0, "damping": 0,
                "effort_limit": 1e30, "speed_limit": 9, "low": -1, "high": 1}],
    "feet": ["f"], "contact_force": 1, "scan_size": 0, "gait_frequency": 2, "filter_gain": 1,
    "filter_bias_gain": 0, "terms": [{"name": "command", "scale": 1, "clip": 5, "history": 4}]})");
  CHECK(read.mode == ActionMode::kTorque);
  CHECK(read.joints[0].speed_limit == 9);
  CHECK(Observer(read).size() == 12);
}

TEST_CASE("efforts follow the pd law within the limit") {
  const ActionStage stage(one_joint());
  const double position[] = {0.2};
  const double velocity[] = {-1};
  Readings readings;
  readings.joint_positions = position;
  readings.joint_velocities = velocity;
  double effort[1];
  stage.efforts(std::array{0.3}, readings, effort);
  CHECK_NEAR(effort[0], 6.0, 1e-12);
  stage.efforts(std::array{-0.9}, readings, effort);
  CHECK(effort[0] == -10);
}

TEST_CASE("the filter starts from the tilt that it feels and learns a gyros bias") {
  // On constants, a program's arithmetic is done at once.
  const control::VectorOf<Value> felt{3, -4, 8.4};
  auto filter = control::AttitudeFilter::starting_from(felt, {1, 0, 0, 0});
  const auto check_tilt = [&](double tolerance) {
    for (int i = 0; i < 3; ++i)
      CHECK_NEAR(control::down_in(filter.attitude)[i].constant(),
                 (-felt[i] / control::length(felt)).constant(), tolerance);
  };
  check_tilt(1e-15);
  for (int i = 0; i < 5000; ++i) filter.update({0.04, 0.03, 0}, felt, 0.02, 1, 0.3);
  check_tilt(1e-9);
  CHECK_NEAR(filter.gyro_bias[0].constant(), 0.04, 1e-3);
}

TEST_CASE("bad settings are refused by name") {
  ControlSettings settings = one_joint();
  settings.terms[0].name = "smell";
  settings.limit_margin = 1.5;
  CHECK_THROWS_WITH_AS(Observer{settings}, Contains("smell"), std::invalid_argument);
  CHECK_THROWS_WITH_AS(ActionStage{settings}, Contains("knee"), std::invalid_argument);
}
