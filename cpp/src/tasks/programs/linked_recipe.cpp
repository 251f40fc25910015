#include "tasks/programs/linked_recipe.h"

#include <set>
#include <utility>

namespace abreast::tasks {
namespace {

constexpr int kUnfitParameters = -1;  // in place of a term's number

bool is_summed(const Gauge& gauge) { return gauge.sum_row >= 0; }

void note(LinkedRecipe::Fault& first, const LinkedRecipe::Fault& fault) {
  if (fault.term != 0 && (first.term == 0 || fault.env < first.env)) first = fault;
}

}  // namespace

LinkedRecipe::LinkedRecipe(Recipe recipe, Episodes& episodes)
    : recipe_(std::move(recipe)),
      episodes_(episodes),
      engine_(*episodes.engine()),
      placement_(recipe_, episodes),
      workers_(engine_.workers()) {
  for (std::size_t stage = 0; stage < routines_.size(); ++stage) {
    for (const Step& step : recipe_.routines[stage]) routines_[stage].push_back(link(step));
  }
  choose_gauges();
  for (Worker& worker : workers_) equip(worker);
}

LinkedRecipe::LinkedStep LinkedRecipe::link(const Step& step) {
  LinkedStep linked;
  if (step.kind == Step::kRobotCall) linked.call_row = placement_.place(step.variable);
  if (step.kind != Step::kProgram) return linked;
  std::set<int> storages;
  const auto locate = [&](const std::string& name) {
    const program::Place place = placement_.place(name);
    storages.insert(place.storage);
    return place;
  };
  linked.evaluator.emplace(step.program, locate, locate,
                           std::min(engine_.lanes(), engine_.num_envs()));
  linked.storages.assign(storages.begin(), storages.end());
  for (const auto& [name, size] : step.program.inputs) {
    const std::optional<Readout> readout =
        name.starts_with("sim.") ? find_readout(name.substr(4)) : std::nullopt;
    if (readout) (*readout < kQacc ? linked.poses : linked.forces).push_back(*readout);
  }
  for (const Program::Output& port : step.program.outputs) {
    linked.sets_parameters |= port.name.starts_with("params.");
    if (port.name == "terminated") linked.terminated = placement_.lane_row(port.name);
    if (port.name == "truncated") linked.truncated = placement_.lane_row(port.name);
    if (port.name == "fault") linked.fault = placement_.lane_row(port.name);
  }
  return linked;
}

// The kernel measures only what some program reads.
void LinkedRecipe::choose_gauges() {
  for (const auto& [name, list] : recipe_.gauges) {
    const int sample_row = placement_.lane_row("sample." + name),
              sum_row = placement_.lane_row("sum." + name);
    if (std::max({placement_.lane_row("probe." + name), sample_row, sum_row}) < 0) continue;
    const auto row = static_cast<int>(placement_.place("probe." + name).offset);
    int before = 0;
    for (Gauge gauge : list) {
      gauge.row = row + before;
      if (sample_row >= 0) gauge.sample_row = sample_row + before;
      if (sum_row >= 0) gauge.sum_row = sum_row + before;
      gauges_.push_back(gauge);
      before += gauge.size();
    }
  }
  std::ranges::stable_partition(gauges_, is_summed);
}

void LinkedRecipe::equip(Worker& worker) const {
  std::size_t registers = 0;
  std::set<Readout> readouts;
  for (const std::vector<LinkedStep>& routine : routines_) {
    for (const LinkedStep& step : routine) {
      if (step.evaluator) registers = std::max(registers, step.evaluator->registers_size());
      readouts.insert(step.poses.begin(), step.poses.end());
      readouts.insert(step.forces.begin(), step.forces.end());
    }
  }
  worker.registers = allocate_aligned(registers * sizeof(double));
  worker.storages.resize(placement_.storage_count());
  worker.readouts = ReadoutRows(engine_.plan(), std::vector(readouts.begin(), readouts.end()));
  worker.lanes.resize(placement_.lane_rows());
  const auto is_sampled = [](const Gauge& gauge) { return gauge.sample_row >= 0; };
  worker.probe = {.rows = worker.lanes.data(),
                  .gauges = {gauges_.data(), static_cast<int>(gauges_.size())},
                  .least_force = recipe_.robot->settings.control.contact_force,
                  .samples_gauges = std::ranges::any_of(gauges_, is_sampled),
                  .summed_gauges = static_cast<int>(std::ranges::count_if(gauges_, is_summed)),
                  .early_steps = placement_.lane_row("probe.early_steps"),
                  .early_ctrl = placement_.lane_row("probe.early_ctrl"),
                  .late_ctrl = placement_.lane_row("probe.late_ctrl"),
                  .motors = placement_.lane_row("probe.motors"),
                  .sample_step = placement_.lane_row("probe.sample_step"),
                  .sampled_qpos = placement_.lane_row("sample.qpos"),
                  .sampled_qvel = placement_.lane_row("sample.qvel")};
}

void LinkedRecipe::run(Recipe::Stage stage, std::size_t first, std::size_t end, int worker,
                       Envs block, int repeat, Envs upcoming) noexcept {
  workers_[worker].repeat = repeat;
  unsigned diverged = 0;
  for (std::size_t i = first; i < end && !engine_.stopping(); ++i) {
    const Step& step = recipe_.routines[stage][i];
    const LinkedStep& linked = routines_[stage][i];
    if (step.kind == Step::kProgram) evaluate(linked, worker, block, diverged);
    if (step.kind == Step::kPhysics) diverged = simulate(worker, block, upcoming);
    if (step.kind == Step::kMeasure && !gauges_.empty())
      engine_.forward(worker, block_of(block), {{}, {}, &workers_[worker].probe});
    for (int lane = 0; step.kind == Step::kRobotCall && lane < std::ssize(block); ++lane) {
      double* results = placement_.row(linked.call_row, block[lane]);
      if ((diverged & lane_bit(lane)) == 0) step.robot_call(results + step.result_size, results);
    }
  }
}

// Returns a bit for each robot that diverged.
unsigned LinkedRecipe::simulate(int worker, Envs block, Envs upcoming) noexcept {
  if (engine_.stopped(worker)) return 0;
  const Readouts readouts{{}, {}, &workers_[worker].probe};
  const unsigned diverged =
      engine_.step(worker, block_of(block), recipe_.layout.frame_skip, &readouts);
  for (int lane = 0; diverged != 0 && lane < std::ssize(block); ++lane)
    episodes_.results().flag(Results::kDiverged, block[lane]) = (diverged & lane_bit(lane)) != 0;
  // The programs that follow wait for little memory, which leaves time to fetch the next block's.
  for (const int env : upcoming) {
    engine_.parameters().fetch(env, engine_.options().precision);
    fetch_ahead(episodes_.memory_of(env), recipe_.layout.memory_size * sizeof(double));
    episodes_.results().fetch_observation(env);
  }
  return diverged;
}

void LinkedRecipe::compute_readouts(const LinkedStep& step, int worker, Envs block) noexcept {
  const Readouts& all = workers_[worker].readouts.places();
  Readouts wanted{};
  for (const std::vector<Readout>* list : {&step.poses, &step.forces}) {
    for (const Readout readout : *list) {
      wanted.rows[readout] = all.rows[readout];
      wanted.stride[readout] = all.stride[readout];
    }
  }
  if (!step.forces.empty()) return engine_.forward_in_float64(worker, block_of(block), wanted);
  engine_.forward(worker, block_of(block), wanted);
}

void LinkedRecipe::evaluate(const LinkedStep& step, int index, Envs block,
                            unsigned skipped) noexcept {
  Worker& worker = workers_[index];
  if (!step.poses.empty() || !step.forces.empty()) compute_readouts(step, index, block);
  for (const int storage : step.storages)
    worker.storages[storage] = placement_.locate(storage, &worker, block.data());
  if (step.evaluator) {
    step.evaluator->run(reinterpret_cast<double*>(worker.registers.get()), worker.storages.data(),
                        {static_cast<int>(block.size()), skipped});
  }
  if (!step.sets_parameters && std::max({step.terminated, step.truncated, step.fault}) < 0) return;
  for (int lane = 0; lane < std::ssize(block); ++lane) {
    if ((skipped & lane_bit(lane)) != 0) continue;
    const auto value = [&](int row) { return row < 0 ? 0 : worker.lanes[row].lanes[lane]; };
    const int env = block[lane];
    if (step.terminated >= 0 || step.truncated >= 0)
      episodes_.flag_ends(env, value(step.terminated) != 0, value(step.truncated) != 0);
    if (value(step.fault) > 0)
      note(worker.fault, {static_cast<int>(value(step.fault)), env, value(step.fault + 1)});
    if (step.sets_parameters) adopt_parameters(index, env);
  }
}

void LinkedRecipe::adopt_parameters(int worker, int env) noexcept {
  engine_.parameters().open_scratch(worker, env);
  if (!engine_.parameters().adopt_scratch(worker, env))
    note(workers_[worker].fault, {kUnfitParameters, env});
}

LinkedRecipe::Fault LinkedRecipe::take_fault() noexcept {
  Fault first;
  for (Worker& worker : workers_) note(first, std::exchange(worker.fault, {}));
  return first;
}

}  // namespace abreast::tasks
