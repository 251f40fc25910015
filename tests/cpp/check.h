// doctest, and the one assertion that it lacks: its own Approx has only a relative tolerance.
#pragma once

#include <doctest.h>

#include <cmath>
#include <ostream>

using doctest::Contains;

#define CHECK_NEAR(actual, expected, tolerance) CHECK_LE(std::abs((actual) - (expected)), tolerance)
