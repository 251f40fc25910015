// The built-in reward terms and terminations.
#pragma once

#include "abreast/locomotion.h"

namespace abreast::locomotion {

// What rewards need beyond the state.
struct Stride {
  const double* earlier_air_times;  // before this step
  const double* earlier_climbs;     // each foot's upward speed then
  double phase;                     // of the gait clock
  bool terminated;
};

class Judge {
 public:
  explicit Judge(const LocomotionSettings& settings);

  // Of the terms that have a weight.
  std::vector<std::string> names() const;
  // Writes each weighted term, and returns their sum.
  double reward(const LocomotionState& state, const Stride& stride, double* terms) const;
  bool has_failed(const LocomotionState& state, bool hit_fragile) const;

 private:
  const LocomotionSettings& settings_;
  std::vector<double> weights_;  // of every term
  std::vector<double> defaults_, soft_low_, soft_high_;
  double most_gravity_z_;  // in the base's frame, at the greatest tilt
};

}  // namespace abreast::locomotion
