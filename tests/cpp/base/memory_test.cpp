#include "base/memory.h"

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "check.h"

TEST(storage_is_aligned_and_zeroed) {
  for (const std::size_t bytes : {0U, 1U, 100U, 1U << 20U}) {
    const auto block = abreast::allocate_aligned(bytes);
    CHECK(reinterpret_cast<std::uintptr_t>(block.get()) % abreast::kAlignment == 0);
    CHECK(std::all_of(block.get(), block.get() + bytes,
                      [](std::byte b) { return b == std::byte{}; }));
  }
}

TEST(a_request_beyond_memory_is_refused_by_name) {
  CHECK_THROWS(std::invalid_argument, "a huge batch",
               abreast::require_memory(1e18, "a huge batch"));
}
