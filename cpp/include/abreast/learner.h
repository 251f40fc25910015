// The learner behind `abreast train`: PPO, and distillation from a teacher. It serves the Python
// package, and like all in `detail` it may change between releases.
#pragma once

#include <map>

#include "abreast/environment.h"
#include "abreast/policy.h"

namespace abreast::detail {

// In the mirror image of a row, value i is sign[i] * row[source[i]]. Empty if there is none.
struct Mirror {
  std::vector<int> source;
  std::vector<float> sign;
};

// docs/training.md describes these.
struct LearnerSettings {
  int horizon = 1, epochs = 1, minibatches = 1;
  std::vector<std::size_t> actor{}, critic{};  // the widths of the hidden layers
  std::size_t recurrent = 0;                   // the size of a GRU before the actor's layers
  std::string activation = "relu";
  double discount = 0, gae_lambda = 0, clip = 0, target_kl = 0, learning_rate = 0, entropy = 0;
  double max_learning_rate = 0;
  double least_std_share = 0;  // of the stages' std, which exploration stays above at full pace
  bool bfloat16 = false;       // for the factors of products, where the processor has that
  // With these, the weights are tied so that a mirrored observation gives the mirrored action and
  // the same value. The critic's is of the actor's observation if the task has no group for it.
  Mirror observation_mirror{}, critic_mirror{}, action_mirror{};
  std::uint64_t seed = 0;
  std::optional<int> num_threads{};  // by default, all CPUs. No result depends on it.
};

// All that training changes.
struct LearnerState {
  // Three rows each: the parameters in PyTorch's order, and Adam's two running means. The actor's
  // parameters end with its log_std.
  std::vector<float> actor, critic;
  // Of the actor's observations, the critic's, and the returns.
  std::vector<RunningMoments> moments;
  long long updates = 0, iterations = 0;
  double actor_rate = 0;
};

// What may differ from one update to the next.
struct Schedule {
  double pace = 1;  // a factor on target_kl, entropy, the critic's rate and the least variance
  bool imitates = false;  // the actor learns the teacher's actions, and not from the rewards
};

// Errors are as for roll_out.
class Learner {
 public:
  // `stages` gives the policy's settings and its first log_std. Its layers are not used.
  Learner(const Environment& environment, const Policy& stages, const LearnerSettings& settings);
  Learner(Learner&& other) noexcept;
  Learner& operator=(Learner&& other) noexcept;
  ~Learner();

  // Value i of the teacher's observation is column `columns[i]` of the actor's observation followed
  // by the critic's.
  void set_teacher(const Policy& teacher, std::vector<int> columns);

  // One rollout and one update. The environment must have been reset.
  Status iterate(Environment& environment, const Schedule& schedule,
                 InterruptCheck interrupted = nullptr);

  // The same in parts, so that learners in equal states can share an update. Each is given the sum
  // of all their totals, and then for each step the sum of their gradients.
  Status collect(Environment& environment, const Schedule& schedule,
                 InterruptCheck interrupted = nullptr);
  const std::vector<double>& totals() const;
  void begin_update(std::span<const double> totals, const Schedule& schedule);
  int steps_per_update() const;
  // Of the minibatch's summed losses: the actor's, the critic's, and then three figures.
  std::vector<float> gradient(int step);
  void descend(int step, std::span<const float> gradient);
  void end_update();

  // Of the last iteration, by `group/name`.
  const std::map<std::string, double>& figures() const;
  // Throws std::invalid_argument if a weight is not finite.
  Policy policy() const;
  LearnerState state() const;
  void set_state(const LearnerState& state);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace abreast::detail
