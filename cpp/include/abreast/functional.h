// A task as pure functions: states go in, and new ones come out.
#pragma once

#include "abreast/buffer_pool.h"
#include "abreast/environment.h"

namespace abreast {

// All that decides the future, with a row for each environment. Rows may be rearranged and
// repeated, and all but `rest` may be edited. A robot whose qpos or qvel was edited goes on as if
// it had been moved through the simulator.
struct StateView {
  std::span<const std::uint64_t> rng;  // two words: a stream's key, and its counter
  std::span<const double> qpos, qvel;
  std::span<const std::int64_t> steps;
  std::span<const bool> done;       // the next step starts a new episode
  std::span<const std::byte> rest;  // warm start, task's memory, and the draw of parameters
};

// The states after each of some steps. Each array is [step][environment][value], and never changes.
struct States {
  std::shared_ptr<const std::uint64_t> rng;
  std::shared_ptr<const double> qpos, qvel;
  std::shared_ptr<const std::int64_t> steps;
  std::shared_ptr<const bool> done;
  std::shared_ptr<const std::byte> rest;

  std::shared_ptr<const std::byte> observation, critic_observation;
  std::shared_ptr<const double> reward;
  std::shared_ptr<const bool> truncated;  // done, but not terminated
  std::shared_ptr<const bool> diverged;
  std::shared_ptr<const double> info;  // one such array after another, for each of info_fields()
};

// Both calls throw std::invalid_argument for arrays that do not fit, and for results too large for
// memory. Whatever they return, the next call needs no reset.
class FunctionalEnvironment {
 public:
  // The environment must reset in its next step. Its simulator must be left alone from now on.
  explicit FunctionalEnvironment(Environment environment);

  const Environment& environment() const { return environment_; }
  std::size_t rest_size() const;  // in bytes, of one row

  Status reset(std::span<const std::uint64_t> rng, States& result,
               InterruptCheck interrupted = nullptr);

  // `actions` is [step][environment][value], for float or double.
  template <class Action>
  Status roll_out(const StateView& start, std::span<const Action> actions, std::size_t steps,
                  States& result, InterruptCheck interrupted = nullptr);

 private:
  class Recorder;

  Environment environment_;
  // By size: for single steps, and for rollouts as long as the last.
  std::map<std::size_t, BufferPool> step_pools_, rollout_pools_;
  std::size_t rollout_steps_ = 0;
};

}  // namespace abreast
