#include "abreast/rows.h"

#include <cstring>

namespace abreast {

bool gather_rows(const Rows& rows, std::span<const std::int64_t> indices,
                 std::byte* target) noexcept {
  for (std::int64_t index : indices) {
    if (index < 0) index += rows.count;
    if (index < 0 || index >= rows.count) return false;
    std::memcpy(target, rows.data + index * rows.stride, rows.bytes);
    target += rows.bytes;
  }
  return true;
}

}  // namespace abreast
