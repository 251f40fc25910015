// One step of every episode: act, simulate, score, and end or restart.
#include <cmath>

#include "tasks/episodes.h"

namespace abreast {

template <class Action>
Status Episodes::step(std::span<const Action> actions, Transition& result,
                      InterruptCheck interrupted) noexcept {
  if (sweeping_) return Status::kBusy;
  if (!ready()) return Status::kNeedsReset;
  const std::size_t width = action_bounds_.size();
  unsigned finite = 1;
  for (const Action action : actions)
    finite &= std::abs(action) <= std::numeric_limits<Action>::max() ? 1U : 0U;
  if (finite == 0 || actions.size() != progress_.size() * width) return Status::kBadAction;

  follow_edits();
  const bool to_ctrl = task().action_bounds.empty();
  return sweep(result, interrupted, [&](Queues& queues, int env) {
    if (progress_[env].over != 0 && options_.autoreset == Autoreset::kNextStep)
      return queues.resetting.push_back(env);
    double* row = to_ctrl ? engine_->state().row(BatchState::kCtrl, env) : memory_of(env);
    std::copy_n(actions.data() + env * width, width, row);
    queues.stepping.push_back(env);
  });
}

template Status Episodes::step(std::span<const float>, Transition&, InterruptCheck) noexcept;
template Status Episodes::step(std::span<const double>, Transition&, InterruptCheck) noexcept;

// Calls action(group, the next group) with as many environments at once as the runner takes.
template <class Action>
void Episodes::for_each_group(Envs envs, Action action) {
  const std::size_t most = runner_->takes_whole_batch() ? envs.size() : engine_->lanes();
  while (!envs.empty() && !engine_->stopping()) {
    const Envs group = envs.first(std::min(most, envs.size()));
    envs = envs.subspan(group.size());
    action(group, envs.first(std::min(most, envs.size())));
  }
}

// A step's restarts add to `resetting`, so it may take a second round.
void Episodes::empty_queues(Queues& queues) {
  const int worker = queues.worker;
  const auto reset_queued = [&] {
    for_each_group(queues.resetting,
                   [&](Envs group, Envs /*next*/) { reset_states(worker, group); });
    queues.starting.insert(queues.starting.end(), queues.resetting.begin(), queues.resetting.end());
    queues.resetting.clear();
  };
  if (runner_->takes_whole_batch()) {
    // One call of the task's observations serves those that step and those that start.
    reset_queued();
    if (!engine_->stopping()) advance(queues, queues.stepping, queues.starting, {});
    queues.starting.clear();
  } else {
    engine_->group_by_contacts(queues.stepping);
    for_each_group(queues.stepping,
                   [&](Envs group, Envs next) { advance(queues, group, {}, next); });
  }
  reset_queued();
  for_each_group(queues.starting, [&](Envs group, Envs /*next*/) {
    if (!engine_->stopped(worker)) advance(queues, {}, group, {});
  });
  for_each_group(queues.restored, [&](Envs group, Envs /*next*/) {
    runner_->observe_restored(worker, group);
    for (const int env : group) results_.record_observation(env);
  });
  for (std::vector<int>* queue : {&queues.stepping, &queues.starting, &queues.restored})
    queue->clear();
}

void Episodes::reset_states(int worker, Envs envs) {
  for (const int env : envs) {
    engine_->state().reset(env, nullptr);
    std::ranges::copy(start_qpos_, engine_->state().row(BatchState::kQpos, env));
    std::ranges::copy(start_qvel_, engine_->state().row(BatchState::kQvel, env));
    progress_[env].steps = progress_[env].over = 0;
    drawn_from_[env] = progress_[env].random;
  }
  runner_->reset(worker, envs);
}

void Episodes::advance(Queues& queues, Envs stepping, Envs starting, Envs upcoming) {
  const auto run = [&](void (TaskRunner::*stage)(int, Envs), Envs envs) {
    if (!envs.empty() && !engine_->stopping()) (*runner_.*stage)(queues.worker, envs);
  };
  run(&TaskRunner::start, starting);
  take_ticks(queues, stepping, upcoming);
  std::vector<int>& observing = queues.observing;
  observing.clear();
  for (const int env : stepping) {
    if (!results_.flag(Results::kDiverged, env)) observing.push_back(env);
  }
  run(&TaskRunner::finish_step, observing);
  observing.insert(observing.end(), starting.begin(), starting.end());
  run(&TaskRunner::observe, observing);
  if (engine_->stopping()) return;
  for (const int env : observing) results_.record_observation(env);
  for (const int env : starting) results_.flag(Results::kReported, env) = true;
  for (const int env : stepping) conclude(queues, env);
}

void Episodes::take_ticks(Queues& queues, Envs envs, Envs upcoming) {
  std::vector<int>& ticking = queues.ticking;
  ticking.assign(envs.begin(), envs.end());
  for (int repeat = 1; !ticking.empty() && !engine_->stopping(); ++repeat) {
    runner_->tick(queues.worker, ticking, repeat, repeat == 1 ? upcoming : Envs());
    std::erase_if(ticking, [&](int env) {
      bool& diverged = results_.flag(Results::kDiverged, env);
      diverged = diverged || !std::isfinite(results_.reward(env));
      return diverged || is_last_tick(env, repeat);
    });
  }
}

void Episodes::conclude(Queues& queues, int env) {
  Progress& progress = progress_[env];
  bool& terminated = results_.flag(Results::kTerminated, env);
  bool& truncated = results_.flag(Results::kTruncated, env);
  // The robot is shown as it was before the step that failed, and earns nothing.
  if (results_.flag(Results::kDiverged, env)) {
    results_.reward(env) = 0;
    terminated = false;
    truncated = true;
    runner_->report_diverged(queues.worker, env);
    results_.record_observation(env);
  }
  ++progress.steps;
  truncated |= options_.max_episode_steps > 0 && progress.steps >= options_.max_episode_steps;
  progress.over = terminated || truncated ? 1 : 0;
  const bool restarts = progress.over != 0 && options_.autoreset == Autoreset::kSameStep;
  results_.flag(restarts ? Results::kEnded : Results::kStepped, env) = true;
  results_.flag(Results::kReported, env) = true;
  if (!restarts) return;
  results_.keep_as_final(env);
  queues.resetting.push_back(env);
}

}  // namespace abreast
