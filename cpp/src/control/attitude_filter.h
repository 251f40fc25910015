// Mahony's explicit complementary filter: integrates the gyroscope, and steers the estimate so that
// "up" agrees with the accelerometer. Heading is not observable: it starts at zero, and drifts.
#pragma once

#include "control/geometry.h"

namespace abreast::control {

struct AttitudeFilter {
  static constexpr std::size_t kSize = 7;

  static AttitudeFilter from_values(const Values& values);
  Values to_values() const;

  // That of a level robot, unless the accelerometer feels about one g and so shows the tilt.
  static AttitudeFilter starting_from(const VectorOf<Value>& acceleration,
                                      const Rotation& mounting);
  void update(const VectorOf<Value>& angular_velocity, const VectorOf<Value>& acceleration,
              double period, double gain, double bias_gain);

  RotationOf<Value> attitude{1, 0, 0, 0};
  VectorOf<Value> gyro_bias{};
};

}  // namespace abreast::control
