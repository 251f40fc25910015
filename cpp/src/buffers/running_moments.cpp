#include "abreast/running_moments.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/memory.h"
#include "buffers/kernels.h"
#include "buffers/messages.h"

namespace abreast {
namespace {

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

std::vector<double> filled(std::size_t size, double value) {
  require_memory(32 * static_cast<double>(size), "statistics of " + std::to_string(size));
  return std::vector<double>(size, value);
}

}  // namespace

RunningMoments::RunningMoments(std::size_t size)
    : RunningMoments(0, filled(size, 0), filled(size, 1)) {}

RunningMoments::RunningMoments(double count, std::vector<double> mean, std::vector<double> variance)
    : kernels_(&kernels_for(chosen_target())),
      count_(count),
      mean_(std::move(mean)),
      variance_(std::move(variance)),
      next_mean_(mean_.size()),
      next_variance_(mean_.size()) {
  if (mean_.size() != variance_.size()) {
    refuse("", "there are " + std::to_string(mean_.size()) + " means and " +
                   std::to_string(variance_.size()) + " variances");
  }
  if (!std::isfinite(count) || count < 0 || !all_finite(mean_) || !all_finite(variance_) ||
      std::ranges::any_of(variance_, [](double value) { return value < 0; })) {
    refuse("", "statistics must be finite, and the count and variances not negative");
  }
}

bool RunningMoments::update(std::span<const float> rows) noexcept {
  return update(rows.data(), rows.size(), false);
}

bool RunningMoments::update(std::span<const double> rows) noexcept {
  return update(rows.data(), rows.size(), true);
}

bool RunningMoments::update(const void* values, std::size_t count, bool is_double) noexcept {
  const std::size_t size = mean_.size();
  if (count == 0) return true;
  if (size == 0 || count % size != 0) return false;
  if (frozen_) return true;
  const std::size_t rows = count / size;
  kernels_->moments[is_double](values, rows, size, next_mean_.data(), next_variance_.data());

  // Chan's rule for merging two samples, in shares of the total so that no term grows with it.
  const double total = count_ + static_cast<double>(rows);
  const double old_share = count_ / total, new_share = static_cast<double>(rows) / total;
  for (std::size_t index = 0; index < size; ++index) {
    const double shift = next_mean_[index] - mean_[index];
    next_mean_[index] = mean_[index] + shift * new_share;
    next_variance_[index] = variance_[index] * old_share + next_variance_[index] / total +
                            (shift * old_share) * (shift * new_share);
  }
  if (!all_finite(next_mean_) || !all_finite(next_variance_)) return false;
  std::ranges::copy(next_mean_, mean_.begin());
  std::ranges::copy(next_variance_, variance_.begin());
  count_ = total;
  return true;
}

void RunningMoments::configure(Transform& transform, double epsilon) {
  if (!(epsilon > 0)) refuse("", "epsilon must be positive, got " + number_text(epsilon));
  std::vector<double>& deviation = next_variance_;
  std::ranges::transform(variance_, deviation.begin(),
                         [&](double variance) { return std::sqrt(variance + epsilon); });
  transform.normalize_by(mean_, deviation);
}

}  // namespace abreast
