#include "tasks/programs/placement.h"

#include "tasks/programs/declarations.h"

namespace abreast::tasks {
namespace {

using program::Place, program::Storage;

constexpr int kInOrder[kMaxLanes] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

bool is_on_lanes(const std::string& name) {
  return name.starts_with("probe.") || name.starts_with("sample.") || name.starts_with("sum.") ||
         name == "terminated" || name == "truncated" || name == "fault";
}

// Those that nothing reads were dropped from the programs, and need no room.
bool is_in_use(const Recipe& recipe, const std::string& name) {
  return recipe.calls_batch || std::ranges::any_of(recipe.routines, [&](const Routine& routine) {
           return std::ranges::any_of(routine, [&](const Step& step) {
             return step.program.input(name) != nullptr || step.program.output(name) != nullptr;
           });
         });
}

}  // namespace

// The first four kinds have one storage each, with the kind's number.
Placement::Placement(const Recipe& recipe, Episodes& episodes)
    : recipe_(recipe),
      episodes_(episodes),
      sources_{{Source::kMemory}, {Source::kTransients}, {Source::kLanes}, {Source::kProgress}} {
  for (const auto& [name, variable] : recipe.variables.stored) {
    if (variable.kind != Variable::kTransient || !is_in_use(recipe, name)) continue;
    places_[name] = {Source::kTransients, transient_size_};
    transient_size_ += variable.size();
  }
  transients_ = allocate_aligned(episodes.engine()->num_envs() * transient_size_ * sizeof(double));
  for (const auto& [name, offset] : recipe.memory_places) places_[name] = {Source::kMemory, offset};
  places_["random.key"] = {Source::kProgress, 0};
  places_["random.counter"] = {Source::kProgress, 1};
}

Place Placement::place(const std::string& variable) {
  if (const auto known = places_.find(variable); known != places_.end()) return known->second;
  const Place found = find(variable);
  return places_[variable] = found;
}

int Placement::add(Source source) {
  sources_.push_back(std::move(source));
  return static_cast<int>(sources_.size()) - 1;
}

Place Placement::find(const std::string& variable) {
  const std::size_t size = recipe_.variables.at(variable).size();
  const std::string name = variable.substr(variable.find('.') + 1);
  if (is_on_lanes(variable)) return {Source::kLanes, (lane_rows_ += size) - size};
  if (variable == "repeat") return {add({Source::kRepeat}), 0};
  if (variable == "reward") return {add({Source::kReward, 0, 1}), 0};
  if (variable == "actor.observation")
    return {add({Source::kObservation, Results::kActor, size}), 0};
  if (variable == "critic.observation")
    return {add({Source::kObservation, Results::kCritic, size}), 0};
  Engine& engine = *episodes_.engine();
  if (variable.starts_with("info.")) {
    std::size_t before = 0;
    for (auto info = recipe_.layout.infos.begin(); info->name != name; ++info)
      before += element_count(info->shape);
    return {add({Source::kInfo, before * engine.num_envs(), size}), 0};
  }
  if (variable.starts_with("params.")) {
    std::vector<double> nominal;
    for (const Value value : nominal_parameter(engine, variable))
      nominal.push_back(value.constant());
    return {add({Source::kParameter, 0, size, name, std::move(nominal)}), 0};
  }
  if (const std::optional<Readout> readout = find_readout(name))
    return {add({Source::kReadout, static_cast<std::size_t>(*readout), size}), 0};
  for (std::size_t index = 0; index < BatchState::kStatus; ++index) {
    if (engine.state().described(static_cast<BatchState::Index>(index)).first != name) continue;
    engine.state().use(static_cast<BatchState::Index>(index));
    return {add({Source::kState, index, size}), 0};
  }
  throw std::invalid_argument("'" + variable + "' has no value outside the stage that computes it");
}

int Placement::lane_row(const std::string& variable) const {
  const auto known = places_.find(variable);
  return known == places_.end() ? -1 : static_cast<int>(known->second.offset);
}

Storage Placement::locate(int storage, Worker* worker, const int* envs) const noexcept {
  const Source& source = sources_[storage];
  const Results& results = episodes_.results();
  Engine& engine = *episodes_.engine();
  switch (source.kind) {
    case Source::kMemory:
      return {episodes_.memory_of(0), static_cast<std::size_t>(recipe_.layout.memory_size), envs};
    case Source::kTransients:
      return {transients_.get(), transient_size_, envs};
    case Source::kLanes:
      return {worker->lanes.data(), kMaxLanes, nullptr, Storage::kLanes};
    case Source::kProgress:
      return {&episodes_.progress(0), sizeof(Episodes::Progress) / sizeof(double), envs};
    case Source::kRepeat:
      return {&worker->repeat, 0, envs};
    case Source::kReward:
      return {&results.reward(0), 1, envs};
    case Source::kInfo:
      return {results.infos() + source.index, source.stride, envs};
    case Source::kObservation:
      return {results.observation(static_cast<Results::Group>(source.index), 0), source.stride,
              envs, results.is_float32() ? Storage::kFloats : Storage::kDoubles};
    case Source::kState:
      return {engine.state().row(static_cast<BatchState::Index>(source.index), 0), source.stride,
              envs};
    case Source::kReadout:
      return {worker->readouts.places().rows[source.index], source.stride, kInOrder};
    case Source::kParameter:
      break;
  }
  // A program sets only parameters that have a row for each robot.
  const double* rows = engine.parameters().row(source.name, 0);
  return {const_cast<double*>(rows == nullptr ? source.nominal.data() : rows),
          rows == nullptr ? 0 : source.stride, envs};
}

double* Placement::row(Place place, int env) const noexcept {
  const Storage storage = locate(place.storage, nullptr, nullptr);
  return static_cast<double*>(storage.data) + env * storage.stride + place.offset;
}

}  // namespace abreast::tasks
