// The last few frames of a signal, side by side with the oldest first.
//
// Frames are shifted, not kept in a ring, so that a history is always ready to be read as one flat
// row. Nothing here allocates.
#pragma once

#include <cstddef>
#include <span>

namespace abreast {

// What stands for the frames before an episode's first.
enum class HistoryFill { first_frame, zeros };

// The histories of a batch. `earlier` may be the same memory as `later`. Strides are in bytes.
struct HistoryStep {
  const std::byte* earlier;  // Not read in a row that restarts.
  std::ptrdiff_t earlier_stride;
  const std::byte* frames;
  std::ptrdiff_t frame_stride;
  std::byte* later;
  std::ptrdiff_t later_stride;
  std::size_t rows;
  std::size_t frame_bytes;
  std::size_t depth;
  const bool* restart;  // For each row, whether its frame begins an episode. Null: none does.
  HistoryFill fill;
};

// Drops each row's oldest frame, and appends its new one.
void advance_history(const HistoryStep& step) noexcept;

// The same for one history, in place. Its length must be a multiple of the frame's.
template <class T>
void advance_history(std::span<T> history, std::span<const T> frame, bool restart = false,
                     HistoryFill fill = HistoryFill::first_frame) noexcept {
  if (frame.empty()) return;
  std::byte* bytes = std::as_writable_bytes(history).data();
  advance_history({bytes, 0, std::as_bytes(frame).data(), 0, bytes, 0, 1, frame.size_bytes(),
                   history.size() / frame.size(), &restart, fill});
}

}  // namespace abreast
