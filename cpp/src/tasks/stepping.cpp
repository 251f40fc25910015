// One step of every episode: act, simulate, score, and end or restart.
#include <cmath>

#include "tasks/episodes.h"

namespace abreast {

template <class Action>
Status Episodes::step(std::span<const Action> actions, Transition& result,
                      InterruptCheck interrupted) noexcept {
  if (!ready()) return Status::kNeedsReset;
  const std::size_t width = action_bounds_.size();
  unsigned finite = 1;
  for (const Action action : actions)
    finite &= std::abs(action) <= std::numeric_limits<Action>::max() ? 1U : 0U;
  if (finite == 0 || actions.size() != progress_.size() * width) return Status::kBadAction;

  follow_edits();
  return sweep(result, interrupted, [&](Worker& worker, int env) {
    if (progress_[env].over != 0 && options_.autoreset == Autoreset::kNextStep)
      return begin_episode(worker, env);
    double* row = task_->action_bounds.empty() ? engine_->state().row(BatchState::kCtrl, env)
                                               : memory_of(env);
    std::copy_n(actions.data() + env * width, width, row);
    worker.stepping.push_back(env);
  });
}

template Status Episodes::step(std::span<const float>, Transition&, InterruptCheck) noexcept;
template Status Episodes::step(std::span<const double>, Transition&, InterruptCheck) noexcept;

// Returns a bit for each environment that diverged.
unsigned Episodes::simulate(Worker& worker, Block block) {
  // Between two chances to stop. A probe counts the steps of one call.
  const int most = worker.readouts_at.probe == nullptr ? 64 : task_->frame_skip;
  for (int lane = 0; lane < block.count; ++lane)
    task_->prepare(robot(worker, lane, block.envs[lane]));
  // A task that takes no steps of the physics must still notice an interrupt.
  if (task_->frame_skip == 0) engine_->stopped(worker.index);
  unsigned diverged = 0;
  for (int left = task_->frame_skip; left > 0 && !engine_->stopped(worker.index); left -= most) {
    const bool last = left <= most && reads(worker);
    diverged |= engine_->step(worker.index, block, std::min(left, most),
                              last ? &worker.readouts_at : nullptr);
  }
  return diverged;
}

// Adds a repeat's reward and infos to the step's. False if the reward is not finite.
bool Episodes::score(Worker& worker, const Robot& robot, int env, double* info, bool first) {
  double* latest = first ? info : worker.info.data();
  const Outcome outcome = task_->score(robot, Output(latest + results_.reset_info_size()));
  task_->remember(robot);
  for (std::size_t i = results_.reset_info_size(); !first && i < results_.info_size(); ++i) {
    info[i] = results_.adds_up(i) ? info[i] + latest[i] : latest[i];
  }
  results_.reward(env) += outcome.reward;
  results_.flag(Results::kTerminated, env) = outcome.terminated && !options_.fixed_horizon;
  results_.flag(Results::kTruncated, env) = outcome.truncated;
  return std::isfinite(results_.reward(env));
}

// Scoring waits for little memory, and so leaves time to fetch what the next block will need.
void Episodes::fetch_for_next_block(const Worker& worker, int place) {
  if (place + engine_->lanes() >= std::ssize(worker.stepping)) return;
  const int later = worker.stepping[place + engine_->lanes()];
  engine_->parameters().fetch(later, options_.simulator.precision);
  fetch_ahead(memory_of(later), task_->memory_size * sizeof(double));
  results_.fetch_observation(later);
}

void Episodes::step_queued(Worker& worker) {
  engine_->group_by_contacts(worker.stepping);
  const int total = static_cast<int>(worker.stepping.size());
  for (int first = 0; first < total && !engine_->stopping(); first += engine_->lanes())
    step_block(worker, first);
  worker.stepping.clear();
}

void Episodes::step_block(Worker& worker, int first) {
  int* envs = worker.stepping.data() + first;
  int count = std::min(engine_->lanes(), static_cast<int>(worker.stepping.size()) - first);
  double* infos[kMaxLanes];
  for (int lane = 0; lane < kMaxLanes; ++lane)
    infos[lane] = worker.step_infos.data() + lane * results_.info_size();
  int diverged[kMaxLanes];
  int diverged_count = 0;
  for (int repeat = 1; count > 0; ++repeat) {
    const unsigned failed = simulate(worker, {envs, count});
    if (engine_->stopping()) return;
    int going_on = 0;
    for (int lane = 0; lane < count; ++lane) {
      const int env = envs[lane];
      const Robot moved = robot(worker, lane, env);
      if (task_->is_bulky) fetch_for_next_block(worker, first + lane);
      if ((failed & lane_bit(lane)) != 0 || !score(worker, moved, env, infos[lane], repeat == 1)) {
        diverged[diverged_count++] = env;
      } else if (repeat == options_.action_repeat || results_.flag(Results::kTerminated, env) ||
                 results_.flag(Results::kTruncated, env)) {
        conclude(worker, moved, env, infos[lane]);
      } else {
        infos[going_on] = infos[lane];
        envs[going_on++] = env;
      }
    }
    count = going_on;
  }
  for (int i = 0; i < diverged_count; ++i) conclude_diverged(worker, diverged[i]);
}

void Episodes::conclude(Worker& worker, const Robot& robot, int env, double* info) {
  Progress& progress = progress_[env];
  const bool diverged = results_.flag(Results::kDiverged, env);
  ++progress.steps;
  const bool truncated =
      diverged || results_.flag(Results::kTruncated, env) ||
      (options_.max_episode_steps > 0 && progress.steps >= options_.max_episode_steps);
  const bool ended = truncated || results_.flag(Results::kTerminated, env);
  const bool restarts = ended && options_.autoreset == Autoreset::kSameStep;
  progress.over = ended ? 1 : 0;
  results_.flag(Results::kTruncated, env) = truncated;
  results_.flag(restarts ? Results::kEnded : Results::kStepped, env) = true;
  report(worker, robot, env, restarts ? results_.final() : results_.current(), info, diverged);
  if (restarts) begin_episode(worker, env);
}

// The robot is shown as it was before the step that failed, and earns nothing.
void Episodes::conclude_diverged(Worker& worker, int env) {
  results_.reward(env) = 0;
  results_.flag(Results::kTerminated, env) = false;
  results_.flag(Results::kDiverged, env) = true;
  look(worker, {&env, 1});
  std::ranges::fill(worker.info, 0);
  conclude(worker, robot(worker, 0, env), env, worker.info.data());
}

}  // namespace abreast
