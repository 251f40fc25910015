#include "abreast/rollout.h"

#include <cstring>
#include <stdexcept>

#include "tasks/episodes.h"
#include "tasks/rolling.h"

namespace abreast {
namespace {

void require(bool holds, const std::string& cause) {
  if (!holds) throw std::invalid_argument(cause);
}

// Two independent normal numbers, by Marsaglia's polar method.
std::array<double, 2> normal_pair(Random& random) {
  for (;;) {
    const double x = random.uniform(-1, 1);
    const double y = random.uniform(-1, 1);
    const double square = x * x + y * y;
    if (square >= 1 || square == 0) continue;
    const double scale = std::sqrt(-2 * std::log(square) / square);
    return {x * scale, y * scale};
  }
}

// `Value` is the type of the observations.
template <class Value>
class Runner {
 public:
  Runner(Episodes& episodes, const Policy& policy, const RolloutOptions& options, Rollout& result)
      : episodes_(episodes),
        engine_(*episodes.engine()),
        policy_(policy),
        options_(options),
        envs_(engine_.num_envs()),
        actor_size_(episodes.results().size(Results::kActor)),
        critic_size_(episodes.results().size(Results::kCritic)),
        info_size_(episodes.results().info_size()),
        action_size_(policy.action_size()),
        memory_size_(policy.memory_size()),
        scratch_(engine_.workers(), std::vector<float>(policy.scratch_size())),
        ended_(allocate<bool>(envs_)),
        out_(result) {
    for (const float log_std : policy.log_std()) {
      spreads_.push_back(std::exp(static_cast<double>(log_std)));
      peak_density_ -= log_std + std::log(2 * std::numbers::pi) / 2;
    }
    if (!out_.observation) allocate_results();
  }

  Status run() {
    using Clock = std::chrono::steady_clock;
    Clock::time_point next_check = Clock::now() + kPatience;
    if (options_.memory.empty()) std::fill_n(out_.memory.get(), envs_ * memory_size_, 0);
    std::ranges::copy(options_.memory, out_.memory.get());
    Status status = restart_ended(out_.memory.get());
    for (; step_ < options_.steps && status == Status::kOk; ++step_) {
      status = take_step();
      if (status != Status::kOk || options_.interrupted == nullptr || Clock::now() < next_check)
        continue;
      if (options_.interrupted()) status = Status::kInterrupted;
      next_check = Clock::now() + kPatience;
    }
    return status;
  }

 private:
  static constexpr std::chrono::milliseconds kPatience{25};

  template <class T>
  static std::shared_ptr<T> allocate(std::size_t count) {
    const std::shared_ptr<std::byte> memory = allocate_aligned(count * sizeof(T));
    return {memory, reinterpret_cast<T*>(memory.get())};
  }

  void allocate_results() {
    const std::size_t row_bytes = 2 * (actor_size_ + critic_size_) * sizeof(Value) +
                                  (2 * action_size_ + memory_size_ + 1) * sizeof(float) +
                                  (info_size_ + 1) * sizeof(double) + 2;
    require_memory(static_cast<double>(options_.steps) * static_cast<double>(envs_ * row_bytes),
                   "a rollout of " + std::to_string(options_.steps) + " steps");
    const std::size_t rows = options_.steps * envs_;
    const auto observations = [&](std::size_t size) {
      return size == 0 ? nullptr : allocate_aligned(rows * size * sizeof(Value));
    };
    out_ = {.observation = observations(actor_size_),
            .critic_observation = observations(critic_size_),
            .final_observation = observations(actor_size_),
            .final_critic_observation = observations(critic_size_),
            .sample = allocate<float>(rows * action_size_),
            .log_probability = spreads_.empty() ? nullptr : allocate<float>(rows),
            .action = allocate<float>(rows * action_size_),
            .memory = allocate<float>(rows * memory_size_),
            .reward = allocate<double>(rows),
            .info = allocate<double>(rows * info_size_),
            .terminated = allocate<bool>(rows),
            .truncated = allocate<bool>(rows)};
  }

  // The present step's rows of an array, from `first` up to `end`.
  template <class T>
  std::span<T> rows(T* array, std::size_t size, std::size_t first, std::size_t end) const {
    return {array + (step_ * envs_ + first) * size, (end - first) * size};
  }

  // `source` has the actor's rows of one step, and then the critic's.
  void copy_observations(const std::byte* source, std::byte* actor, std::byte* critic,
                         std::size_t first, std::size_t end) const {
    for (const auto& [target, size] : {std::pair(actor, actor_size_ * sizeof(Value)),
                                       std::pair(critic, critic_size_ * sizeof(Value))}) {
      if (size == 0) continue;
      std::memcpy(rows(target, size, first, end).data(), source + first * size,
                  (end - first) * size);
      source += envs_ * size;
    }
  }

  Status take_step() {
    engine_.share_out([&](int worker, int first, int end) { act(worker, first, end); });
    Transition transition;
    const Status status = episodes_.step<float>(rows(out_.action.get(), action_size_, 0, envs_),
                                                transition, options_.interrupted);
    if (status != Status::kOk) return status;
    engine_.share_out([&](int /*worker*/, int first, int end) {
      for (int env = first; env < end; ++env) record(transition, env);
    });
    return restart_ended(rows(out_.memory.get(), memory_size_, 0, envs_).data());
  }

  void act(int worker, std::size_t first, std::size_t end) {
    copy_observations(episodes_.results().latest().get(), out_.observation.get(),
                      out_.critic_observation.get(), first, end);
    const std::span<float> memory = rows(out_.memory.get(), memory_size_, first, end);
    if (step_ > 0) std::copy_n(memory.data() - envs_ * memory_size_, memory.size(), memory.data());
    const std::span<float> samples = rows(out_.sample.get(), action_size_, first, end);
    const auto* observations = reinterpret_cast<const Value*>(out_.observation.get());
    policy_.evaluate(rows(observations, actor_size_, first, end), memory, samples,
                     scratch_[worker]);
    for (std::size_t env = first; env < end && !spreads_.empty(); ++env) {
      const double fall = options_.deterministic ? 0 : explore(env);
      out_.log_probability.get()[step_ * envs_ + env] = static_cast<float>(peak_density_ - fall);
    }
    policy_.to_actions(samples, rows(out_.action.get(), action_size_, first, end));
  }

  // Adds noise to the mean, and returns by how much that lowered the log-density.
  double explore(std::size_t env) {
    Random random = episodes_.side_stream(static_cast<int>(env));
    const std::span<float> sample = rows(out_.sample.get(), action_size_, env, env + 1);
    std::array<double, 2> pair{};
    double fall = 0;
    for (std::size_t i = 0; i < action_size_; ++i) {
      if (i % 2 == 0) pair = normal_pair(random);
      sample[i] = static_cast<float>(sample[i] + spreads_[i] * pair[i % 2]);
      fall += pair[i % 2] * pair[i % 2] / 2;
    }
    return fall;
  }

  void record(const Transition& transition, std::size_t env) {
    const std::size_t row = step_ * envs_ + env;
    out_.reward.get()[row] = transition.reward.get()[env];
    const bool terminated = out_.terminated.get()[row] = transition.terminated.get()[env];
    const bool truncated = out_.truncated.get()[row] = transition.truncated.get()[env];

    const bool restarted = transition.ended.get()[env];
    const double* field = (restarted ? transition.final_info : transition.info).get();
    double* info = out_.info.get() + row * info_size_;
    for (const InfoField& about : episodes_.task().infos) {
      const std::size_t size = element_count(about.shape);
      for (std::size_t i = 0; i < size; ++i) *info++ = field[env * size + i];
      field += envs_ * size;
    }

    if (terminated || truncated)
      std::ranges::fill(rows(out_.memory.get(), memory_size_, env, env + 1), 0);
    if (terminated || truncated || step_ + 1 == options_.steps) {
      copy_observations((restarted ? transition.final_observation : transition.observation).get(),
                        out_.final_observation.get(), out_.final_critic_observation.get(), env,
                        env + 1);
    }
  }

  // For those that the environment has not restarted by itself.
  Status restart_ended(float* memory) {
    const std::span<bool> ended(ended_.get(), envs_);
    for (std::size_t env = 0; env < envs_; ++env) {
      ended[env] = episodes_.has_ended(static_cast<int>(env));
      if (ended[env]) std::fill_n(memory + env * memory_size_, memory_size_, 0);
    }
    if (std::ranges::find(ended, true) == ended.end()) return Status::kOk;
    Transition unused;
    return episodes_.reset(
        unused, {.seed = {}, .seeds = {}, .mask = ended, .interrupted = options_.interrupted});
  }

  Episodes& episodes_;
  Engine& engine_;
  const Policy& policy_;
  const RolloutOptions& options_;
  std::size_t envs_, actor_size_, critic_size_, info_size_, action_size_, memory_size_;
  std::vector<std::vector<float>> scratch_;  // for each worker
  std::shared_ptr<bool> ended_;
  std::vector<double> spreads_;
  double peak_density_ = 0;  // its logarithm
  long long step_ = 0;
  Rollout& out_;
};

}  // namespace

Status roll_out_in_place(Environment& environment, const Policy& policy,
                         const RolloutOptions& options, Rollout& result) {
  Episodes& episodes = environment.episodes();
  const Engine::RequiredClaim claim(*episodes.engine());
  const auto require_equal = [](const char* what, std::size_t own, std::size_t task) {
    require(own == task, "the policy's " + std::string(what) + " has " + std::to_string(own) +
                             " values, and the task's has " + std::to_string(task));
  };
  require_equal("observation", policy.observation_size(), environment.observation_size());
  require_equal("action", policy.action_size(), environment.action_bounds().size());
  require(options.steps >= 1, "a rollout takes at least 1 step");
  require(options.deterministic || !policy.log_std().empty(),
          "the policy has no log_std to explore with; ask for a deterministic rollout");
  require(options.memory.empty() ||
              options.memory.size() == episodes.engine()->num_envs() * policy.memory_size(),
          "the memory must have a row of " + std::to_string(policy.memory_size()) +
              " values for each environment");
  if (!episodes.ready()) return Status::kNeedsReset;
  return environment.options().float32_observations
             ? Runner<float>(episodes, policy, options, result).run()
             : Runner<double>(episodes, policy, options, result).run();
}

Status roll_out(Environment& environment, const Policy& policy, const RolloutOptions& options,
                Rollout& result) {
  Rollout fresh;
  const Status status = roll_out_in_place(environment, policy, options, fresh);
  if (status == Status::kOk) result = std::move(fresh);
  return status;
}

}  // namespace abreast
