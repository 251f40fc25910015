// The learner's threads, and what each works in.
#pragma once

#include "learning/network.h"
#include "threads/thread_pool.h"

namespace abreast::learning {

// The most rows that pass through a network together, unless they are sequences. Their activations
// stay in the second cache.
inline constexpr std::size_t kTileRows = 96;

struct Workspace {
  Floats scratch;
  std::vector<int> rows;  // of a tile
};

class Workers {
 public:
  Workers(int count, std::size_t scratch_size, std::size_t tile_rows) : pool_(count) {
    workspaces_.reserve(count);
    for (int i = 0; i < count; ++i)
      workspaces_.push_back({Floats(scratch_size), std::vector<int>(tile_rows)});
  }

  // Calls job(workspace, index) for each index below `count`, and returns when all have ended.
  template <class Job>
  void run(std::size_t count, Job job) {
    const auto work = [&](int worker, std::size_t index) { job(workspaces_[worker], index); };
    pool_.run(static_cast<int>(count), work, [] {});
  }

 private:
  ThreadPool pool_;
  std::vector<Workspace> workspaces_;
};

}  // namespace abreast::learning
