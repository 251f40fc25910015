#include "abreast/functional.h"

#include <chrono>
#include <stdexcept>
#include <utility>

#include "tasks/episodes.h"

namespace abreast {

// Copies the state and the results after each step into new States.
class FunctionalEnvironment::Recorder {
 public:
  Recorder(FunctionalEnvironment& owner, std::size_t steps)
      : episodes_(*owner.environment_.episodes_),
        engine_(*episodes_.engine()),
        pools_(steps == 1 ? owner.step_pools_ : owner.rollout_pools_),
        steps_(steps),
        num_envs_(engine_.num_envs()),
        nq_(engine_.plan().nq),
        nv_(engine_.plan().nv),
        record_bytes_(episodes_.record_bytes()) {
    if (steps != 1 && std::exchange(owner.rollout_steps_, steps) != steps) pools_.clear();
    const Results& results = episodes_.results();
    const std::size_t value_bytes = episodes_.options().float32_observations ? 4 : 8;
    actor_bytes_ = results.size(Results::kActor) * value_bytes;
    critic_bytes_ = results.size(Results::kCritic) * value_bytes;
    const std::size_t row_bytes = record_bytes_ + actor_bytes_ + critic_bytes_ +
                                  (nq_ + nv_ + results.info_size() + 5) * sizeof(double);
    require_memory(static_cast<double>(steps) * static_cast<double>(num_envs_ * row_bytes),
                   "a rollout of " + std::to_string(steps) + " steps");
    allocate(states_.rng, 2);
    allocate(states_.qpos, nq_);
    allocate(states_.qvel, nv_);
    allocate(states_.steps, 1);
    allocate(states_.done, 1);
    allocate(states_.rest, record_bytes_);
    allocate(states_.observation, actor_bytes_);
    if (critic_bytes_ > 0) allocate(states_.critic_observation, critic_bytes_);
    allocate(states_.reward, 1);
    allocate(states_.truncated, 1);
    allocate(states_.diverged, 1);
    allocate(states_.info, results.info_size());
  }

  void record(std::size_t step, const Transition& transition) noexcept {
    engine_.advance(nullptr, [&](int /*worker*/, int first, int end) {
      record_rows(step, transition, first, end);
    });
  }

  States finish() { return std::move(states_); }

 private:
  template <class T>
  void allocate(std::shared_ptr<const T>& array, std::size_t width) {
    // A pool keeps idle blocks, which should not be huge.
    constexpr std::size_t kMostPooled = 128U << 20U;
    const std::size_t bytes = steps_ * num_envs_ * width * sizeof(T);
    const std::shared_ptr<std::byte> block =
        bytes > kMostPooled ? allocate_aligned(bytes)
                            : pools_.try_emplace(bytes, bytes).first->second.acquire();
    array = {block, reinterpret_cast<const T*>(block.get())};
  }

  // Nobody else has the arrays until finish().
  template <class T>
  static T* fill(const std::shared_ptr<const T>& array) {
    return const_cast<T*>(array.get());
  }

  void record_rows(std::size_t step, const Transition& transition, int first, int end) noexcept {
    const std::size_t start = step * num_envs_;
    const auto copy = [&]<class T>(const T* rows, T* array, std::size_t width) {
      std::copy(rows + first * width, rows + end * width, array + (start + first) * width);
    };
    copy(engine_.state().row(BatchState::kQpos, 0), fill(states_.qpos), nq_);
    copy(engine_.state().row(BatchState::kQvel, 0), fill(states_.qvel), nv_);
    copy(transition.observation.get(), fill(states_.observation), actor_bytes_);
    copy(transition.critic_observation.get(), fill(states_.critic_observation), critic_bytes_);
    copy(transition.reward.get(), fill(states_.reward), 1);
    copy(transition.diverged.get(), fill(states_.diverged), 1);
    std::size_t before = 0;
    for (const InfoField& field : episodes_.task().infos) {
      const std::size_t width = element_count(field.shape);
      copy(transition.info.get() + before, fill(states_.info) + steps_ * before, width);
      before += num_envs_ * width;
    }
    for (int env = first; env < end; ++env) {
      const std::size_t row = start + env;
      const Episodes::Progress& progress = episodes_.progress(env);
      fill(states_.rng)[2 * row] = progress.random.key;
      fill(states_.rng)[2 * row + 1] = progress.random.counter;
      fill(states_.steps)[row] = progress.steps;
      fill(states_.done)[row] = progress.over != 0;
      fill(states_.truncated)[row] = progress.over != 0 && !transition.terminated.get()[env];
      episodes_.write_record(env, fill(states_.rest) + row * record_bytes_);
    }
  }

  Episodes& episodes_;
  Engine& engine_;
  std::map<std::size_t, BufferPool>& pools_;
  std::size_t steps_, num_envs_, nq_, nv_, record_bytes_, actor_bytes_ = 0, critic_bytes_ = 0;
  States states_;
};

FunctionalEnvironment::FunctionalEnvironment(Environment environment)
    : environment_(std::move(environment)) {
  if (environment_.options().autoreset != Autoreset::kNextStep)
    throw std::invalid_argument("a functional environment resets in its next step");
}

std::size_t FunctionalEnvironment::rest_size() const {
  return environment_.episodes_->record_bytes();
}

Status FunctionalEnvironment::reset(std::span<const std::uint64_t> rng, States& result,
                                    InterruptCheck interrupted) {
  Episodes& episodes = *environment_.episodes_;
  const Engine::Claim claim(*episodes.engine());
  if (!claim) return Status::kBusy;
  Recorder recorder(*this, 1);
  Transition transition;
  const Status status = episodes.reset_from(rng, transition, interrupted);
  if (status != Status::kOk) return status;
  recorder.record(0, transition);
  result = recorder.finish();
  return Status::kOk;
}

template <class Action>
Status FunctionalEnvironment::roll_out(const StateView& start, std::span<const Action> actions,
                                       std::size_t steps, States& result,
                                       InterruptCheck interrupted) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kBetweenChecks{25};
  Episodes& episodes = *environment_.episodes_;
  const Engine::Claim claim(*episodes.engine());
  if (!claim) return Status::kBusy;
  const std::size_t width = episodes.engine()->num_envs() * episodes.action_bounds().size();
  if (actions.size() != steps * width) return Status::kBadAction;
  Recorder recorder(*this, steps);
  if (const Status status = episodes.adopt(start, interrupted); status != Status::kOk)
    return status;

  Transition transition;
  Clock::time_point next_check = Clock::now() + kBetweenChecks;
  for (std::size_t step = 0; step < steps; ++step) {
    // A short step never asks by itself.
    if (step > 0 && interrupted != nullptr && Clock::now() >= next_check) {
      if (interrupted()) return Status::kInterrupted;
      next_check = Clock::now() + kBetweenChecks;
    }
    const Status status =
        episodes.step(actions.subspan(step * width, width), transition, interrupted);
    if (status != Status::kOk) return status;
    recorder.record(step, transition);
  }
  result = recorder.finish();
  return Status::kOk;
}

template Status FunctionalEnvironment::roll_out(const StateView&, std::span<const float>,
                                                std::size_t, States&, InterruptCheck);
template Status FunctionalEnvironment::roll_out(const StateView&, std::span<const double>,
                                                std::size_t, States&, InterruptCheck);

}  // namespace abreast
