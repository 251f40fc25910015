#include "threads/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>
#include <vector>

#include "base/memory.h"
#include "base/system.h"

namespace abreast {
namespace {

// How many forks lie between this process and the one that first asked.
int fork_generation() {
  static std::atomic<int> generation = 0;
  static const int registered = pthread_atfork(nullptr, nullptr, [] { ++generation; });
  static_cast<void>(registered);
  return generation;
}

}  // namespace

class ThreadPool::Crew {
 public:
  explicit Crew(int workers) : shares_(workers) { threads_.reserve(workers); }

  ~Crew() {
    stopping_ = true;
    announce();
    for (std::thread& thread : threads_) thread.join();
  }

  void start() {
    // Signals belong to the application's threads, and new threads inherit the mask.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      for (int worker = 1; worker < static_cast<int>(shares_.size()); ++worker) {
        threads_.emplace_back([this, worker] { serve(worker); });
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The threads that did start take the others' shares.
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  bool inherited() const { return generation_ != fork_generation(); }

  void run(int count, Callback job, Callback while_waiting) {
    job_ = job;
    unfinished_ = count;
    const auto workers = static_cast<long long>(shares_.size());
    for (int worker = 0; worker < workers; ++worker) {
      Share& share = shares_[worker];
      share.end = static_cast<int>(count * (worker + 1LL) / workers);
      share.left = share.end - static_cast<int>(count * (worker + 0LL) / workers);
    }
    announce();
    work(0);
    while (unfinished_ > 0) {
      while_waiting.call(while_waiting.context, 0, 0);
      std::this_thread::yield();
    }
  }

 private:
  // Each worker starts on the same jobs every time, whose data its cache still holds.
  struct alignas(kAlignment) Share {
    std::atomic<int> left = 0;
    int end = 0;
  };

  void announce() {
    ++round_;
    if (sleepers_ > 0) wake_all(round_);
  }

  // A worker may come late, even in the next round. It reads a round's data only after it has
  // claimed a job, and the round cannot end before that job does.
  void work(int worker) {
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      Share& share = shares_[(worker + i) % shares_.size()];
      for (int left = share.left; left > 0;) {
        if (!share.left.compare_exchange_weak(left, left - 1)) continue;
        job_.call(job_.context, worker, share.end - left);
        --unfinished_;
        left = share.left;
      }
    }
  }

  void serve(int worker) {
    // Long enough to bridge the caller's work between two steps, without a wake-up's delay.
    constexpr auto kStayAwake = std::chrono::microseconds(200);
    for (int seen = round_; !stopping_; seen = round_) {
      work(worker);
      const auto bedtime = std::chrono::steady_clock::now() + kStayAwake;
      while (round_ == seen && std::chrono::steady_clock::now() < bedtime)
        std::this_thread::yield();
      ++sleepers_;
      if (round_ == seen) sleep_while(round_, seen);
      --sleepers_;
    }
  }

  const int generation_ = fork_generation();
  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
  Callback job_{};
  std::atomic<int> unfinished_ = 0;
  std::atomic<int> round_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> stopping_ = false;
};

ThreadPool::ThreadPool(int workers) : workers_(workers) {}

ThreadPool::~ThreadPool() { abandon_if_forked(); }

// The parent's threads do not exist in a child, which can neither use nor join them.
void ThreadPool::abandon_if_forked() noexcept {
  if (crew_ && crew_->inherited()) {
    [[maybe_unused]] const Crew* const left_behind = crew_.release();
  }
}

void ThreadPool::dispatch(int count, Callback job, Callback while_waiting) noexcept {
  abandon_if_forked();
  const bool shared = workers_ > 1 && count > 1;
  if (shared && !crew_) {
    try {
      crew_ = std::make_unique<Crew>(workers_);
      crew_->start();
    } catch (const std::bad_alloc&) {
      crew_.reset();
    }
  }
  if (shared && crew_) return crew_->run(count, job, while_waiting);
  for (int index = 0; index < count; ++index) job.call(job.context, 0, index);
}

}  // namespace abreast
