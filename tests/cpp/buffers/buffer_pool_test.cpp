#include "abreast/buffer_pool.h"

#include <cstdint>
#include <cstring>
#include <set>
#include <thread>
#include <vector>

#include "check.h"

using abreast::BufferPool;

TEST_CASE("a block is aligned and reused only when nothing refers to it") {
  BufferPool pool(100);
  auto first = pool.acquire();
  const std::byte* address = first.get();
  CHECK(reinterpret_cast<std::uintptr_t>(address) % 64 == 0);
  std::shared_ptr<std::byte> view(first, first.get() + 8);
  first.reset();
  const auto second = pool.acquire();
  CHECK(second.get() != address);
  view.reset();
  CHECK(pool.acquire().get() == address);
}

TEST_CASE("a block outlives its pool") {
  const auto block = BufferPool(64).acquire();
  std::memset(block.get(), 7, 64);
  const auto other = BufferPool(64).acquire();
  CHECK(other.get() != block.get());
  CHECK(block.get()[63] == std::byte{7});
}

TEST_CASE("many held blocks are distinct and not hoarded afterwards") {
  BufferPool pool(64);
  std::vector<std::shared_ptr<std::byte>> held(100'000);
  std::set<std::byte*> addresses;
  for (auto& block : held) addresses.insert((block = pool.acquire()).get());
  CHECK(addresses.size() == held.size());
  held.clear();
  CHECK(pool.idle_blocks() == 256);
}

TEST_CASE("threads never share a block") {
  BufferPool pool(sizeof(int));
  bool intact[2] = {true, true};
  const auto work = [&](int thread) {
    for (int round = 0; round < 50'000; ++round) {
      const auto block = pool.acquire();
      volatile int* mark = reinterpret_cast<int*>(block.get());
      *mark = thread;
      pool.acquire();
      intact[thread] = intact[thread] && *mark == thread;
    }
  };
  std::thread other(work, 1);
  work(0);
  other.join();
  CHECK(intact[0]);
  CHECK(intact[1]);
}
