#include "physics/parameter_store.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "base/memory.h"
#include "physics/parameter_kinds.h"
#include "physics/plan/folding.h"

namespace abreast {
namespace {

std::vector<double> nominal_row(const ParameterKind& kind, ModelData model) {
  std::vector<double> row;
  for (const double* place : kind.places(model)) row.push_back(place == nullptr ? 0 : *place);
  return row;
}

void write_row(const ParameterKind& kind, const ParameterKind::Places& places, const double* row,
               std::size_t env) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    const char* fault = nullptr;
    if (!kind.signed_values && row[i] < 0) fault = "must not be negative";
    if (places[i] == nullptr && row[i] != 0) fault = "is not used, and must be zero";
    if (!std::isfinite(row[i])) fault = "must be finite";
    if (fault != nullptr) {
      const std::string index =
          kind.width == 0 ? std::to_string(i)
                          : std::to_string(i / kind.width) + ", " + std::to_string(i % kind.width);
      throw std::invalid_argument(std::string(kind.name) + "[" + index + "] of environment " +
                                  std::to_string(env) + " " + fault);
    }
    if (places[i] != nullptr) *places[i] = row[i];
  }
}

void check_sizes(const ModelData& model, const ModelData& original, std::size_t env) {
  for (std::size_t i = 0; i < model.geoms.size(); ++i) {
    for (int axis = 0; axis < size_count(model.geoms[i].type); ++axis) {
      if (model.geoms[i].size[axis] > 0 || original.geoms[i].size[axis] == 0) continue;
      throw std::invalid_argument("geom_size[" + std::to_string(i) + ", " + std::to_string(axis) +
                                  "] of environment " + std::to_string(env) + " must be positive");
    }
  }
}

std::string section_name(std::string_view parameter) {
  return "parameter " + std::string(parameter);
}

}  // namespace

ParameterStore::ParameterStore(const ModelData& model, const Plan& plan, int num_envs)
    : model_(model), plan_(plan), num_envs_(num_envs), nominal_(plan.parameters.size) {
  fold_shape(model, model, plan, nominal_.data());
  fold_parameters(model, plan, nominal_.data());
}

void ParameterStore::fold(const ModelData& model, std::vector<double>& numbers) const {
  if (reshaped_) fold_shape(model, model_, plan_, numbers.data());
  fold_parameters(model, plan_, numbers.data());
}

const double* ParameterStore::row(std::string_view name, std::size_t env) const noexcept {
  const auto set = named_.find(name);
  if (set == named_.end()) return nullptr;
  return set->second.data() + env * (set->second.size() / num_envs_);
}

std::vector<std::string> ParameterStore::names() {
  std::vector<std::string> names;
  for (const ParameterKind& kind : parameter_kinds()) names.emplace_back(kind.name);
  return names;
}

std::vector<std::size_t> ParameterStore::shape(std::string_view name) const {
  const ParameterKind& kind = parameter_kind(name);
  const std::size_t size = nominal_row(kind, model_).size();
  if (kind.width == 0) return {size};
  return {size / kind.width, kind.width};
}

Field ParameterStore::get(std::string_view name) const {
  const std::vector<double> row = nominal_row(parameter_kind(name), model_);
  Field field{allocate_aligned(num_envs_ * row.size() * sizeof(double)), Field::Type::kFloat64,
              shape(name), false};
  field.shape.insert(field.shape.begin(), num_envs_);
  double* out = field.values().data();
  if (const auto set = named_.find(name); set != named_.end()) {
    std::ranges::copy(set->second, out);
  } else {
    for (std::size_t env = 0; env < num_envs_; ++env) out = std::ranges::copy(row, out).out;
  }
  return field;
}

void ParameterStore::set(std::string_view name, std::span<const double> values,
                         std::span<const bool> mask) {
  const Field current = get(name);
  std::vector<double> rows(current.values().begin(), current.values().end());
  const std::size_t size = rows.size() / num_envs_;
  if (values.size() != size && values.size() != rows.size()) {
    throw std::invalid_argument(std::string(name) + " takes " + std::to_string(size) +
                                " values for all environments or for each, not " +
                                std::to_string(values.size()) + " in all");
  }
  for (std::size_t env = 0; env < num_envs_; ++env) {
    if (!mask.empty() && !mask[env]) continue;
    std::copy_n(values.data() + (values.size() == size ? 0 : env * size), size,
                rows.data() + env * size);
  }
  Named named = named_;
  named[std::string(name)] = std::move(rows);
  adopt(std::move(named), mask);
}

void ParameterStore::adopt(Named named, std::span<const bool> mask) {
  ModelData changed = model_;
  std::vector<ParameterKind::Places> places;
  bool inertial = false;
  for (const auto& entry : named) {
    places.push_back(parameter_kind(entry.first).places(changed));
    inertial = inertial || parameter_kind(entry.first).inertial;
    reshaped_ = reshaped_ || parameter_kind(entry.first).reshapes;
  }

  // A column of values for each number that varies; most never do.
  std::vector<std::vector<double>> columns(nominal_.size());
  for (std::size_t i = 0; i < varying_.size(); ++i) {
    std::vector<double>& column = columns[varying_[i]];
    for (std::size_t env = 0; env < num_envs_; ++env) {
      column.push_back(varying_values_[env * varying_.size() + i]);
    }
  }
  std::vector<double> folded = nominal_;
  for (std::size_t env = 0; env < num_envs_; ++env) {
    if (!mask.empty() && !mask[env]) continue;
    auto kind_places = places.begin();
    for (const auto& [name, rows] : named) {
      write_row(parameter_kind(name), *kind_places, rows.data() + env * kind_places->size(), env);
      ++kind_places;
    }
    if (reshaped_) check_sizes(changed, model_, env);
    if (inertial) derive_constants(changed);
    fold(changed, folded);
    for (std::size_t i = 0; i < folded.size(); ++i) {
      if (columns[i].empty() && folded[i] != nominal_[i]) columns[i].assign(num_envs_, nominal_[i]);
      if (!columns[i].empty()) columns[i][env] = folded[i];
    }
  }

  std::vector<int> varying;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].empty()) varying.push_back(static_cast<int>(i));
  }
  std::vector<double> values;
  values.reserve(num_envs_ * varying.size());
  for (std::size_t env = 0; env < num_envs_; ++env) {
    for (const int i : varying) values.push_back(columns[i][env]);
  }
  narrow_values_ = {values.begin(), values.end()};
  named_ = std::move(named);
  varying_ = std::move(varying);
  varying_values_ = std::move(values);
}

void ParameterStore::attach(BatchArrays& arrays) const {
  arrays.varying = varying_.data();
  arrays.varying_count = static_cast<int>(varying_.size());
  arrays.varying_values = varying_values_.data();
  arrays.narrow_values = narrow_values_.data();
}

void ParameterStore::save(Snapshot& snapshot) const {
  for (const auto& [name, rows] : named_) {
    snapshot.add(section_name(name), rows.data(), rows.size() * sizeof(double));
  }
}

void ParameterStore::load(const Snapshot& snapshot) {
  Named named;
  for (const ParameterKind& kind : parameter_kinds()) {
    if (snapshot.find(section_name(kind.name)).empty()) continue;
    std::vector<double>& rows = named[kind.name];
    rows.resize(num_envs_ * nominal_row(kind, model_).size());
    const std::string_view data =
        snapshot.require(section_name(kind.name), rows.size() * sizeof(double));
    std::memcpy(rows.data(), data.data(), data.size());
  }
  name_redrawn(named);
  if (named != named_) adopt(std::move(named), {});
}

}  // namespace abreast
