#include "buffers/strided_copies.h"

#include <algorithm>
#include <cstdint>

#include "buffers/kernels.h"
#include "buffers/messages.h"

namespace abreast {
namespace {

using Shape = std::span<const std::int64_t>;
using Axis = StridedCopy::Axis;

Shape shape_of(const ArrayRef& array) { return {array.shape, array.shape + array.axes}; }

bool is_empty(const ArrayRef& array) { return std::ranges::count(shape_of(array), 0) > 0; }

bool ends_with(Shape shape, Shape end) {
  return shape.size() >= end.size() && std::ranges::equal(shape.last(end.size()), end);
}

void require_shape(const Leaf& leaf, Shape batch, const ArrayRef& array, const char* role) {
  const Shape own = leaf.space->shape;
  const Shape actual = shape_of(array);
  if (actual.size() == batch.size() + own.size() && ends_with(actual, own) &&
      std::ranges::equal(actual.first(batch.size()), batch)) {
    return;
  }
  std::vector<std::int64_t> expected(batch.begin(), batch.end());
  expected.insert(expected.end(), own.begin(), own.end());
  refuse(leaf.path, std::string("expected ") + role + "shape " + shape_text(expected) + ", got " +
                        shape_text(array));
}

// The batch axes that most leaves have, so that a message blames the leaf that differs. This is
// Boyer and Moore's majority vote.
Shape usual_batch(const Layout& layout, std::span<const ArrayRef> arrays) {
  Shape usual;
  int lead = 0;
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const Shape shape = shape_of(arrays[index]);
    const std::size_t own = std::min(shape.size(), layout.leaves()[index].space->shape.size());
    const Shape batch = shape.first(shape.size() - own);
    if (lead == 0) usual = batch;
    lead += std::ranges::equal(usual, batch) ? 1 : -1;
  }
  return usual;
}

struct Extent {
  std::uintptr_t begin, end;
  bool is_target;
};

Extent extent_of(const ArrayRef& array, bool is_target) {
  const auto start = reinterpret_cast<std::uintptr_t>(array.data);
  Extent extent{start, start + item_size(array.dtype), is_target};
  for (int axis = 0; axis < array.axes; ++axis) {
    const std::int64_t reach = (array.shape[axis] - 1) * array.strides[axis];
    (reach < 0 ? extent.begin : extent.end) += reach;
  }
  return extent;
}

bool is_in_place(const ArrayRef& source, const ArrayRef& target) {
  return source.data == target.data && source.dtype == target.dtype &&
         std::equal(source.strides, source.strides + source.axes, target.strides);
}

// The axes of a pair from the innermost outwards, with those folded together that step evenly.
// The first is always one along which the transform's parameters are consecutive.
int fold_axes(const Leaf& leaf, const ArrayRef& source, const ArrayRef& target, bool has_parameters,
              Axis* axes) {
  const int batch_axes = source.axes - static_cast<int>(leaf.space->shape.size());
  std::int64_t parameter_stride = has_parameters ? 1 : 0;
  axes[0] = {1, static_cast<std::int64_t>(item_size(source.dtype)),
             static_cast<std::int64_t>(item_size(target.dtype)), parameter_stride};
  int count = 1;
  for (int index = source.axes - 1; index >= 0; --index) {
    if (index < batch_axes) parameter_stride = 0;
    const Axis axis{source.shape[index], source.strides[index], target.strides[index],
                    parameter_stride};
    parameter_stride *= axis.length;
    if (axis.length == 1) continue;
    Axis& inner = axes[count - 1];
    if (axis.source_stride == inner.source_stride * inner.length &&
        axis.target_stride == inner.target_stride * inner.length &&
        axis.parameter_stride == inner.parameter_stride * inner.length) {
      inner.length *= axis.length;
    } else if (inner.length == 1 && index >= batch_axes) {
      inner = axis;
    } else {
      axes[count++] = axis;
    }
  }
  return count;
}

StridedCopy make_copy(const Leaf& leaf, const ArrayRef& source, const ArrayRef& target,
                      const Transform* transform, const Kernels& kernels) {
  Axis axes[kMaxAxes + 1];
  const int count = fold_axes(leaf, source, target, transform != nullptr, axes);
  Axis* end = axes + count;
  Axis* rows_axis =
      std::find_if(axes + 1, end, [](Axis axis) { return axis.parameter_stride == 0; });
  Axis rows{1, 0, 0, 0};
  if (rows_axis != end) {
    rows = *rows_axis;
    end = std::copy(rows_axis + 1, end, rows_axis);
  }
  return {
      .matrix = {.source = {source.data, source.dtype, axes[0].source_stride, rows.source_stride},
                 .target = {target.data, target.dtype, axes[0].target_stride, rows.target_stride},
                 .rows = static_cast<std::size_t>(rows.length),
                 .count = static_cast<std::size_t>(axes[0].length),
                 .transform = transform,
                 .first = leaf.offset,
                 .kernels = &kernels},
      .outer = {std::make_reverse_iterator(end), std::make_reverse_iterator(axes + 1)},
      .leaf = &leaf,
      .block = source.block};
}

// Whether `next` is just more columns of `copy`, as neighbouring views of one buffer are.
bool continues(const StridedCopy& copy, const StridedCopy& next) {
  const Conversion &left = copy.matrix, &right = next.matrix;
  const auto adjoins = [&](const Conversion::Side& one, const Conversion::Side& other) {
    return one.at(0, left.count) == other.data && one.dtype == other.dtype &&
           one.step == other.step && one.stride == other.stride;
  };
  return copy.outer.empty() && next.outer.empty() && copy.block == next.block &&
         left.rows == right.rows && adjoins(left.source, right.source) &&
         adjoins(left.target, right.target) && is_safe_cast(left.source.dtype, left.target.dtype);
}

}  // namespace

void require_shapes(const Layout& layout, std::span<const ArrayRef> sources,
                    std::span<const ArrayRef> targets) {
  const auto leaves = layout.leaves();
  for (const std::size_t count : {sources.size(), targets.size()}) {
    if (count != leaves.size()) {
      refuse("", "expected " + std::to_string(leaves.size()) + " arrays, one for each leaf, got " +
                     std::to_string(count));
    }
  }
  const Shape batch = usual_batch(layout, sources);
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    require_shape(leaves[index], batch, sources[index], "");
  }
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    require_shape(leaves[index], batch, targets[index], "a destination of ");
  }
}

bool may_interfere(std::span<const ArrayRef> sources, std::span<const ArrayRef> targets) {
  if (std::ranges::equal(sources, targets, is_in_place)) return false;
  std::vector<Extent> extents;
  extents.reserve(2 * sources.size());
  for (std::size_t index = 0; index < sources.size(); ++index) {
    if (is_empty(sources[index])) continue;
    extents.push_back(extent_of(sources[index], false));
    extents.push_back(extent_of(targets[index], true));
  }
  std::ranges::sort(extents, {}, &Extent::begin);
  std::uintptr_t reached[2] = {0, 0};  // By sources, and by targets.
  for (const Extent& extent : extents) {
    if (extent.begin < reached[!extent.is_target]) return true;
    reached[extent.is_target] = std::max(reached[extent.is_target], extent.end);
  }
  return false;
}

std::vector<StridedCopy> make_copies(const Layout& layout, std::span<const ArrayRef> sources,
                                     std::span<const ArrayRef> targets,
                                     const Transform* transform) {
  if (transform != nullptr && transform->size() != layout.size()) {
    refuse("", "the layout has " + std::to_string(layout.size()) + " values and the transform " +
                   std::to_string(transform->size()));
  }
  const Kernels& kernels = kernels_for(chosen_target());
  std::vector<StridedCopy> copies;
  copies.reserve(sources.size());
  for (std::size_t index = 0; index < sources.size(); ++index) {
    if (is_empty(sources[index])) continue;
    StridedCopy copy =
        make_copy(layout.leaves()[index], sources[index], targets[index], transform, kernels);
    if (!copies.empty() && continues(copies.back(), copy)) {
      copies.back().matrix.count += copy.matrix.count;
    } else {
      copies.push_back(std::move(copy));
    }
  }
  return copies;
}

void move_sources(std::span<StridedCopy> copies, int block, std::ptrdiff_t bytes) noexcept {
  for (StridedCopy& copy : copies) {
    if (copy.block == block) copy.matrix.source.data += bytes;
  }
}

}  // namespace abreast
