// Gives one environment new parameters in the middle of a step, where nothing may allocate.
#include <algorithm>
#include <cmath>
#include <memory_resource>
#include <utility>

#include "base/memory.h"
#include "physics/parameter_store.h"

namespace abreast {
namespace {

void read_places(const ParameterKind::Places& places, double* row) {
  for (const double* place : places) *row++ = place == nullptr ? 0 : *place;
}

void write_places(const ParameterKind::Places& places, const double* row) {
  for (double* place : places) {
    if (place != nullptr) *place = *row;
    ++row;
  }
}

}  // namespace

ParameterStore::ScratchParameters::ScratchParameters(const ModelData& original,
                                                     std::vector<double> numbers)
    : model(original), folded(std::move(numbers)), scratch(derive_constants_bytes(original)) {
  for (const ParameterKind& kind : parameter_kinds()) {
    places.push_back(kind.places(model));
    altered.push_back(false);
    read_places(places.back(), rows.emplace_back(places.back().size()).data());
  }
}

void ParameterStore::prepare_scratch(int workers, const std::function<void(ModelData&)>& example) {
  for (int i = 0; i < workers; ++i) scratch_.emplace_back(model_, nominal_);
  ScratchParameters trial(model_, nominal_);
  example(trial.model);
  for (std::size_t kind = 0; kind < trial.places.size(); ++kind) {
    std::vector<double> row(trial.rows[kind].size());
    read_places(trial.places[kind], row.data());
    if (row == trial.rows[kind]) continue;
    redrawn_.push_back(kind);
    reshaped_ = reshaped_ || parameter_kinds()[kind].reshapes;
  }
  name_redrawn(named_);

  derive_constants(trial.model);
  fold(trial.model, trial.folded);
  const std::vector<double> first = trial.folded;
  // Changes that are all alike can cancel in a turned frame, so a second trial makes them unlike.
  for (const std::size_t kind : redrawn_) {
    for (std::size_t i = 0; i < trial.places[kind].size(); ++i) {
      if (double* place = trial.places[kind][i]; place != nullptr)
        *place =
            std::lerp(trial.rows[kind][i], *place, 1 / std::sqrt(2.0 + static_cast<double>(i)));
    }
  }
  derive_constants(trial.model);
  fold(trial.model, trial.folded);
  for (std::size_t i = 0; i < nominal_.size(); ++i) {
    if (first[i] != nominal_[i] || trial.folded[i] != nominal_[i])
      varying_.push_back(static_cast<int>(i));
  }
  for (std::size_t env = 0; env < num_envs_; ++env) {
    for (const int i : varying_) varying_values_.push_back(nominal_[i]);
  }
  narrow_values_.assign(varying_values_.begin(), varying_values_.end());
}

void ParameterStore::name_redrawn(Named& named) const {
  for (const std::size_t kind : redrawn_) {
    const std::vector<double>& row = scratch_.front().rows[kind];
    std::vector<double>& rows = named[parameter_kinds()[kind].name];
    while (rows.size() < num_envs_ * row.size()) rows.insert(rows.end(), row.begin(), row.end());
  }
}

void ParameterStore::fetch(std::size_t env, Precision precision) const noexcept {
  const auto fetch_row = [&](const auto& values) {
    fetch_ahead(values.data() + env * varying_.size(), varying_.size() * sizeof values[0]);
  };
  precision == Precision::kFloat32 ? fetch_row(narrow_values_) : fetch_row(varying_values_);
}

ModelData& ParameterStore::open_scratch(int worker, std::size_t env) noexcept {
  ScratchParameters& own = scratch_[worker];
  for (const auto& [name, rows] : named_) {
    const std::size_t size = rows.size() / num_envs_;
    fetch_ahead(rows.data() + env * size, size * sizeof(double));
  }
  for (std::size_t kind = 0; kind < own.places.size(); ++kind) {
    const auto set = named_.find(std::string_view(parameter_kinds()[kind].name));
    const std::vector<double>& nominal = own.rows[kind];
    if (!std::exchange(own.altered[kind], set != named_.end()) && set == named_.end()) continue;
    write_places(own.places[kind],
                 set == named_.end() ? nominal.data() : set->second.data() + env * nominal.size());
  }
  return own.model;
}

bool ParameterStore::adopt_scratch(int worker, std::size_t env) noexcept try {
  ScratchParameters& own = scratch_[worker];
  for (const std::size_t kind : redrawn_) {
    double* rows = named_.find(std::string_view(parameter_kinds()[kind].name))->second.data();
    read_places(own.places[kind], rows + env * own.places[kind].size());
  }
  std::pmr::monotonic_buffer_resource arena(own.scratch.data(), own.scratch.size());
  derive_constants(own.model, &arena);
  fold(own.model, own.folded);
  std::size_t next = env * varying_.size();
  for (const int i : varying_) {
    varying_values_[next] = own.folded[i];
    narrow_values_[next++] = static_cast<float>(own.folded[i]);
  }
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace abreast
