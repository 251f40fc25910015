// Setting up, resetting and saving episodes. Their steps are in stepping.cpp.
#include "tasks/episodes.h"

#include <cmath>
#include <cstring>
#include <random>
#include <stdexcept>

namespace abreast {
namespace {

EnvironmentOptions checked(const EnvironmentOptions& options) {
  if (options.action_repeat < 1) throw std::invalid_argument("action_repeat must be at least 1");
  if (options.max_episode_steps < 0)
    throw std::invalid_argument("max_episode_steps must not be negative");
  return options;
}

}  // namespace

void Episodes::check_rows(const char* name, std::span<const double> values, std::size_t num_envs,
                          std::size_t width) {
  if (values.size() != num_envs * width) {
    throw std::invalid_argument(std::string(name) + " must have " + std::to_string(width) +
                                " values for each environment");
  }
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (bad == values.end()) return;
  const std::size_t at = bad - values.begin();
  throw std::invalid_argument(std::string(name) + "[" + std::to_string(at % width) +
                              "] of environment " + std::to_string(at / width) + " is not finite");
}

std::size_t Episodes::bytes_per_env(const TaskLayout& task, const EnvironmentOptions& options) {
  return Results::bytes_per_env(task, options) + task.memory_size * sizeof(double);
}

Episodes::Episodes(std::shared_ptr<Engine> engine, std::unique_ptr<TaskRunner> runner,
                   const EnvironmentOptions& options)
    : runner_(std::move(runner)),
      options_(checked(options)),
      engine_(std::move(engine)),
      results_(task(), options, engine_->num_envs()),
      action_bounds_(task().action_bounds),
      drawn_from_(engine_->num_envs()),
      memory_size_(task().memory_size),
      memory_(engine_->num_envs() * memory_size_),
      signature_(Random::mix(fingerprint(engine_->model().data()) + memory_size_) ^
                 checksum(task().name)),
      queues_(engine_->workers()) {
  if (action_bounds_.empty()) {
    for (const Actuator& actuator : engine_->model().data().actuators)
      action_bounds_.push_back(actuator.ctrlrange);
  }
  std::random_device entropy;
  const std::uint64_t seed = static_cast<std::uint64_t>(entropy()) << 32U | entropy();
  progress_.reserve(engine_->num_envs());
  for (int env = 0; env < engine_->num_envs(); ++env)
    progress_.push_back({Random::from_seed(seed, env), 0, 0});
  for (int i = 0; i < engine_->workers(); ++i) {
    Queues& queues = queues_[i];
    queues.worker = i;
    // The first may be given the whole batch.
    for (std::vector<int>* queue : {&queues.stepping, &queues.resetting, &queues.starting,
                                    &queues.restored, &queues.ticking, &queues.observing})
      queue->reserve(i == 0 ? engine_->num_envs() : engine_->chunk());
  }
  runner_->attach(*this);
}

void Episodes::refuse_reentry() const {
  if (sweeping_) throw std::runtime_error("a task's own function cannot change its environment so");
}

Status Episodes::reset(Transition& result, const ResetOptions& options) {
  engine_->check_mask(options.mask);
  if (!options.seeds.empty() && options.seeds.size() != progress_.size()) {
    throw std::invalid_argument("there are " + std::to_string(options.seeds.size()) +
                                " seeds for " + std::to_string(progress_.size()) + " environments");
  }
  const bool whole = std::ranges::all_of(options.mask, std::identity());
  if (!whole && !ready()) return Status::kNeedsReset;
  const Status status = sweep(result, options.interrupted, [&](Queues& queues, int env) {
    if (!whole && !options.mask[env]) {
      results_.repeat_observation(env);
      return results_.write_info(env, nullptr);
    }
    if (options.seed) progress_[env].random = Random::from_seed(*options.seed, env);
    if (!options.seeds.empty()) {
      if (const std::optional<std::uint64_t> seed = options.seeds[env])
        progress_[env].random = Random::from_seed(*seed, 0);
    }
    queues.resetting.push_back(env);
  });
  if ((status == Status::kOk || status == Status::kBadTerm) && whole) {
    engine_->mend();
    seen_edits_ = engine_->edits();
  }
  return status;
}

void Episodes::set_state(std::span<const double> qpos, std::span<const double> qvel,
                         std::span<const bool> mask) {
  refuse_reentry();
  engine_->check_mask(mask);
  const bool whole = std::ranges::all_of(mask, std::identity());
  if (!whole && !ready()) throw std::invalid_argument(describe(Status::kNeedsReset));
  const Plan& plan = engine_->plan();
  check_rows("qpos", qpos, progress_.size(), plan.nq);
  check_rows("qvel", qvel, progress_.size(), plan.nv);
  const BatchState& state = engine_->state();
  Transition unused;
  const Status status = sweep(unused, nullptr, [&](Queues& queues, int env) {
    if (!whole && !mask[env]) {
      results_.repeat_observation(env);
      return results_.write_info(env, nullptr);
    }
    const std::size_t row = env;
    std::memmove(state.row(BatchState::kQpos, env), qpos.data() + row * plan.nq,
                 plan.nq * sizeof(double));
    std::memmove(state.row(BatchState::kQvel, env), qvel.data() + row * plan.nv,
                 plan.nv * sizeof(double));
    state.clear(BatchState::kWarmStart, env);
    state.clear(BatchState::kStatus, env);
    if (Progress& progress = progress_[env]; progress.over != 0) progress.steps = progress.over = 0;
    queues.starting.push_back(env);
  });
  if (status == Status::kOutOfMemory) throw std::bad_alloc();
  if (whole) {
    engine_->mend();
    seen_edits_ = engine_->edits();
  }
  if (status != Status::kOk) throw std::invalid_argument(describe(status));
}

void Episodes::end_episodes(std::span<const bool> mask) {
  engine_->check_mask(mask);
  for (std::size_t env = 0; env < progress_.size(); ++env) {
    if (mask.empty() || mask[env]) progress_[env].over = 1;
  }
}

const NamedState& Episodes::named_state(std::string_view name) const {
  const auto state = std::ranges::find(task().states, name, &NamedState::name);
  if (state != task().states.end()) return *state;
  throw std::invalid_argument("the task has no state called '" + std::string(name) + "'");
}

Field Episodes::task_state(std::string_view name) const {
  const NamedState& state = named_state(name);
  Field field{allocate_aligned(progress_.size() * state.size * sizeof(double)),
              Field::Type::kFloat64,
              {progress_.size(), state.size},
              false};
  double* next = field.values().data();
  for (std::size_t env = 0; env < progress_.size(); ++env)
    next = std::copy_n(memory_.data() + env * memory_size_ + state.start, state.size, next);
  return field;
}

void Episodes::set_task_state(std::string_view name, std::span<const double> values) {
  const NamedState& state = named_state(name);
  if (!state.writable) throw std::invalid_argument(state.name + " is read-only");
  check_rows(state.name.c_str(), values, progress_.size(), state.size);
  for (std::size_t env = 0; env < progress_.size(); ++env)
    std::copy_n(values.data() + env * state.size, state.size, memory_of(env) + state.start);
}

void Episodes::set_start_state(std::span<const double> qpos, std::span<const double> qvel) {
  check_rows("init_qpos", qpos, 1, engine_->plan().nq);
  check_rows("init_qvel", qvel, 1, engine_->plan().nv);
  start_qpos_.assign(qpos.begin(), qpos.end());
  start_qvel_.assign(qvel.begin(), qvel.end());
}

std::vector<double> Episodes::scored_xpos() const {
  if (progress_.size() != 1 || !has_readouts_ || seen_edits_ != engine_->edits()) return {};
  const std::span<const double> xpos = runner_->latest_readout(kXpos);
  return {xpos.begin(), xpos.end()};
}

// The user's own observation terms have a section of their own, so that a state fits the task with
// or without them. `observations` keeps the bytes that the snapshot refers to.
void Episodes::save(Snapshot& snapshot, std::array<std::string, 2>& observations) {
  follow_edits();
  engine_->save(snapshot);
  snapshot.add("task", task().name.data(), task().name.size());
  snapshot.add("progress", progress_.data(), progress_.size() * sizeof(Progress));
  snapshot.add("task memory", memory_.data(), memory_.size() * sizeof(double));
  if (!results_.latest()) return;
  observations = {results_.save(Results::kBuiltIn), results_.save(Results::kOwn)};
  const auto& [built_in, own] = observations;
  snapshot.add("observation", built_in.data(), built_in.size());
  if (!own.empty()) snapshot.add("own observation", own.data(), own.size());
}

void Episodes::load(const Snapshot& snapshot) {
  refuse_reentry();
  engine_->state().check(snapshot);
  snapshot.require_same("task", task().name.data(), task().name.size());
  const std::string_view progress =
      snapshot.require("progress", progress_.size() * sizeof(Progress));
  const std::string_view memory = snapshot.require("task memory", memory_.size() * sizeof(double));
  if (!snapshot.find("observation").empty() || !snapshot.find("own observation").empty())
    snapshot.require("observation", results_.bytes(Results::kBuiltIn));
  engine_->load(snapshot);
  std::ranges::copy(progress, reinterpret_cast<char*>(progress_.data()));
  std::ranges::copy(memory, reinterpret_cast<char*>(memory_.data()));
  seen_edits_ = engine_->edits();
  has_readouts_ = false;
  restore_observation(snapshot.find("observation"), snapshot.find("own observation"));
}

void Episodes::restore_observation(std::string_view built_in, std::string_view own) {
  if ((built_in.empty() && own.empty()) || own.size() == results_.bytes(Results::kOwn))
    return results_.restore(built_in, own);
  Transition unused;
  const Status status =
      sweep(unused, nullptr, [](Queues& queues, int env) { queues.restored.push_back(env); });
  if (status == Status::kOutOfMemory) throw std::bad_alloc();
  results_.restore(built_in, results_.save(Results::kOwn));
  if (status != Status::kOk) throw std::invalid_argument(describe(status));
}

// What the task remembers must follow a state that was changed through the simulator.
void Episodes::follow_edits() noexcept {
  if (seen_edits_ == engine_->edits() || sweeping_) return;
  seen_edits_ = engine_->edits();
  engine_->advance(nullptr, [&](int worker, int first, int end) {
    engine_->for_each_block(first, end, [&](Block block) {
      runner_->follow_edits(worker, Envs(block.envs, block.count));
    });
  });
}

}  // namespace abreast
