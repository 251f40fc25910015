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

Episodes::Episodes(std::unique_ptr<Task> task, const Model& model,
                   const EnvironmentOptions& options)
    : task_(std::move(task)),
      options_(checked(options)),
      engine_(std::make_shared<Engine>(
          model, options.simulator,
          Results::bytes_per_env(*task_, options) + task_->memory_size * sizeof(double))),
      results_(*task_, options, engine_->num_envs()),
      action_bounds_(task_->action_bounds),
      drawn_from_(engine_->num_envs()),
      memory_(static_cast<std::size_t>(engine_->num_envs()) * task_->memory_size),
      signature_(Random::mix(fingerprint(model.data()) + task_->memory_size) ^
                 checksum(task_->name)),
      workers_(engine_->workers()) {
  if (action_bounds_.empty()) {
    for (const Actuator& actuator : model.data().actuators)
      action_bounds_.push_back(actuator.ctrlrange);
  }
  if (task_->redraws_parameters) {
    Random any = Random::from_seed(0, 0);
    engine_->prepare_drafts([&](ModelData& example) { task_->draw_parameters(any, example); });
  }
  std::random_device entropy;
  const std::uint64_t seed = static_cast<std::uint64_t>(entropy()) << 32U | entropy();
  progress_.reserve(engine_->num_envs());
  for (int env = 0; env < engine_->num_envs(); ++env)
    progress_.push_back({Random::from_seed(seed, env), 0, 0});
  for (int i = 0; i < engine_->workers(); ++i) {
    workers_[i].index = i;
    equip(workers_[i]);
  }
}

void Episodes::equip(Worker& worker) const {
  std::size_t starts[kReadoutCount] = {};
  std::size_t size = 0;
  for (const Readout readout : task_->readouts) {
    starts[readout] = size;
    size += kMaxLanes * readout_size(engine_->plan(), readout);
  }
  worker.readouts.resize(size + 1);
  for (const Readout readout : task_->readouts) {
    worker.readouts_at.rows[readout] = worker.readouts.data() + starts[readout];
    worker.readouts_at.stride[readout] = readout_size(engine_->plan(), readout);
  }
  worker.scratch = task_->make_scratch(engine_->plan());
  if (worker.scratch) worker.readouts_at.probe = worker.scratch->probe;
  worker.stepping.reserve(engine_->chunk());
  worker.viewing.reserve(engine_->chunk());
  worker.observation.resize(
      std::max(results_.size(Results::kActor), results_.size(Results::kCritic)));
  worker.info.resize(results_.info_size());
  worker.step_infos.resize(kMaxLanes * results_.info_size());
}

// Returns the stream as the draw left it.
Random Episodes::draw_parameters(const Worker& worker, int env, Random random) {
  drawn_from_[env] = random;
  if (task_->redraws_parameters) {
    task_->draw_parameters(random, engine_->parameters().open_draft(worker.index, env));
    engine_->parameters().adopt_draft(worker.index, env);
  }
  return random;
}

void Episodes::begin_episode(Worker& worker, int env) {
  const Plan& plan = engine_->plan();
  const BatchState& state = engine_->state();
  state.reset(env, nullptr);
  std::ranges::copy(start_qpos_, state.row(BatchState::kQpos, env));
  std::ranges::copy(start_qvel_, state.row(BatchState::kQvel, env));
  Progress& progress = progress_[env];
  progress.steps = progress.over = 0;
  progress.random = draw_parameters(worker, env, progress.random);
  task_->start(progress.random,
               {state.row(BatchState::kQpos, env), static_cast<std::size_t>(plan.nq)},
               {state.row(BatchState::kQvel, env), static_cast<std::size_t>(plan.nv)});
  task_->enter(robot(worker, 0, env));
  worker.viewing.push_back(env);
}

// Gymnasium computes contact forces only in a step, so they are zero for a state that was just set.
void Episodes::look(Worker& worker, Block block) {
  Readouts wanted = worker.readouts_at;
  if (double*& wrenches = wanted.rows[kCfrcExt]; wrenches != nullptr) {
    std::fill_n(wrenches, block.count * wanted.stride[kCfrcExt], 0);
    wrenches = nullptr;
  }
  if (reads(worker)) engine_->forward(worker.index, block, wanted);
  for (int lane = 0; lane < block.count; ++lane)
    task_->remember(robot(worker, lane, block.envs[lane]));
}

void Episodes::view_queued(Worker& worker) {
  const int total = static_cast<int>(worker.viewing.size());
  for (int first = 0; first < total && !engine_->stopped(worker.index); first += engine_->lanes()) {
    const Block block{worker.viewing.data() + first, std::min(engine_->lanes(), total - first)};
    for (int lane = 0; lane < block.count; ++lane)
      task_->hold(robot(worker, lane, block.envs[lane]));
    look(worker, block);
    for (int lane = 0; lane < block.count; ++lane) {
      const int env = block.envs[lane];
      task_->begin(robot(worker, lane, env));
      std::ranges::fill(worker.info, 0);
      report(worker, robot(worker, lane, env), env, results_.current(), worker.info.data());
    }
  }
  worker.viewing.clear();
}

// Writes the observation, and the infos: those of the step are already in `info`.
void Episodes::report(Worker& worker, const Robot& robot, int env, const Results::Page& page,
                      double* info, bool diverged) {
  const auto tame = [&](double* values, std::size_t count) {
    const auto wild = [](double value) {
      return !(std::abs(value) <= std::numeric_limits<float>::max());
    };
    if (diverged) std::replace_if(values, values + count, wild, 0);
  };
  const auto observe = [&](Results::Group group, auto write) {
    double* row = results_.observation_row(page, group, env, worker.observation.data());
    (*task_.*write)(robot, Output(row));
    tame(row, results_.size(group));
    results_.finish_observation(page, group, env, row);
  };
  observe(Results::kActor, &Task::observe);
  if (results_.size(Results::kCritic) > 0) observe(Results::kCritic, &Task::observe_for_critic);
  task_->describe(robot, Output(info));
  tame(info, results_.info_size());
  results_.write_info(page, env, info);
  results_.flag(Results::kReported, env) = true;
}

Status Episodes::reset(Transition& result, const ResetOptions& options) {
  engine_->check_mask(options.mask);
  if (!options.seeds.empty() && options.seeds.size() != progress_.size()) {
    throw std::invalid_argument("there are " + std::to_string(options.seeds.size()) +
                                " seeds for " + std::to_string(progress_.size()) + " environments");
  }
  const bool whole = std::ranges::all_of(options.mask, std::identity());
  if (!whole && !ready()) return Status::kNeedsReset;
  const Status status = sweep(result, options.interrupted, [&](Worker& worker, int env) {
    if (!whole && !options.mask[env]) {
      results_.repeat_observation(env);
      std::ranges::fill(worker.info, 0);
      return results_.write_info(results_.current(), env, worker.info.data());
    }
    if (options.seed) progress_[env].random = Random::from_seed(*options.seed, env);
    if (!options.seeds.empty()) {
      if (const std::optional<std::uint64_t> seed = options.seeds[env])
        progress_[env].random = Random::from_seed(*seed, 0);
    }
    begin_episode(worker, env);
  });
  if (status == Status::kOk && whole) {
    engine_->mend();
    seen_edits_ = engine_->edits();
  }
  return status;
}

void Episodes::set_state(std::span<const double> qpos, std::span<const double> qvel) {
  const Plan& plan = engine_->plan();
  check_rows("qpos", qpos, progress_.size(), plan.nq);
  check_rows("qvel", qvel, progress_.size(), plan.nv);
  const BatchState& state = engine_->state();
  Transition unused;
  const Status status = sweep(unused, nullptr, [&](Worker& worker, int env) {
    const std::size_t row = env;
    std::memmove(state.row(BatchState::kQpos, env), qpos.data() + row * plan.nq,
                 plan.nq * sizeof(double));
    std::memmove(state.row(BatchState::kQvel, env), qvel.data() + row * plan.nv,
                 plan.nv * sizeof(double));
    state.clear(BatchState::kWarmStart, env);
    state.clear(BatchState::kStatus, env);
    if (Progress& progress = progress_[env]; progress.over != 0) progress.steps = progress.over = 0;
    worker.viewing.push_back(env);
  });
  if (status != Status::kOk) throw std::bad_alloc();
  engine_->mend();
  seen_edits_ = engine_->edits();
}

void Episodes::end_episodes(std::span<const bool> mask) {
  engine_->check_mask(mask);
  for (std::size_t env = 0; env < progress_.size(); ++env) {
    if (mask.empty() || mask[env]) progress_[env].over = 1;
  }
}

const NamedState& Episodes::named_state(std::string_view name) const {
  const auto state = std::ranges::find(task_->states, name, &NamedState::name);
  if (state != task_->states.end()) return *state;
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
    next = std::copy_n(memory_.data() + env * task_->memory_size + state.start, state.size, next);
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
  const double* xpos = workers_[0].readouts_at.rows[kXpos];
  const bool current = has_readouts_ && seen_edits_ == engine_->edits();
  if (progress_.size() != 1 || xpos == nullptr || !current) return {};
  return {xpos, xpos + workers_[0].readouts_at.stride[kXpos]};
}

void Episodes::save(Snapshot& snapshot) {
  follow_edits();
  engine_->save(snapshot);
  snapshot.add("task", task_->name.data(), task_->name.size());
  snapshot.add("progress", progress_.data(), progress_.size() * sizeof(Progress));
  snapshot.add("task memory", memory_.data(), memory_.size() * sizeof(double));
  if (results_.latest())
    snapshot.add("observation", results_.record(), results_.observation_bytes());
}

void Episodes::load(const Snapshot& snapshot) {
  engine_->state().check(snapshot);
  snapshot.require_same("task", task_->name.data(), task_->name.size());
  const std::string_view progress =
      snapshot.require("progress", progress_.size() * sizeof(Progress));
  const std::string_view memory = snapshot.require("task memory", memory_.size() * sizeof(double));
  if (!snapshot.find("observation").empty())
    snapshot.require("observation", results_.observation_bytes());
  std::shared_ptr<const std::byte> observation =
      results_.copy_observation(snapshot.find("observation"));
  engine_->load(snapshot);
  std::ranges::copy(progress, reinterpret_cast<char*>(progress_.data()));
  std::ranges::copy(memory, reinterpret_cast<char*>(memory_.data()));
  results_.set_latest(std::move(observation));
  has_readouts_ = false;
  seen_edits_ = engine_->edits();
}

// What the task remembers must follow a state that was changed through the simulator.
void Episodes::follow_edits() noexcept {
  if (seen_edits_ == engine_->edits()) return;
  seen_edits_ = engine_->edits();
  engine_->advance(nullptr, [&](int worker, int first, int end) {
    engine_->for_each_block(first, end, [&](Block block) { look(workers_[worker], block); });
  });
}

}  // namespace abreast
