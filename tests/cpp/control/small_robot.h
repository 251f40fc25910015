// A robot of three joints, with an untrained policy that has every kind of stage.
#pragma once

#include <array>
#include <cmath>

#include "abreast/controller.h"

namespace abreast::test {

inline Layer::Tensor wavy(std::vector<std::size_t> shape) {
  std::vector<float> values(shape[0] * (shape.size() == 2 ? shape[1] : 1));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>((i * i * 13 + i * 7) % 41) / 100 - 0.2F;
  return {std::move(shape), std::move(values)};
}

inline Layer weighted(const char* kind, std::size_t gates, std::size_t inputs, std::size_t size) {
  Layer layer{.kind = kind, .weight = wavy({gates * size, inputs}), .bias = wavy({gates * size})};
  if (gates > 1) layer.recurrent_weight = wavy({gates * size, size});
  return layer;
}

inline Policy small_policy(ActionMode mode = ActionMode::kPosition) {
  ControlSettings control;
  control.mode = mode;
  control.joints = {{"roll", 0, 0.3, 20, 0.5, 10, 20, -1, 1},
                    {"pitch", 0.7, 0.4, 30, 0.6, 15, 20, -1, 2},
                    {"knee", -1.4, 0.5, 40, 0.7, 20, 20, -2.5, -0.5}};
  control.feet = {"toe", "heel"};
  control.terms = {{"filtered_gravity"},   {"projected_gravity"}, {"joint_positions", 1, 5, 3},
                   {"joint_efforts", 0.1}, {"foot_contacts"},     {"command"},
                   {"last_action"},        {"gait_clock"}};
  const std::size_t size = Observer(control).size();
  const auto box = [](std::size_t length, Number bound) {
    return Layout(
        Space::box({}, DType::float32, {static_cast<std::int64_t>(length)}, {-bound}, {bound}));
  };
  return {{.observations = box(size, INFINITY),
           .actions = box(3, 1),
           .observation_clip = 5,
           .squash = true,
           .period = control.period,
           .control = control},
          {{weighted("linear", 1, size, 150),
            {"layer_norm", 1e-5},
            {"elu", 1},
            weighted("gru", 3, 150, 21),
            {"gelu"},
            weighted("lstm", 4, 21, 35),
            weighted("linear", 1, 35, 3)},
           RunningMoments(9, std::vector<double>(size, 0.1), std::vector<double>(size, 0.5))}};
}

inline Controller small_controller(const Policy& policy = small_policy()) {
  return {policy, {"knee", "roll", "pitch"}, {"heel", "toe"}};
}

// Its sensors at a tick, in the order of small_controller.
struct Frame {
  explicit Frame(int tick) : sway((tick * 7 % 11 - 5) / 50.0) {}

  Readings readings() const {
    Readings result;
    result.orientation = orientation;
    result.angular_velocity = spin;
    result.acceleration = acceleration;
    result.joint_positions = positions;
    result.joint_velocities = velocities;
    result.joint_efforts = efforts;
    result.foot_forces = forces;
    result.command = command;
    return result;
  }

  double sway;
  std::array<double, 4> orientation{1, sway, 0, 0};
  std::array<double, 3> spin{sway, 0.1, -sway}, acceleration{sway, 0.3, 9.7};
  std::array<double, 3> positions{sway - 1.4, 2 * sway, 0.7 - sway}, velocities{sway, 1, -1};
  std::array<double, 3> efforts{1, sway, 2}, command{0.5, 0, sway};
  std::array<double, 2> forces{100 * sway, 5};
};

}  // namespace abreast::test
