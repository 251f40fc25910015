// Runs a Task, which is written for one robot at a time, over a block.
#include <cmath>

#include "tasks/episodes.h"

namespace abreast {
namespace {

class RobotRunner final : public TaskRunner {
 public:
  explicit RobotRunner(std::unique_ptr<Task> task) : task_(std::move(task)) {}

  const TaskLayout& layout() const override { return *task_; }

  void attach(Episodes& episodes) override {
    episodes_ = &episodes;
    engine_ = episodes.engine().get();
    results_ = &episodes.results();
    workers_.resize(engine_->workers());
    for (Worker& worker : workers_) {
      worker.readouts = ReadoutRows(engine_->plan(), task_->readouts);
      worker.observation.resize(results_->size(Results::kActor));
      worker.info.resize(results_->info_size());
    }
  }

  void reset(int worker, Envs envs) override {
    for (const int env : envs) {
      const Robot fresh = robot(worker, 0, env);
      task_->reset(fresh.random, fresh.qpos, fresh.qvel);
      task_->after_reset(fresh);
    }
  }

  void start(int worker, Envs envs) override {
    for (const int env : envs) task_->after_set_state(robot(worker, 0, env));
    follow_edits(worker, envs);
    for (int lane = 0; lane < std::ssize(envs); ++lane)
      report_state(worker, lane, envs[lane], false);
  }

  void tick(int worker, Envs envs, int repeat, Envs /*upcoming*/) override {
    for (const int env : envs) task_->before_step(robot(worker, 0, env));
    const unsigned diverged = simulate(worker, block_of(envs));
    if (engine_->stopping()) return;
    for (int lane = 0; lane < std::ssize(envs); ++lane) {
      if ((diverged & lane_bit(lane)) == 0) {
        score(worker, lane, envs[lane], repeat);
      } else {
        results_->flag(Results::kDiverged, envs[lane]) = true;
      }
    }
  }

  void report_diverged(int worker, int env) override {
    follow_edits(worker, {&env, 1});
    report_state(worker, 0, env, true);
  }

  // Gymnasium computes contact forces only in a step, so they are zero for a state that was set.
  void follow_edits(int worker, Envs envs) override {
    Readouts wanted = workers_[worker].readouts.places();
    if (double*& wrenches = wanted.rows[kCfrcExt]; wrenches != nullptr) {
      std::fill_n(wrenches, envs.size() * wanted.stride[kCfrcExt], 0);
      wrenches = nullptr;
    }
    if (!task_->readouts.empty()) engine_->forward(worker, block_of(envs), wanted);
    for (int lane = 0; lane < std::ssize(envs); ++lane)
      task_->remember(robot(worker, lane, envs[lane]));
  }

  std::span<const double> latest_readout(Readout readout) const override {
    const Readouts& places = workers_[0].readouts.places();
    return {places.rows[readout], places.stride[readout]};
  }

 private:
  struct alignas(kAlignment) Worker {
    ReadoutRows readouts;
    std::vector<double> observation, info;
  };

  Robot robot(int worker, int lane, int env) const {
    const Plan& plan = engine_->plan();
    const auto row = [&](BatchState::Index index, int size) {
      return std::span<double>(engine_->state().row(index, env), size);
    };
    return {row(BatchState::kQpos, plan.nq),
            row(BatchState::kQvel, plan.nv),
            row(BatchState::kCtrl, plan.nu),
            workers_[worker].readouts.places(),
            lane,
            episodes_->memory_of(env),
            episodes_->progress(env).random};
  }

  // Returns a bit for each environment that diverged.
  unsigned simulate(int worker, Block block) {
    constexpr int kMost = 64;  // physics steps between two checks for Ctrl-C
    // A task that takes no steps of the physics must still notice an interrupt.
    if (task_->frame_skip == 0) engine_->stopped(worker);
    unsigned diverged = 0;
    for (int left = task_->frame_skip; left > 0 && !engine_->stopped(worker); left -= kMost) {
      const bool reads = left <= kMost && !task_->readouts.empty();
      diverged |= engine_->step(worker, block, std::min(left, kMost),
                                reads ? &workers_[worker].readouts.places() : nullptr);
    }
    return diverged;
  }

  void score(int worker, int lane, int env, int repeat) {
    const Robot moved = robot(worker, lane, env);
    double* info = workers_[worker].info.data();
    const Outcome outcome = task_->score(moved, Output(info + results_->reset_info_size()));
    task_->remember(moved);
    task_->describe(moved, Output(info));
    if (repeat > 1) results_->add_earlier_infos(env, info);
    results_->write_info(env, info);
    results_->reward(env) += outcome.reward;
    episodes_->flag_ends(env, outcome.terminated, outcome.truncated);
    if (episodes_->is_last_tick(env, repeat)) write_observation(worker, moved, env, false);
  }

  // Of a robot that did not step.
  void report_state(int worker, int lane, int env, bool diverged) {
    const Robot shown = robot(worker, lane, env);
    std::vector<double>& info = workers_[worker].info;
    std::ranges::fill(info, 0);
    task_->describe(shown, Output(info.data()));
    if (diverged) tame(info);
    results_->write_info(env, info.data());
    write_observation(worker, shown, env, diverged);
  }

  void write_observation(int worker, const Robot& shown, int env, bool diverged) {
    double* row = results_->observation_row(env, workers_[worker].observation.data());
    task_->observe(shown, Output(row));
    if (diverged) tame({row, results_->size(Results::kActor)});
    results_->finish_observation(env, row);
  }

  static void tame(std::span<double> values) {
    std::ranges::replace_if(
        values,
        [](double value) { return !(std::abs(value) <= std::numeric_limits<float>::max()); }, 0);
  }

  std::unique_ptr<Task> task_;
  Episodes* episodes_ = nullptr;
  Engine* engine_ = nullptr;
  const Results* results_ = nullptr;
  std::vector<Worker> workers_;
};

}  // namespace

std::unique_ptr<TaskRunner> make_robot_runner(std::unique_ptr<Task> task) {
  return std::make_unique<RobotRunner>(std::move(task));
}

}  // namespace abreast
