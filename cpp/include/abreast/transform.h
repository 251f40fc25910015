// Clipping and normalisation of flat rows, in one pass on the chosen instruction set.
#pragma once

#include <limits>
#include <map>
#include <span>
#include <vector>

#include "abreast/layout.h"

namespace abreast {

struct Kernels;
struct Stages;

// What happens to each element of a row of size() values:
//   forward:  y = limit((clip(x) - centre) / radius)
//   inverse:  x = clip(y * radius + centre)
// Stages that were never set do nothing. The arithmetic is float64 without fused operations,
// rounded once to the output's type, so the bits are the same on every machine. NaN stays NaN.
//
// Setters throw std::invalid_argument. apply() and contains() allocate nothing, take no lock and
// make no system call.
class Transform {
 public:
  enum class Direction { forward, inverse };
  // For an element whose bounds are infinite or equal, which gives no scale.
  enum class Unscalable { refuse, pass_through };

  explicit Transform(std::size_t size, Direction direction = Direction::forward);

  Transform& clip_to(const Layout& layout);
  Transform& clip_to(std::span<const double> low, std::span<const double> high);

  // Maps the layout's bounds onto [-1, 1]; a value within them never lands outside.
  Transform& normalize_by(const Layout& layout, Unscalable unscalable = Unscalable::refuse);
  // Each radius must be finite and not zero. Only the first call allocates.
  Transform& normalize_by(std::span<const double> centre, std::span<const double> radius);

  // Keeps normalised values within [-limit, limit].
  Transform& limit_to(double limit);

  std::size_t size() const noexcept { return size_; }
  bool clips() const noexcept { return clips_; }
  bool normalizes() const noexcept { return !centre_.empty(); }

  // `input` and `output` hold the same whole number of rows; if not, returns false and writes
  // nothing. They are the same memory or do not overlap.
  bool apply(std::span<const float> input, std::span<float> output) const noexcept;
  bool apply(std::span<const float> input, std::span<double> output) const noexcept;
  bool apply(std::span<const double> input, std::span<float> output) const noexcept;
  bool apply(std::span<const double> input, std::span<double> output) const noexcept;

  // Whether `rows` is whole rows, within the clipping bounds and free of NaN.
  bool contains(std::span<const float> rows) const noexcept;
  bool contains(std::span<const double> rows) const noexcept;

 private:
  friend struct Conversion;

  template <class In, class Out>
  bool apply_to_rows(std::span<const In> input, std::span<Out> output) const noexcept;
  template <class In>
  bool contains_rows(std::span<const In> rows) const noexcept;
  void require_size(std::size_t size) const;
  void set_bounds(std::size_t index, Number low, Number high);

  // The parameters from element `first` on.
  Stages stages(std::size_t first) const noexcept;
  std::pair<Number, Number> exact_bounds(std::size_t index) const noexcept;

  const Kernels* kernels_;
  std::size_t size_;
  Direction direction_;
  bool clips_ = false;
  std::vector<double> low_, high_, centre_, radius_;
  std::vector<float> low_float_, high_float_;
  std::map<std::size_t, std::pair<Number, Number>> beyond_double_;  // Bounds that low_ rounds.
  double limit_ = std::numeric_limits<double>::infinity();
};

}  // namespace abreast
