#include "abreast/transform.h"

#include <algorithm>
#include <cmath>

#include "base/memory.h"
#include "buffers/conversion.h"
#include "buffers/kernels.h"
#include "buffers/messages.h"

namespace abreast {
namespace {

template <class T>
Conversion::Side dense_rows(std::span<T> values, std::size_t columns) {
  return {const_cast<std::byte*>(std::as_bytes(values).data()), dtype_of<T>(), sizeof(T),
          static_cast<std::ptrdiff_t>(columns * sizeof(T))};
}

}  // namespace

Transform::Transform(std::size_t size, Direction direction)
    : kernels_(&kernels_for(chosen_target())), size_(size), direction_(direction) {
  require_memory(40 * static_cast<double>(size), "a transform of " + std::to_string(size));
  low_.assign(size, -INFINITY);
  high_.assign(size, INFINITY);
  low_float_.assign(size, -INFINITY);
  high_float_.assign(size, INFINITY);
}

void Transform::require_size(std::size_t size) const {
  if (size != size_) {
    refuse("", "expected " + std::to_string(size_) + " values, got " + std::to_string(size));
  }
}

void Transform::set_bounds(std::size_t index, Number low, Number high) {
  low_[index] = static_cast<double>(low);
  high_[index] = static_cast<double>(high);
  low_float_[index] = static_cast<float>(low);
  high_float_[index] = static_cast<float>(high);
  if (low_[index] != low || high_[index] != high) beyond_double_[index] = {low, high};
}

Transform& Transform::clip_to(const Layout& layout) {
  require_size(layout.size());
  beyond_double_.clear();
  for (const Leaf& leaf : layout.leaves()) {
    for (std::size_t index = 0; index < leaf.size; ++index) {
      set_bounds(leaf.offset + index, leaf.low(index), leaf.high(index));
    }
  }
  clips_ = true;
  return *this;
}

Transform& Transform::clip_to(std::span<const double> low, std::span<const double> high) {
  require_size(low.size());
  require_size(high.size());
  if (!std::ranges::equal(low, high, std::less_equal{})) {
    refuse("", "a bound is NaN, or a lower bound is above the upper");
  }
  beyond_double_.clear();
  for (std::size_t index = 0; index < size_; ++index) set_bounds(index, low[index], high[index]);
  clips_ = true;
  return *this;
}

Transform& Transform::normalize_by(const Layout& layout, Unscalable unscalable) {
  std::vector<double> centres(layout.size(), 0), radii(layout.size(), 1);
  for (const Leaf& leaf : layout.leaves()) {
    for (std::size_t index = 0; index < leaf.size; ++index) {
      const auto low = static_cast<double>(leaf.low(index));
      const auto high = static_cast<double>(leaf.high(index));
      if (std::isfinite(low) && std::isfinite(high) && low < high) {
        // Halves first, since the sum may overflow. The two distances differ only by rounding.
        const double centre = low / 2 + high / 2;
        centres[leaf.offset + index] = centre;
        radii[leaf.offset + index] = std::max(high - centre, centre - low);
      } else if (unscalable == Unscalable::refuse) {
        refuse(leaf.path, "element " + std::to_string(index) + " cannot be normalised by its " +
                              (low == high ? "equal" : "infinite") + " bounds [" +
                              number_text(low) + ", " + number_text(high) +
                              "]; ignore_unbounded passes such elements through");
      }
    }
  }
  return normalize_by(centres, radii);
}

Transform& Transform::normalize_by(std::span<const double> centre, std::span<const double> radius) {
  require_size(centre.size());
  require_size(radius.size());
  for (std::size_t index = 0; index < size_; ++index) {
    if (!std::isfinite(centre[index]) || !std::isfinite(radius[index]) || radius[index] == 0) {
      refuse("", "element " + std::to_string(index) + " cannot be normalised by centre " +
                     number_text(centre[index]) + " and radius " + number_text(radius[index]));
    }
  }
  centre_.assign(centre.begin(), centre.end());
  radius_.assign(radius.begin(), radius.end());
  return *this;
}

Transform& Transform::limit_to(double limit) {
  if (!(limit > 0)) refuse("", "the limit must be positive, got " + number_text(limit));
  limit_ = limit;
  return *this;
}

Stages Transform::stages(std::size_t first) const noexcept {
  Stages stages{.mode = clips_ ? Mode::clip : Mode::cast,
                .low = low_.data() + first,
                .high = high_.data() + first,
                .low_float = low_float_.data() + first,
                .high_float = high_float_.data() + first,
                .limit = limit_};
  if (normalizes()) {
    stages.mode = direction_ == Direction::forward ? Mode::normalize : Mode::denormalize;
    stages.centre = centre_.data() + first;
    stages.radius = radius_.data() + first;
  }
  return stages;
}

std::pair<Number, Number> Transform::exact_bounds(std::size_t index) const noexcept {
  const auto found = beyond_double_.find(index);
  if (found != beyond_double_.end()) return found->second;
  return {low_[index], high_[index]};
}

template <class In, class Out>
bool Transform::apply_to_rows(std::span<const In> input, std::span<Out> output) const noexcept {
  const std::size_t rows = input.size() / std::max<std::size_t>(size_, 1);
  if (input.size() != rows * size_ || output.size() != input.size()) return false;
  const Conversion all{
      dense_rows(input, size_), dense_rows(output, size_), rows, size_, this, 0, kernels_};
  const std::size_t tile = rows_per_tile(size_ * sizeof(Out));
  for (std::size_t row = 0; row < rows; row += tile) all.some_rows(row, tile).run();
  return true;
}

template <class In>
bool Transform::contains_rows(std::span<const In> rows) const noexcept {
  const std::size_t count = rows.size() / std::max<std::size_t>(size_, 1);
  const Conversion::Side side = dense_rows(rows, size_);
  return rows.size() == count * size_ &&
         Conversion{side, side, count, size_, this, 0, kernels_}.within_bounds();
}

bool Transform::apply(std::span<const float> input, std::span<float> output) const noexcept {
  return apply_to_rows(input, output);
}

bool Transform::apply(std::span<const float> input, std::span<double> output) const noexcept {
  return apply_to_rows(input, output);
}

bool Transform::apply(std::span<const double> input, std::span<float> output) const noexcept {
  return apply_to_rows(input, output);
}

bool Transform::apply(std::span<const double> input, std::span<double> output) const noexcept {
  return apply_to_rows(input, output);
}

bool Transform::contains(std::span<const float> rows) const noexcept { return contains_rows(rows); }

bool Transform::contains(std::span<const double> rows) const noexcept {
  return contains_rows(rows);
}

}  // namespace abreast
