// The checks that every tick's readings must pass for the motors to stay under power.
#pragma once

#include "abreast/supervisor.h"

namespace abreast::supervisor {

struct Finding {
  Supervisor::Fault fault = Supervisor::Fault::kNone;
  const char* culprit = "";
};

// Whether a reading has this size, and only values that a sensor could give.
bool is_sound(std::span<const double> reading, std::size_t size) noexcept;

class Monitor {
 public:
  explicit Monitor(const SupervisorSettings& settings);

  // Call this at every tick, in any mode, since it also follows the robot's attitude. `age` is that
  // of the readings, and `elapsed` the time since the last call.
  Finding check(const Readings& readings, std::span<const JointControl> joints, double age,
                double elapsed) noexcept;

 private:
  using Vector = std::array<double, 3>;

  // Returns the name of the reading that prevents it, or null.
  const char* update_up(const Readings& readings, double elapsed) noexcept;

  double max_age_, max_overshoot_;
  bool can_fall_;
  double least_cosine_;  // of the tilt
  Vector upright_;
  Vector up_{};  // the world's z axis in the IMU's frame, or zero if it is unknown
};

}  // namespace abreast::supervisor
