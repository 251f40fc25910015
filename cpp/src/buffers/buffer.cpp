#include "abreast/buffer.h"

#include <utility>

#include "base/memory.h"

namespace abreast {

std::vector<std::size_t> Buffer::segment_starts(const Layout& layout, std::size_t rows) {
  double row_bytes = 0;
  for (const Segment& segment : layout.segments()) {
    row_bytes += static_cast<double>(segment.size * item_size(segment.dtype));
  }
  require_memory(row_bytes * static_cast<double>(rows),
                 "a buffer of " + std::to_string(rows) + " rows");
  std::vector<std::size_t> starts = {0};
  for (const Segment& segment : layout.segments()) {
    starts.push_back(starts.back() + aligned_size(rows * segment.size * item_size(segment.dtype)));
  }
  return starts;
}

Buffer::Buffer(const Layout& layout, std::size_t rows) : Buffer(layout, rows, nullptr) {
  storage_ = allocate_aligned(starts_.back());
}

Buffer::Buffer(const Layout& layout, std::size_t rows, std::shared_ptr<std::byte> storage)
    : layout_(layout),
      rows_(rows),
      starts_(segment_starts(layout, rows)),
      storage_(std::move(storage)) {}

std::byte* Buffer::address(const Leaf& leaf, std::size_t row) const noexcept {
  const Segment& segment = layout_.segments()[leaf.segment];
  return storage_.get() + starts_[leaf.segment] +
         (row * segment.size + leaf.segment_offset) * item_size(segment.dtype);
}

std::vector<ArrayRef> Buffer::leaves() const {
  std::vector<ArrayRef> views;
  for (const Leaf& leaf : layout_.leaves()) {
    std::vector<std::int64_t> shape = leaf.space->shape;
    shape.insert(shape.begin(), static_cast<std::int64_t>(rows_));
    ArrayRef& view =
        views.emplace_back(ArrayRef::dense(address(leaf, 0), leaf.space->dtype, shape));
    view.strides[0] = address(leaf, 1) - address(leaf, 0);
  }
  return views;
}

}  // namespace abreast
