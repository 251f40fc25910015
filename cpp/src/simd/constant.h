// A number that kernels of either precision broadcast without converting it first.
#pragma once

namespace abreast {

struct Constant {
  Constant() = default;
  // Only baseline code makes these.
  Constant(double value) : wide(value), narrow(static_cast<float>(value)) {}

  double wide = 0;
  float narrow = 0;
};

}  // namespace abreast
