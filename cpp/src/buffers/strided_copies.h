// Reduces pairs of strided arrays to as few and as large matrices as their strides allow.
#pragma once

#include <span>
#include <vector>

#include "buffers/conversion.h"

namespace abreast {

// A matrix, repeated along the axes that could not be folded into it.
struct StridedCopy {
  struct Axis {
    std::int64_t length;
    std::int64_t source_stride, target_stride;  // In bytes.
    std::int64_t parameter_stride;              // In elements of the transform; 0 on batch axes.
  };

  // Calls `visit` on `part`, some rows of `matrix`, at each outer index until it returns false.
  template <class Visit>
  bool each(Conversion part, Visit visit, std::size_t depth = 0) const {
    if (depth == outer.size()) return visit(part);
    const Axis& axis = outer[depth];
    for (std::int64_t index = 0; index < axis.length; ++index) {
      if (!each(part, visit, depth + 1)) return false;
      part.source.data += axis.source_stride;
      part.target.data += axis.target_stride;
      part.first += axis.parameter_stride;
    }
    return true;
  }

  Conversion matrix;
  std::vector<Axis> outer;
  const Leaf* leaf;  // The first, if several were joined; only safe casts are.
  int block;
};

// Throws std::invalid_argument unless the shapes agree with the layout and with each other.
void require_shapes(const Layout& layout, std::span<const ArrayRef> sources,
                    std::span<const ArrayRef> targets);

// Whether writing a target could change a source element that is yet to be read.
bool may_interfere(std::span<const ArrayRef> sources, std::span<const ArrayRef> targets);

std::vector<StridedCopy> make_copies(const Layout& layout, std::span<const ArrayRef> sources,
                                     std::span<const ArrayRef> targets, const Transform* transform);

void move_sources(std::span<StridedCopy> copies, int block, std::ptrdiff_t bytes) noexcept;

}  // namespace abreast
