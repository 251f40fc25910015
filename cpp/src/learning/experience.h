// A rollout, and what an update needs of it: normalised inputs, advantages and returns.
#pragma once

#include <chrono>

#include "abreast/rollout.h"
#include "learning/statistics.h"
#include "learning/workers.h"

namespace abreast::learning {

// The places of a rollout's totals. The sums of the infos follow, and then those for the statistics
// of the actor's observations and of the critic's.
enum Total : std::size_t {
  kRows,
  kSeconds,  // that collecting took
  kReward,
  kEpisodes,
  kEpisodeReturn,
  kEpisodeLength,
  kTerminated,
  kAdvantage,
  kAdvantageSquare,
  kReturn,
  kReturnSquare,
  kFirstInfo
};

// What judges a rollout.
struct Critic {
  const Kernel& kernel;
  const Network& network;
  const Statistics &actor_inputs, &critic_inputs, &returns;
};

class Experience {
 public:
  Experience(const Environment& environment, const detail::LearnerSettings& settings);

  void set_teacher(const Policy& teacher, std::vector<int> columns);
  // Takes the environments on from where they stand.
  Status collect(Environment& environment, const Policy& policy, InterruptCheck interrupted);
  // With `imitates`, the samples' actions are the teacher's.
  void evaluate(const Critic& critic, bool imitates, Workers& workers);

  const std::vector<double>& totals() const { return totals_; }
  std::size_t actor_sums_at() const { return kFirstInfo + info_size_; }
  std::size_t critic_sums_at() const {
    return actor_sums_at() + (critic_size_ > 0 ? 2 * actor_size_ : 0);
  }
  // Without the means and scales.
  Samples samples() const;

 private:
  // The environments that one job evaluates. It does not depend on the threads, so no sum does.
  static constexpr std::size_t kGroup = 8;

  struct Episode {
    double reward = 0, length = 0;
  };
  struct Teacher {
    Policy policy;
    std::vector<int> columns;
    std::vector<float> hidden;  // a row for each environment
  };
  // One job's environments, and what it works with.
  struct Job {
    const Critic& critic;
    std::size_t first, end;
    Workspace& workspace;
    double* totals;
  };

  Status stagger(Environment& environment, InterruptCheck interrupted);
  const void* row_of(const std::shared_ptr<std::byte>& array, std::size_t row,
                     std::size_t size) const;
  void normalize(const Job& job) const;
  void predict(const Job& job, const float* inputs, std::size_t count, float* values) const;
  void value_states(const Job& job) const;
  void value_final_states(const Job& job) const;
  void estimate_advantages(const Job& job) const;
  void count_episodes(const Job& job);
  void ask_teacher(const Job& job, Teacher& teacher) const;

  std::size_t envs_, steps_, actor_size_, critic_size_, action_size_, hidden_size_, info_size_;
  bool is_double_;
  double discount_, gae_lambda_;
  long long rollouts_ = 0;
  std::chrono::duration<double> collecting_{};
  Rollout rollout_;
  std::vector<float> hidden_;  // the policy's, before the next rollout
  std::vector<Episode> episodes_;
  std::optional<Teacher> teacher_;
  Floats actor_inputs_, critic_inputs_, actions_, first_hidden_;
  Floats values_, final_values_, advantages_, returns_;
  std::unique_ptr<bool[]> ended_, cut_;
  std::vector<double> totals_, group_totals_;
};

}  // namespace abreast::learning
