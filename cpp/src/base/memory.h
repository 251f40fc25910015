// Aligned storage, and the check that a request fits this machine.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace abreast {

// A cache line, which is also the widest vector.
inline constexpr std::size_t kAlignment = 64;

constexpr std::size_t aligned_size(std::size_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

// Zeroed bytes at kAlignment. Pages of a large block cost no memory until they are written.
std::shared_ptr<std::byte> allocate_aligned(std::size_t bytes);

// Throws std::invalid_argument, naming `what`, if this process cannot have that much memory. The
// size is a double so that a caller's product of counts cannot overflow.
void require_memory(double bytes, const std::string& what);

// Asks for memory that will be used soon. It stays out of the first cache, which is in use.
inline void fetch_ahead(const void* start, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += kAlignment)
    __builtin_prefetch(static_cast<const char*>(start) + at, 0, 2);
}

}  // namespace abreast
