#include "base/memory.h"

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "check.h"

TEST_CASE("storage is aligned and zeroed") {
  for (const std::size_t bytes : {0U, 1U, 100U, 1U << 20U}) {
    const auto block = abreast::allocate_aligned(bytes);
    CHECK(reinterpret_cast<std::uintptr_t>(block.get()) % abreast::kAlignment == 0);
    CHECK(std::all_of(block.get(), block.get() + bytes,
                      [](std::byte b) { return b == std::byte{}; }));
  }
}

TEST_CASE("a request beyond memory is refused by name") {
  CHECK_THROWS_WITH_AS(abreast::require_memory(1e18, "a huge batch"), Contains("a huge batch"),
                       std::invalid_argument);
}
