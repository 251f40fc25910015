#include "learning/experience.h"

#include <climits>
#include <stdexcept>

#include "tasks/episodes.h"
#include "tasks/rolling.h"

namespace abreast::learning {

Experience::Experience(const Environment& environment, const detail::LearnerSettings& settings)
    : envs_(environment.episodes().engine()->num_envs()),
      steps_(settings.horizon),
      actor_size_(environment.observation_size()),
      critic_size_(environment.critic_size()),
      action_size_(environment.action_bounds().size()),
      hidden_size_(settings.recurrent),
      info_size_(environment.episodes().results().info_size()),
      is_double_(!environment.options().float32_observations),
      discount_(settings.discount),
      gae_lambda_(settings.gae_lambda),
      hidden_(envs_ * hidden_size_),
      episodes_(envs_),
      totals_(actor_sums_at() + 2 * (actor_size_ + critic_size_)) {
  const std::size_t rows = envs_ * steps_;
  if (rows > INT_MAX) throw std::invalid_argument("num_envs times horizon must be below 2**31");
  actor_inputs_ = Floats(rows * padded(actor_size_));
  critic_inputs_ = critic_size_ > 0 ? Floats(rows * padded(critic_size_)) : actor_inputs_;
  actions_ = Floats(rows * padded(action_size_));
  first_hidden_ = Floats(envs_ * padded(hidden_size_));
  for (Floats* array : {&values_, &final_values_, &advantages_, &returns_}) *array = Floats(rows);
  ended_ = std::make_unique<bool[]>(rows);
  cut_ = std::make_unique<bool[]>(envs_);
  group_totals_.resize((envs_ + kGroup - 1) / kGroup * totals_.size());
}

void Experience::set_teacher(const Policy& teacher, std::vector<int> columns) {
  const auto outside = [&](std::size_t column) { return column >= actor_size_ + critic_size_; };
  if (columns.size() != teacher.observation_size() || std::ranges::any_of(columns, outside) ||
      teacher.action_size() != action_size_) {
    throw std::invalid_argument("the teacher's observation or action does not fit the task");
  }
  teacher_ = {teacher, std::move(columns), std::vector<float>(envs_ * teacher.memory_size())};
}

Status Experience::collect(Environment& environment, const Policy& policy,
                           InterruptCheck interrupted) {
  const Episodes& episodes = environment.episodes();
  if (static_cast<std::size_t>(episodes.engine()->num_envs()) != envs_ ||
      environment.critic_size() != critic_size_ || episodes.results().info_size() != info_size_ ||
      environment.options().float32_observations == is_double_) {
    throw std::invalid_argument("the learner was made for another batch of environments");
  }
  const auto start = std::chrono::steady_clock::now();
  if (const Status status = stagger(environment, interrupted); status != Status::kOk) return status;
  const RolloutOptions options{static_cast<long long>(steps_), false, hidden_, interrupted};
  const Status status = roll_out_in_place(environment, policy, options, rollout_);
  if (status == Status::kOk) ++rollouts_;
  collecting_ = std::chrono::steady_clock::now() - start;
  return status;
}

// Robots that all began together would fill each rollout with one phase of the task. So each has
// its first episode cut short, between two rollouts.
Status Experience::stagger(Environment& environment, InterruptCheck interrupted) {
  const auto limit = static_cast<double>(environment.options().max_episode_steps);
  const auto done = static_cast<double>(rollouts_) * static_cast<double>(steps_);
  if (rollouts_ == 0 || done >= limit) return Status::kOk;
  bool any = false;
  for (std::size_t env = 0; env < envs_; ++env) {
    const double due = limit * static_cast<double>(env) / static_cast<double>(envs_);
    cut_[env] = due >= done && due < done + static_cast<double>(steps_);
    if (!cut_[env]) continue;
    any = true;
    episodes_[env] = {};
    std::fill_n(hidden_.data() + env * hidden_size_, hidden_size_, 0);
    if (!teacher_) continue;
    const std::size_t size = teacher_->policy.memory_size();
    std::fill_n(teacher_->hidden.data() + env * size, size, 0);
  }
  if (!any) return Status::kOk;
  Transition unused;
  return environment.reset(
      unused, {.seed = {}, .seeds = {}, .mask = {cut_.get(), envs_}, .interrupted = interrupted});
}

void Experience::evaluate(const Critic& critic, bool imitates, Workers& workers) {
  if (imitates && !teacher_) throw std::invalid_argument("there is no teacher to imitate");
  const std::size_t size = totals_.size(), groups = group_totals_.size() / size;
  workers.run(groups, [&](Workspace& workspace, std::size_t group) {
    const Job job{critic, group * kGroup, std::min((group + 1) * kGroup, envs_), workspace,
                  group_totals_.data() + group * size};
    std::fill_n(job.totals, size, 0);
    count_episodes(job);
    normalize(job);
    value_states(job);
    value_final_states(job);
    estimate_advantages(job);
    if (imitates) ask_teacher(job, *teacher_);
  });
  std::ranges::fill(totals_, 0);
  totals_[kSeconds] = collecting_.count();
  for (std::size_t group = 0; group < groups; ++group) {
    for (std::size_t i = 0; i < size; ++i) totals_[i] += group_totals_[group * size + i];
  }
}

Samples Experience::samples() const {
  return {actor_inputs_.data(),
          critic_inputs_.data(),
          actions_.data(),
          rollout_.log_probability.get(),
          advantages_.data(),
          returns_.data(),
          first_hidden_.data(),
          ended_.get(),
          action_size_,
          0,
          1,
          0,
          1};
}

const void* Experience::row_of(const std::shared_ptr<std::byte>& array, std::size_t row,
                               std::size_t size) const {
  return array.get() + row * size * (is_double_ ? sizeof(double) : sizeof(float));
}

void Experience::count_episodes(const Job& job) {
  double* totals = job.totals;
  for (std::size_t step = 0; step < steps_; ++step) {
    for (std::size_t env = job.first, row = step * envs_ + env; env < job.end; ++env, ++row) {
      const double reward = rollout_.reward.get()[row];
      const bool terminated = rollout_.terminated.get()[row];
      totals[kRows] += 1;
      totals[kReward] += reward;
      const double* info = rollout_.info.get() + row * info_size_;
      for (std::size_t i = 0; i < info_size_; ++i) totals[kFirstInfo + i] += info[i];
      Episode& episode = episodes_[env];
      episode = {episode.reward + reward, episode.length + 1};
      ended_[row] = terminated || rollout_.truncated.get()[row];
      if (!ended_[row]) continue;
      totals[kEpisodes] += 1;
      totals[kEpisodeReturn] += episode.reward;
      totals[kEpisodeLength] += episode.length;
      totals[kTerminated] += terminated ? 1 : 0;
      episode = {};
    }
  }
  for (std::size_t env = job.first; env < job.end && hidden_size_ > 0; ++env) {
    float* hidden = hidden_.data() + env * hidden_size_;
    std::copy_n(hidden, hidden_size_, &first_hidden_[env * padded(hidden_size_)]);
    std::copy_n(rollout_.memory.get() + ((steps_ - 1) * envs_ + env) * hidden_size_, hidden_size_,
                hidden);
  }
}

void Experience::normalize(const Job& job) const {
  const Kernel& kernel = job.critic.kernel;
  const Normalizer for_actor = job.critic.actor_inputs.normalizer();
  const Normalizer for_critic = job.critic.critic_inputs.normalizer();
  for (std::size_t start = 0; start < steps_ * envs_; start += envs_) {
    for (std::size_t row = start + job.first; row < start + job.end; ++row) {
      kernel.normalize(for_actor, row_of(rollout_.observation, row, actor_size_), is_double_,
                       &actor_inputs_[row * padded(actor_size_)], job.totals + actor_sums_at());
      std::copy_n(rollout_.sample.get() + row * action_size_, action_size_,
                  &actions_[row * padded(action_size_)]);
      if (critic_size_ == 0) continue;
      kernel.normalize(for_critic, row_of(rollout_.critic_observation, row, critic_size_),
                       is_double_, &critic_inputs_[row * padded(critic_size_)],
                       job.totals + critic_sums_at());
    }
  }
}

// The values, in the reward's units, of the first `count` of the workspace's rows of `inputs`.
void Experience::predict(const Job& job, const float* inputs, std::size_t count,
                         float* values) const {
  std::vector<int>& rows = job.workspace.rows;
  if (count % 2 == 1) rows[count] = -1;
  job.critic.kernel.predict(job.critic.network.view(), inputs, {rows.data(), count + count % 2, 0},
                            values, job.workspace.scratch.data());
  const double mean = job.critic.returns.mean(0),
               spread = 1 / job.critic.returns.inverse_deviation(0);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(values[i] * spread + mean);
}

void Experience::value_states(const Job& job) const {
  std::vector<int>& rows = job.workspace.rows;
  float values[kTileRows];
  for (std::size_t step = 0; step < steps_;) {
    std::size_t count = 0;
    for (; step < steps_ && count + kGroup <= kTileRows; ++step) {
      for (std::size_t env = job.first; env < job.end; ++env)
        rows[count++] = static_cast<int>(step * envs_ + env);
    }
    predict(job, critic_inputs_.data(), count, values);
    for (std::size_t i = 0; i < count; ++i) values_[rows[i]] = values[i];
  }
}

// Of the states after which a time limit or the rollout's end cut an episode short.
void Experience::value_final_states(const Job& job) const {
  const Normalizer normalizer = job.critic.critic_inputs.normalizer();
  const auto& finals =
      critic_size_ > 0 ? rollout_.final_critic_observation : rollout_.final_observation;
  std::vector<float> inputs(kGroup * padded(normalizer.size));
  std::vector<double> unused_sums(2 * normalizer.size);
  for (std::size_t step = 0; step < steps_; ++step) {
    std::size_t count = 0, rows[kGroup];
    for (std::size_t row = step * envs_ + job.first; row < step * envs_ + job.end; ++row) {
      if (!rollout_.truncated.get()[row] && step + 1 < steps_) continue;
      job.critic.kernel.normalize(normalizer, row_of(finals, row, normalizer.size), is_double_,
                                  &inputs[count * padded(normalizer.size)], unused_sums.data());
      job.workspace.rows[count] = static_cast<int>(count);
      rows[count++] = row;
    }
    if (count == 0) continue;
    float values[kGroup];
    predict(job, inputs.data(), count, values);
    for (std::size_t i = 0; i < count; ++i) final_values_[rows[i]] = values[i];
  }
}

// Generalised advantage estimation (Schulman et al., 2016). An episode that is cut short is worth
// its final value from there on. Only one that terminates is worth nothing.
void Experience::estimate_advantages(const Job& job) const {
  const double mean_return = job.critic.returns.mean(0);
  double carried[kGroup] = {};
  for (std::size_t step = steps_; step-- > 0;) {
    for (std::size_t env = job.first, row = step * envs_ + env; env < job.end; ++env, ++row) {
      double& advantage = carried[env - job.first];
      double following = 0;
      if (!ended_[row] && step + 1 < steps_) {
        following = values_[row + envs_] + gae_lambda_ * advantage;
      } else if (!rollout_.terminated.get()[row]) {
        following = final_values_[row];
      }
      const double estimate = rollout_.reward.get()[row] + discount_ * following;
      advantage = estimate - values_[row];
      advantages_[row] = static_cast<float>(advantage);
      returns_[row] = static_cast<float>(estimate);
      job.totals[kAdvantage] += advantage;
      job.totals[kAdvantageSquare] += advantage * advantage;
      job.totals[kReturn] += estimate - mean_return;
      job.totals[kReturnSquare] += (estimate - mean_return) * (estimate - mean_return);
    }
  }
}

// The student chose where to go, and the teacher says what it would do there (Ross et al., 2011).
void Experience::ask_teacher(const Job& job, Teacher& teacher) const {
  const std::size_t count = job.end - job.first, hidden_size = teacher.policy.memory_size();
  std::vector<double> seen(count * teacher.columns.size());
  std::vector<float> actions(count * action_size_), scratch(teacher.policy.scratch_size());
  const std::span hidden(teacher.hidden.data() + job.first * hidden_size, count * hidden_size);
  const auto value_at = [&](std::size_t row, std::size_t column) -> double {
    const bool own = column < actor_size_;
    const void* values = own ? row_of(rollout_.observation, row, actor_size_)
                             : row_of(rollout_.critic_observation, row, critic_size_);
    const std::size_t i = own ? column : column - actor_size_;
    return is_double_ ? static_cast<const double*>(values)[i]
                      : static_cast<const float*>(values)[i];
  };
  for (std::size_t first = job.first; first < steps_ * envs_; first += envs_) {
    double* next = seen.data();
    for (std::size_t row = first; row < first + count; ++row) {
      for (const int column : teacher.columns) *next++ = value_at(row, column);
    }
    teacher.policy.evaluate(std::span<const double>(seen), hidden, actions, scratch);
    teacher.policy.to_actions(actions, std::span(actions));
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(&actions[i * action_size_], action_size_,
                  &actions_[(first + i) * padded(action_size_)]);
      if (ended_[first + i]) std::fill_n(hidden.data() + i * hidden_size, hidden_size, 0);
    }
  }
}

}  // namespace abreast::learning
