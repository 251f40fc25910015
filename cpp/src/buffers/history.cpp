#include "abreast/history.h"

#include <cstring>

namespace abreast {

// This only moves bytes, which the C library already does on the widest vectors there are.
void advance_history(const HistoryStep& step) noexcept {
  const std::size_t bytes = step.frame_bytes;
  if (step.depth == 0 || bytes == 0) return;
  const std::size_t kept = (step.depth - 1) * bytes;
  for (std::ptrdiff_t row = 0; row < static_cast<std::ptrdiff_t>(step.rows); ++row) {
    const std::byte* frame = step.frames + row * step.frame_stride;
    std::byte* later = step.later + row * step.later_stride;
    if (step.restart == nullptr || !step.restart[row]) {
      std::memmove(later, step.earlier + row * step.earlier_stride + bytes, kept);
    } else if (step.fill == HistoryFill::zeros) {
      std::memset(later, 0, kept);
    } else {
      for (std::size_t done = 0; done < kept; done += bytes)
        std::memcpy(later + done, frame, bytes);
    }
    std::memcpy(later + kept, frame, bytes);
  }
}

}  // namespace abreast
