// A policy and a batch of environments, run together for many steps in one call.
#pragma once

#include "abreast/environment.h"
#include "abreast/policy.h"

namespace abreast {

// Each array is indexed by step, then environment, then value.
struct Rollout {
  // What the policy acted on, in the environment's type. The critic's are null if it has none.
  std::shared_ptr<std::byte> observation, critic_observation;
  // What followed the step, where it ended an episode or the rollout. Elsewhere these are zero.
  std::shared_ptr<std::byte> final_observation, final_critic_observation;
  // The draw from the policy's Gaussian, its log-density, and the action that it became. Without
  // exploration the draw is the mean. The density is null if the policy has no log_std.
  std::shared_ptr<float> sample, log_probability, action;
  std::shared_ptr<float> memory;  // the policy's, after the step: zeros where an episode ended
  std::shared_ptr<double> reward;
  std::shared_ptr<double> info;  // a row has the values of all info_fields(), in their order
  std::shared_ptr<bool> terminated, truncated;
};

struct RolloutOptions {
  long long steps = 1;
  bool deterministic = false;
  std::span<const float> memory{};  // a row for each environment; empty: zeros
  InterruptCheck interrupted = nullptr;
};

// Goes on from the environment's present state. An episode that ends restarts at once, whatever the
// environment's Autoreset, so there are no filler steps. The exploration noise follows from each
// environment's seed and progress, and takes no numbers from the task's own stream.
//
// Throws std::invalid_argument if the policy does not fit, or the results would not fit in memory.
// kBadAction means that the policy gave NaN; the steps before that one were taken.
Status roll_out(Environment& environment, const Policy& policy, const RolloutOptions& options,
                Rollout& result);

}  // namespace abreast
