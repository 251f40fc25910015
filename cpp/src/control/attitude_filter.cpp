#include "control/attitude_filter.h"

namespace abreast::control {
namespace {

constexpr double kGravity = 9.81;

}  // namespace

AttitudeFilter AttitudeFilter::from_values(const Values& values) {
  return {rotation_at(values.data()), vector_at(values.data() + 4)};
}

Values AttitudeFilter::to_values() const {
  Values values = values_of(attitude);
  values.insert(values.end(), gyro_bias.begin(), gyro_bias.end());
  return values;
}

AttitudeFilter AttitudeFilter::starting_from(const VectorOf<Value>& acceleration,
                                             const Rotation& mounting) {
  if (mounting != Rotation{1, 0, 0, 0}) {
    const auto [w, x, y, z] = mounting;
    const RotationOf<Value> base =
        starting_from(into<Value>({w, -x, -y, -z}, acceleration), {1, 0, 0, 0}).attitude;
    return {normalized(compose<Value>(base, {w, x, y, z}))};
  }
  const Value felt = length(acceleration);
  const Value shows_tilt = math::abs(felt - kGravity) < 0.2 * kGravity;
  // The least rotation that takes the acceleration to z. Upside down, any half turn will do.
  const auto [x, y, z] = acceleration;
  const RotationOf<Value> least = normalized<Value>({felt + z, y, -x, 0});
  const Rotation half_turn{0, 1, 0, 0};
  AttitudeFilter filter;
  for (int i = 0; i < 4; ++i) {
    filter.attitude[i] =
        select(shows_tilt, select(felt + z > 1e-9, least[i], half_turn[i]), filter.attitude[i]);
  }
  return filter;
}

void AttitudeFilter::update(const VectorOf<Value>& angular_velocity,
                            const VectorOf<Value>& acceleration, double period, double gain,
                            double bias_gain) {
  // In free fall the accelerometer says nothing about "up".
  const Value felt = length(acceleration);
  const Value weight = select(felt > 0.1 * kGravity, 1 / felt, 0);
  const VectorOf<Value> error = cross(down_in(attitude), acceleration);
  VectorOf<Value> turn{};
  for (int i = 0; i < 3; ++i) {
    gyro_bias[i] = gyro_bias[i] - bias_gain * weight * error[i] * period;
    turn[i] = (angular_velocity[i] - gyro_bias[i] + gain * weight * error[i]) * period;
  }
  attitude = turned(attitude, turn);
}

}  // namespace abreast::control
