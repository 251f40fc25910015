// The driver's command line.
#pragma once

#include <optional>

#include "abreast/supervisor.h"
#include "words.h"

namespace abreast::unitree {

extern const char* const kUsage;

struct Options {
  // Throws std::invalid_argument.
  static Options parse(Words words);

  struct FootSensor {
    double zero, newtons_per_count;
  };

  bool help = false;
  std::vector<std::string> policies;
  std::string interface, log;
  unsigned domain = 0;
  SupervisorSettings supervisor{.min_stiffness = 40, .min_damping = 2};
  std::array<double, 3> speeds{0.5, 0.3, 0.8};  // at the ends of the sticks' travel
  std::optional<FootSensor> foot_sensor;
  bool ignore_checksum = false, lockstep = false;
};

}  // namespace abreast::unitree
