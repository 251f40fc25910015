// Mahony's explicit complementary filter: integrates the gyroscope, and steers the estimate so that
// "up" agrees with the accelerometer. Heading is not observable: it starts at zero, and drifts.
#pragma once

#include "control/geometry.h"

namespace abreast::control {

struct AttitudeFilter {
  static AttitudeFilter load(const double* numbers);
  void store(double* numbers) const;

  // Level, unless the accelerometer feels about one g and so shows the tilt.
  static AttitudeFilter starting_from(const Vector& acceleration);
  void update(const Vector& angular_velocity, const Vector& acceleration, double period,
              double gain, double bias_gain);

  Rotation attitude{1, 0, 0, 0};
  Vector gyro_bias{};
};

}  // namespace abreast::control
