#include "threads/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "check.h"

using abreast::ThreadPool;

TEST_CASE("every job of every round runs once") {
  for (const int workers : {1, 2, 5}) {
    ThreadPool pool(workers);
    for (int round = 0; round < 2000; ++round) {
      std::vector<int> runs(round % 13);
      pool.run(static_cast<int>(runs.size()), [&](int, int index) { ++runs[index]; }, [] {});
      CHECK(std::ranges::count(runs, 1) == std::ssize(runs));
    }
  }
}

TEST_CASE("workers run at once even after they slept") {
  ThreadPool pool(3);
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> arrived = 0;
    std::atomic<unsigned> workers_seen = 0;
    const auto meet = [&](int worker, int) {
      workers_seen |= 1U << static_cast<unsigned>(worker);
      for (++arrived; arrived < 3;) std::this_thread::yield();
    };
    pool.run(3, meet, [] {});
    CHECK(workers_seen == 0b111);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}
