// Plans that are made once for given arrays, and then replayed: copies and bounds checks.
#pragma once

#include <memory>
#include <span>

#include "abreast/layout.h"
#include "abreast/transform.h"

namespace abreast {

// What to do with a value that a cast to or from an integer type would change.
enum class Inexact {
  refuse,
  allow,  // Floats round to nearest. Integers round towards zero and saturate, and NaN gives zero.
};

// Copies one array per leaf to another, casting and transforming on the way, in one pass. With
// Layout::unflatten on one side, that is flattening or unflattening.
//
// Every array has the same leading batch axes, and then its leaf's shape. Strides and dtypes are
// free, and sources may overlap targets. The arrays and the transform must outlive the plan; the
// transform's values may change in between, but not which stages it has.
class Transfer {
 public:
  // Throws std::invalid_argument with the leaf's path, the expected and the actual shape.
  Transfer(const Layout& layout, std::span<const ArrayRef> sources,
           std::span<const ArrayRef> targets, const Transform* transform = nullptr,
           Inexact inexact = Inexact::refuse);
  Transfer(Transfer&&) noexcept;
  Transfer& operator=(Transfer&&) noexcept;
  ~Transfer();

  // Allocates nothing. Throws std::invalid_argument, before anything is written, only to refuse an
  // inexact value: never between floating-point types, nor with Inexact::allow.
  void run() const;

  // Says that the sources whose ArrayRef::block was `block` now lie `bytes` further on.
  void move_sources(int block, std::ptrdiff_t bytes) noexcept;

 private:
  struct Plan;
  std::unique_ptr<Plan> plan_;
};

// Whether one array per leaf is within the clipping bounds of a transform. NaN is not.
class BoundsCheck {
 public:
  BoundsCheck(const Layout& layout, std::span<const ArrayRef> sources, const Transform& bounds);
  BoundsCheck(BoundsCheck&&) noexcept;
  BoundsCheck& operator=(BoundsCheck&&) noexcept;
  ~BoundsCheck();

  bool run() const noexcept;
  void move_sources(int block, std::ptrdiff_t bytes) noexcept;

 private:
  struct Plan;
  std::unique_ptr<Plan> plan_;
};

}  // namespace abreast
