// Picks rows out of a matrix, as a minibatch does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace abreast {

// Rows that are each contiguous.
struct Rows {
  const std::byte* data;
  std::int64_t count;
  std::ptrdiff_t stride;  // Bytes from row to row.
  std::size_t bytes;      // In one row.
};

// Copies the chosen rows to `target`, one after another. A negative index counts from the end.
// Stops and returns false at an index that is out of range.
bool gather_rows(const Rows& rows, std::span<const std::int64_t> indices,
                 std::byte* target) noexcept;

}  // namespace abreast
