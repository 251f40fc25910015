// Threads that stay alive between calls and share out numbered jobs.
#pragma once

#include <memory>

namespace abreast {

// The calling thread is worker 0, and the others start on first use. If they cannot start, the
// caller does all the work. A child process gets new ones after a fork. One call runs at a time.
class ThreadPool {
 public:
  explicit ThreadPool(int workers);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int workers() const { return workers_; }

  // Calls job(worker, index) for each index below `count`, and returns when all have ended. The
  // caller keeps calling while_waiting() once it has no job left.
  template <class Job, class Waiting>
  void run(int count, Job job, Waiting while_waiting) noexcept {
    dispatch(count,
             {&job, [](void* f, int worker, int index) { (*static_cast<Job*>(f))(worker, index); }},
             {&while_waiting, [](void* f, int, int) { (*static_cast<Waiting*>(f))(); }});
  }

 private:
  struct Callback {
    void* context;
    void (*call)(void* context, int worker, int index);
  };
  class Crew;

  void dispatch(int count, Callback job, Callback while_waiting) noexcept;
  void abandon_if_forked() noexcept;

  int workers_;
  std::unique_ptr<Crew> crew_;
};

}  // namespace abreast
