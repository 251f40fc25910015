// The mean and variance of a stream of rows.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "abreast/transform.h"

namespace abreast {

// Accumulates in float64, with the same bits on every machine. Until the first update the mean is
// 0 and the variance 1.
class RunningMoments {
 public:
  explicit RunningMoments(std::size_t size);
  // Continues from earlier statistics. Throws std::invalid_argument if they are not valid.
  RunningMoments(double count, std::vector<double> mean, std::vector<double> variance);

  // Versioned text with every bit. Statistics are frozen when loaded, since a policy expects the
  // ones that it was trained with.
  std::string to_json() const;
  static RunningMoments from_json(std::string_view text);

  // Takes in whole rows, unless frozen. Returns false, and changes nothing, if they are not whole
  // or would make a statistic NaN or infinite. Allocates nothing.
  bool update(std::span<const float> rows) noexcept;
  bool update(std::span<const double> rows) noexcept;

  // Makes the transform compute (x - mean) / sqrt(variance + epsilon).
  void configure(Transform& transform, double epsilon = 1e-8);

  bool frozen() const noexcept { return frozen_; }
  void set_frozen(bool frozen) noexcept { frozen_ = frozen; }

  double count() const noexcept { return count_; }
  std::span<const double> mean() const noexcept { return mean_; }
  std::span<const double> variance() const noexcept { return variance_; }

 private:
  bool update(const void* values, std::size_t count, bool is_double) noexcept;

  const Kernels* kernels_;
  double count_ = 0;
  bool frozen_ = false;
  std::vector<double> mean_, variance_;
  std::vector<double> next_mean_, next_variance_;  // Scratch.
};

}  // namespace abreast
