// The fixed-rate loop.
#pragma once

#include <abreast/supervisor.h>

#include <array>

#include "driver.h"

// Stands the robot up, runs the first policy for `ticks` periods or until a fault, and leaves the
// motors damping. `command` is forward and left in m/s, and turning in rad/s. Returns how long each
// of the policy's ticks took, in microseconds.
std::vector<double> run_loop(abreast::Supervisor& supervisor, Driver& driver, double period,
                             std::array<double, 3> command, std::size_t ticks);
