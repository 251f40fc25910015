// The loop that runs a task over the batch. Environment is its public face.
#pragma once

#include "abreast/functional.h"
#include "base/memory.h"
#include "physics/engine.h"
#include "tasks/results.h"

namespace abreast {

class Episodes {
 public:
  Episodes(std::unique_ptr<Task> task, const Model& model, const EnvironmentOptions& options);

  const Task& task() const { return *task_; }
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
  void set_state(std::span<const double> qpos, std::span<const double> qvel);
  void set_start_state(std::span<const double> qpos, std::span<const double> qvel);
  std::vector<double> scored_xpos() const;
  void end_episodes(std::span<const bool> mask);
  Field task_state(std::string_view name) const;
  void set_task_state(std::string_view name, std::span<const double> values);
  void save(Snapshot& snapshot);
  void load(const Snapshot& snapshot);

  // Snapshots hold these as they lie in memory.
  struct Progress {
    Random random;
    std::int64_t steps;
    std::int64_t over;  // the episode has ended, and no new one has begun
  };

  // For FunctionalEnvironment, in records.cpp. They do not mix with load() or with set parameters.
  const Progress& progress(int env) const { return progress_[env]; }
  std::size_t record_bytes() const;
  void write_record(int env, std::byte* record) noexcept;
  Status adopt(const StateView& view, InterruptCheck interrupted);
  Status reset_from(std::span<const std::uint64_t> rng, Transition& result,
                    InterruptCheck interrupted);

 private:
  // One thread's scratch. Environments wait here to be put into blocks. Which of them share one
  // changes no result, so those that sit a step out cost no lane.
  struct alignas(kAlignment) Worker {
    int index = 0;
    std::vector<int> stepping;
    std::vector<int> viewing;  // their state was just set, and is not reported yet
    Readouts readouts_at{};
    std::unique_ptr<Scratch> scratch;
    std::vector<double> readouts, observation, info, step_infos;
  };

  // Calls visit(worker, env) for each environment, deals with those that it queued, and hands over
  // the results.
  template <class Visit>
  Status sweep(Transition& result, InterruptCheck interrupted, Visit visit) noexcept {
    if (!results_.open()) return Status::kOutOfMemory;
    const Status status = engine_->advance(interrupted, [&](int index, int first, int end) {
      if (engine_->stopping()) return;
      Worker& worker = workers_[index];
      results_.clear(first, end);
      for (int env = first; env < end; ++env) visit(worker, env);
      step_queued(worker);
      view_queued(worker);
    });
    has_readouts_ = status == Status::kOk;
    if (status == Status::kOk) results_.close(result);
    return status;
  }

  Robot robot(const Worker& worker, int lane, int env) {
    const Plan& plan = engine_->plan();
    const auto row = [&](BatchState::Index index, int size) {
      return std::span<double>(engine_->state().row(index, env), size);
    };
    return {row(BatchState::kQpos, plan.nq),
            row(BatchState::kQvel, plan.nv),
            row(BatchState::kCtrl, plan.nu),
            worker.readouts_at,
            lane,
            memory_of(env),
            progress_[env].random,
            worker.scratch.get()};
  }
  double* memory_of(std::size_t env) { return memory_.data() + env * task_->memory_size; }
  const NamedState& named_state(std::string_view name) const;
  bool reads(const Worker& worker) const {
    return !task_->readouts.empty() || worker.readouts_at.probe != nullptr;
  }

  void equip(Worker& worker) const;
  Random draw_parameters(const Worker& worker, int env, Random random);
  void begin_episode(Worker& worker, int env);
  void look(Worker& worker, Block block);
  void view_queued(Worker& worker);
  void report(Worker& worker, const Robot& robot, int env, const Results::Page& page, double* info,
              bool diverged = false);
  void follow_edits() noexcept;

  static void check_rows(const char* name, std::span<const double> values, std::size_t num_envs,
                         std::size_t width);
  void check(const StateView& view) const;
  void read_record(const Worker& worker, int env, std::span<const std::byte> record);

  void step_queued(Worker& worker);
  void step_block(Worker& worker, int first);
  void fetch_for_next_block(const Worker& worker, int place);
  unsigned simulate(Worker& worker, Block block);
  bool score(Worker& worker, const Robot& robot, int env, double* info, bool first);
  void conclude(Worker& worker, const Robot& robot, int env, double* info);
  void conclude_diverged(Worker& worker, int env);

  std::unique_ptr<Task> task_;
  EnvironmentOptions options_;
  std::shared_ptr<Engine> engine_;
  Results results_;
  std::vector<std::array<double, 2>> action_bounds_;
  std::vector<Progress> progress_;
  std::vector<Random> drawn_from_;  // each stream as it was before it drew the episode's parameters
  std::vector<double> memory_;
  std::vector<double> start_qpos_, start_qvel_;  // empty unless they were set
  std::uint64_t signature_;  // of the model, the task and the size of its memory
  std::vector<Worker> workers_;
  unsigned long long seen_edits_ = 0;
  bool has_readouts_ = false;  // Those in the workers belong to the present episodes.
};

}  // namespace abreast
