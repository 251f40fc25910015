// Memory for a batch of values of one layout.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "abreast/layout.h"

namespace abreast {

// Each of the layout's segments is a (rows, size) matrix that starts on a 64-byte boundary. With
// one dtype there is one segment, and that is the flat form. Copies share the memory.
class Buffer {
 public:
  // Where each segment starts, in bytes, and last the size of the whole buffer. Throws
  // std::invalid_argument if this process cannot have that much memory.
  static std::vector<std::size_t> segment_starts(const Layout& layout, std::size_t rows);

  // Zeroed.
  explicit Buffer(const Layout& layout, std::size_t rows = 1);
  // On a block of segment_starts().back() bytes, such as one from a BufferPool.
  Buffer(const Layout& layout, std::size_t rows, std::shared_ptr<std::byte> storage);

  const Layout& layout() const noexcept { return layout_; }
  std::size_t rows() const noexcept { return rows_; }
  const std::shared_ptr<std::byte>& storage() const noexcept { return storage_; }

  // Each leaf with shape (rows, ...), as a Transfer takes them.
  std::vector<ArrayRef> leaves() const;

  // All rows. Empty unless every leaf has type T.
  template <class T>
  std::span<T> flat() const noexcept {
    const auto segments = layout_.segments();
    if (segments.size() != 1 || segments[0].dtype != dtype_of<T>()) return {};
    return {reinterpret_cast<T*>(storage_.get()), rows_ * layout_.size()};
  }

  // One row of one of the layout's leaves. Empty if it is not of type T or there is no such row.
  template <class T>
  std::span<T> values(const Leaf& leaf, std::size_t row = 0) const noexcept {
    if (leaf.space->dtype != dtype_of<T>() || row >= rows_) return {};
    return {reinterpret_cast<T*>(address(leaf, row)), leaf.size};
  }

 private:
  std::byte* address(const Leaf& leaf, std::size_t row) const noexcept;

  Layout layout_;
  std::size_t rows_;
  std::vector<std::size_t> starts_;
  std::shared_ptr<std::byte> storage_;
};

}  // namespace abreast
