// The fixed-rate loop.
#pragma once

#include <array>

#include "driver.h"

struct LoopRecord {
  std::vector<double> latencies;  // of each tick, in microseconds
  int missed_deadlines = 0, faults = 0;
  bool gave_up = false;
};

// `command` is forward and left in m/s, and turning in rad/s. It leaves the motors damping.
LoopRecord run_loop(abreast::Controller& controller, Driver& driver, std::array<double, 3> command,
                    std::size_t ticks);
