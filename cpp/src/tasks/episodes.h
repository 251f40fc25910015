// The loop that runs a task over the batch: repeats, time limits and resets. Environment is its
// public face.
#pragma once

#include "abreast/functional.h"
#include "base/memory.h"
#include "tasks/readout_rows.h"
#include "tasks/results.h"
#include "tasks/runner.h"

namespace abreast {

class Episodes {
 public:
  // Snapshots hold these as they lie in memory.
  struct Progress {
    Random random;
    std::int64_t steps;
    std::int64_t over;  // the episode has ended, and no new one has begun
  };

  // The memory that each environment needs beside the engine's.
  static std::size_t bytes_per_env(const TaskLayout& task, const EnvironmentOptions& options);
  Episodes(std::shared_ptr<Engine> engine, std::unique_ptr<TaskRunner> runner,
           const EnvironmentOptions& options);

  const TaskLayout& task() const { return runner_->layout(); }
  TaskRunner& runner() const { return *runner_; }
  const EnvironmentOptions& options() const { return options_; }
  const std::shared_ptr<Engine>& engine() const { return engine_; }
  const Results& results() const { return results_; }
  const std::vector<std::array<double, 2>>& action_bounds() const { return action_bounds_; }

  // The caller holds the engine's claim.
  bool ready() const { return results_.latest() && !engine_->torn(); }
  bool has_ended(int env) const { return progress_[env].over != 0; }
  // Random numbers for this step of this episode, which take none from the task's own stream.
  Random side_stream(int env) const {
    const Progress& now = progress_[env];
    return Random::from_seed(now.random.key ^ Random::mix(now.random.counter), now.steps);
  }
  Status reset(Transition& result, const ResetOptions& options);
  template <class Action>
  Status step(std::span<const Action> actions, Transition& result,
              InterruptCheck interrupted) noexcept;
  void set_state(std::span<const double> qpos, std::span<const double> qvel,
                 std::span<const bool> mask);
  void set_start_state(std::span<const double> qpos, std::span<const double> qvel);
  std::vector<double> scored_xpos() const;
  void end_episodes(std::span<const bool> mask);
  Field task_state(std::string_view name) const;
  void set_task_state(std::string_view name, std::span<const double> values);
  void save(Snapshot& snapshot, std::array<std::string, 2>& observations);
  void load(const Snapshot& snapshot);
  // Throws std::runtime_error if a task's own function, which the present call runs, calls again.
  void refuse_reentry() const;

  // For the runner.
  Progress& progress(int env) { return progress_[env]; }
  double* memory_of(std::size_t env) { return memory_.data() + env * memory_size_; }
  InterruptCheck interrupt_check() const { return interrupted_; }
  void flag_ends(int env, bool terminated, bool truncated) const {
    results_.flag(Results::kTerminated, env) |= terminated && !options_.fixed_horizon;
    results_.flag(Results::kTruncated, env) |= truncated;
  }
  bool is_last_tick(int env, int repeat) const {
    return repeat == options_.action_repeat || results_.flag(Results::kTerminated, env) ||
           results_.flag(Results::kTruncated, env);
  }

  // For FunctionalEnvironment, in records.cpp. They do not mix with load() or with set parameters.
  std::size_t record_bytes() const;
  void write_record(int env, std::byte* record) noexcept;
  Status adopt(const StateView& view, InterruptCheck interrupted);
  Status reset_from(std::span<const std::uint64_t> rng, Transition& result,
                    InterruptCheck interrupted);

 private:
  // Environments wait here to be put into blocks. Which of them share one changes no result, so
  // those that sit a step out cost no lane.
  struct alignas(kAlignment) Queues {
    int worker = 0;
    std::vector<int> stepping, resetting, starting, restored;  // the last two have their state
    std::vector<int> ticking, observing;                       // scratch of advance()
  };

  // Calls visit(queues, env) for each environment, deals with those that it queued, and hands over
  // the results.
  template <class Visit>
  Status sweep(Transition& result, InterruptCheck interrupted, Visit visit) noexcept {
    if (sweeping_) return Status::kBusy;
    if (!results_.open()) return Status::kOutOfMemory;
    sweeping_ = true;
    interrupted_ = interrupted;
    const auto job = [&](int worker, int first, int end) {
      if (engine_->stopping()) return;
      results_.clear(first, end);
      for (int env = first; env < end; ++env) visit(queues_[worker], env);
      empty_queues(queues_[worker]);
    };
    const bool whole = runner_->takes_whole_batch();
    // A runner that takes the whole batch shares it out itself, in rounds of its own.
    if (whole) engine_->advance(nullptr, [](int /*worker*/, int /*first*/, int /*end*/) {});
    whole ? job(0, 0, engine_->num_envs()) : void(engine_->advance(interrupted, job));
    sweeping_ = false;
    has_readouts_ = !engine_->stopping();
    if (engine_->stopping()) return Status::kInterrupted;
    results_.close(result);
    return runner_->report_bad_term() ? Status::kBadTerm : Status::kOk;
  }

  const NamedState& named_state(std::string_view name) const;
  void follow_edits() noexcept;
  void restore_observation(std::string_view built_in, std::string_view own);

  static void check_rows(const char* name, std::span<const double> values, std::size_t num_envs,
                         std::size_t width);
  void check(const StateView& view) const;
  void read_record(int worker, int env, std::span<const std::byte> record);

  // In stepping.cpp.
  template <class Action>
  void for_each_group(Envs envs, Action action);
  void empty_queues(Queues& queues);
  void advance(Queues& queues, Envs stepping, Envs starting, Envs upcoming);
  void take_ticks(Queues& queues, Envs envs, Envs upcoming);
  void reset_states(int worker, Envs envs);
  void conclude(Queues& queues, int env);

  std::unique_ptr<TaskRunner> runner_;
  EnvironmentOptions options_;
  std::shared_ptr<Engine> engine_;
  Results results_;
  std::vector<std::array<double, 2>> action_bounds_;
  std::vector<Progress> progress_;
  std::vector<Random> drawn_from_;  // each stream as it was before it drew the episode's start
  std::size_t memory_size_;
  std::vector<double> memory_;
  std::vector<double> start_qpos_, start_qvel_;  // empty unless they were set
  std::uint64_t signature_;  // of the model, the task and the size of its memory
  std::vector<Queues> queues_;
  unsigned long long seen_edits_ = 0;
  bool has_readouts_ = false;  // those of the runner belong to the present episodes
  bool sweeping_ = false;
  InterruptCheck interrupted_ = nullptr;
};

}  // namespace abreast
