// A batch of environments with the kernel and the threads that step it. Simulator and the tasks are
// two faces of this.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>

#include "abreast/simulator.h"
#include "physics/batch_state.h"
#include "physics/divergence.h"
#include "physics/parameter_store.h"
#include "physics/plan/planner.h"
#include "threads/thread_pool.h"

namespace abreast {

// The readouts that users may ask for, by the names of MuJoCo's mjData.
std::optional<Readout> find_readout(std::string_view name);
std::vector<std::string> readout_names();

// The shape of one environment's row of a readout.
std::vector<std::size_t> readout_shape(const Plan& plan, Readout readout);
std::size_t readout_size(const Plan& plan, Readout readout);

class Engine {
 public:
  // The right to use the engine, which one thread has at a time.
  class Claim {
   public:
    explicit Claim(Engine& engine) noexcept
        : engine_(engine),
          held_(!engine.busy_.exchange(true)),
          borrowed_(!held_ && engine.borrower_ == std::this_thread::get_id()) {}
    ~Claim() {
      if (held_) engine_.busy_ = false;
    }
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    explicit operator bool() const { return held_ || borrowed_; }

   private:
    Engine& engine_;
    bool held_, borrowed_;
  };

  // While one lives, the thread that has the claim may claim again: a task's own function, which
  // that thread calls within a step, reads the simulator.
  class Loan {
   public:
    explicit Loan(Engine& engine) noexcept : engine_(engine) {
      engine.borrower_ = std::this_thread::get_id();
    }
    ~Loan() { engine_.borrower_ = std::thread::id(); }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;

   private:
    Engine& engine_;
  };

  // The same, for calls that may throw.
  struct RequiredClaim : Claim {
    explicit RequiredClaim(Engine& engine);
  };

  // `extra_bytes` is the memory that the caller will need for each environment.
  Engine(Model model, const SimulatorOptions& options, std::size_t extra_bytes = 0);

  const Model& model() const { return model_; }
  const SimulatorOptions& options() const { return options_; }
  const Plan& plan() const { return planner_.plan(); }
  int num_envs() const { return num_envs_; }
  int lanes() const { return kernel_.lanes; }
  int workers() const { return pool_.workers(); }
  BatchState& state() { return state_; }
  const ParameterStore& parameters() const { return parameters_; }
  ParameterStore& parameters() { return parameters_; }
  // See ParameterStore.
  void prepare_scratch(const std::function<void(ModelData&)>& example);

  // Throws std::invalid_argument unless it is empty or has an entry for each environment.
  void check_mask(std::span<const bool> mask) const;
  void set_parameter(std::string_view name, std::span<const double> values,
                     std::span<const bool> mask);

  // Shares the batch out, as job(worker, first, end), to change its state. A job should give up
  // once stopped() says so, which leaves the batch torn: some environments have moved and others
  // not.
  template <class Job>
  Status advance(InterruptCheck interrupted, Job job) noexcept {
    begin_round(state_.live(), interrupted);
    share_out([&](int worker, int first, int end) {
      job(worker, first, end);
      state_.keep(first, end);
    });
    forget_derived();
    torn_ = torn_ || stop_;
    return stop_ ? Status::kInterrupted : Status::kOk;
  }
  // The same, for work that leaves the state alone.
  template <class Job>
  void share_out(Job job) noexcept {
    pool_.run(
        static_cast<int>(cuts_.size()) - 1,
        [&](int worker, int index) {
          if (cuts_[index] < cuts_[index + 1]) job(worker, cuts_[index], cuts_[index + 1]);
        },
        [&] { stopped(0); });
  }
  bool stopped(int worker) noexcept;
  // The same, without asking again.
  bool stopping() const noexcept { return stop_.load(std::memory_order_relaxed); }
  // The most environments that one job gets.
  int chunk() const { return cuts_[1]; }

  // Reorders up to a chunk of environments, so that those with the same links in contact are
  // neighbours. A block pays for every contact that any of its lanes has.
  void group_by_contacts(std::span<int> envs) const noexcept;

  template <class Action>
  void for_each_block(int first, int end, Action action) const {
    for_each_block(first, end, lanes(), action);
  }
  template <class Action>
  static void for_each_block(int first, int end, int lanes, Action action) {
    int envs[kMaxLanes];
    for (int start = first; start < end; start += lanes) {
      std::iota(envs, envs + lanes, start);
      action(Block{envs, std::min(lanes, end - start)});
    }
  }

  // For use in a job; see Kernel. Returns a bit for each environment that diverged.
  unsigned step(int worker, Block block, int steps, const Readouts* readouts) noexcept;
  void forward(int worker, Block block, const Readouts& readouts) noexcept {
    kernel_.forward(workspaces_[worker].get(), arrays_, block, readouts);
  }
  void forward_in_float64(int worker, Block block, const Readouts& readouts) noexcept;

  Status step_all(long long steps, InterruptCheck interrupted) noexcept;

  // Takes the state as it now stands, after it was changed outside advance().
  void accept_state() noexcept;
  // Counts the changes that did not come from a task, so that a task can notice them.
  unsigned long long edits() const { return edits_; }

  std::string take_divergence() { return first_divergence_.take(model_.data()); }

  bool torn() const { return torn_; }
  void mend() { torn_ = false; }

  // Of the kept state, computed on first use. Always in float64: a stiff constraint would turn
  // float32's rounding of positions into visible noise in the force and acceleration sensors.
  Field derived(Readout readout);
  // The same, computed now, into rows that lie `stride` numbers apart.
  void compute(Readout readout, double* rows, std::size_t stride) noexcept;
  const RayScene& ray_scene() { return planner_.ray_scene(); }

  void save(Snapshot& snapshot) const;
  void load(const Snapshot& snapshot);

 private:
  using Clock = std::chrono::steady_clock;
  using Workspaces = std::vector<std::shared_ptr<std::byte>>;

  Workspaces make_workspaces(const Kernel& kernel) const;
  unsigned step_once(int worker, Block block, const Readouts* readouts) noexcept;

  void begin_round(const BatchArrays& arrays, InterruptCheck interrupted) noexcept;
  void forget_derived() noexcept;
  void follow_parameters();

  Model model_;
  SimulatorOptions options_;
  Planner planner_;
  const Kernel& kernel_;
  const Kernel& wide_kernel_;
  int num_envs_;
  ThreadPool pool_;
  std::vector<int> cuts_;  // each job has the environments between two of these
  ParameterStore parameters_;
  BatchState state_;
  Workspaces workspaces_;
  Workspaces wide_workspaces_;  // the same ones, if the engine is in float64
  std::array<std::shared_ptr<std::byte>, kReadoutCount> derived_;
  std::array<bool, kReadoutCount> derived_is_current_{};

  std::atomic<bool> busy_ = false;
  std::atomic<std::thread::id> borrower_;
  bool torn_ = false;
  std::vector<char> stuck_;  // for each environment: it diverged in this call of step_all
  FirstDivergence first_divergence_;
  unsigned long long edits_ = 0;
  double seconds_per_step_;

  // Of the round in progress.
  BatchArrays arrays_{};
  InterruptCheck interrupted_ = nullptr;
  Clock::time_point next_check_;
  std::atomic<bool> stop_ = false;
};

}  // namespace abreast
