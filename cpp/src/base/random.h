// Counter-based random numbers: the n-th of a stream is a hash of its key and n. A stream is two
// words of plain state, and no stream is a shifted copy of another.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace abreast {

struct Random {
  // The stream number `stream` of a seed.
  static Random from_seed(std::uint64_t seed, std::uint64_t stream) {
    return {mix(mix(seed) ^ mix(~stream)), 0};
  }

  // SplitMix64's finaliser (Steele, Lea and Flood, 2014), a bijection.
  static std::uint64_t mix(std::uint64_t x) {
    x += 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30U) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27U) * 0x94D049BB133111EB;
    return x ^ x >> 31U;
  }

  std::uint64_t bits() { return mix(key ^ mix(counter++)); }

  // In [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * (static_cast<double>(bits() >> 11U) * 0x1p-53);
  }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  std::uint64_t key;
  std::uint64_t counter;
};

}  // namespace abreast
