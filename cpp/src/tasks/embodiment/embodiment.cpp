#include "tasks/embodiment/embodiment.h"

#include <cmath>

namespace abreast::tasks {
namespace {

constexpr int kMostSteps = 1000;  // in a control period, or in a delay

int checked_frame_skip(const LocomotionSettings& settings) {
  const double timestep = settings.physics.timestep, steps = settings.control.period / timestep;
  require(steps > 0.5 && steps < kMostSteps + 0.5 && std::abs(steps - std::round(steps)) < 1e-6,
          "the control period must be from 1 to 1000 whole physics steps");
  for (const auto& [least, most] :
       {settings.randomisation.actuator_delay, settings.randomisation.sensor_delay}) {
    require(0 <= least && least <= most,
            "the range of a delay must have its lower end first, and at least 0");
    require(most <= kMostSteps * timestep, "a delay must be at most 1000 physics steps");
  }
  return static_cast<int>(std::lround(steps));
}

}  // namespace

Embodiment::Embodiment(Model given_scene, LocomotionSettings given, control::Drive given_drive)
    : scene(std::move(given_scene)),
      settings(std::move(given)),
      drive(std::move(given_drive)),
      frame_skip(checked_frame_skip(settings)),
      anatomy(model(), settings),
      height_(std::make_shared<const Program::Function::element_type>(
          [this](double x, double y) { return ground().height(x, y); })) {}

const Ground& Embodiment::ground() const { return ground_ ? *ground_ : ground_.emplace(model()); }

Value Embodiment::ground_height(Value x, Value y) const {
  return ground().is_level() ? ground().height(0, 0) : Graph::call(height_, x, y);
}

}  // namespace abreast::tasks
