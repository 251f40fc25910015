// The parameters of each environment: as users name them, and as the kernel reads them.
// It stores only what has been set, and only the kernel's numbers that came out different.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "abreast/simulator.h"
#include "model/data.h"
#include "physics/kernel.h"
#include "physics/parameter_kinds.h"
#include "physics/snapshot.h"

namespace abreast {

class ParameterStore {
 public:
  ParameterStore(const ModelData& model, const Plan& plan, int num_envs);

  static std::vector<std::string> names();
  std::vector<std::size_t> shape(std::string_view name) const;
  Field get(std::string_view name) const;
  bool is_set(const std::string& name) const { return named_.contains(name); }

  // An environment's values, or null if all environments have the model's.
  const double* row(std::string_view name, std::size_t env) const noexcept;
  // The indices, in order, of the kernel's numbers that differ between environments.
  std::span<const int> varying() const { return varying_; }

  // Throws std::invalid_argument, and then changes nothing.
  void set(std::string_view name, std::span<const double> values, std::span<const bool> mask);

  // For a task that draws new parameters for each episode. `example` makes a draw in which all
  // that can change does. Call this once, before any set().
  void prepare_scratch(int workers, const std::function<void(ModelData&)>& example);
  // A thread's own model with an environment's parameters, to change as the example did, and
  // making those changes the environment's. Threads may do so at once for different environments.
  ModelData& open_scratch(int worker, std::size_t env) noexcept;
  // It returns false, and the kernel keeps its numbers, if the parameters are no valid model.
  bool adopt_scratch(int worker, std::size_t env) noexcept;

  // Says that the kernel will soon read this environment's numbers.
  void fetch(std::size_t env, Precision precision) const noexcept;

  const double* nominal() const { return nominal_.data(); }
  void attach(BatchArrays& arrays) const;

  void save(Snapshot& snapshot) const;
  // Likewise all or nothing.
  void load(const Snapshot& snapshot);

 private:
  using Named = std::map<std::string, std::vector<double>, std::less<>>;

  struct ScratchParameters {
    ScratchParameters(const ModelData& original, std::vector<double> numbers);
    ModelData model;
    std::vector<ParameterKind::Places> places;  // in `model`, by kind
    std::vector<std::vector<double>> rows;      // of the original, by kind
    std::deque<bool> altered;                   // by kind: `model` may differ from the original
    std::vector<double> folded;
    std::vector<std::byte> scratch;
  };

  void fold(const ModelData& model, std::vector<double>& numbers) const;
  // Gives each redrawn kind its rows, if it has none.
  void name_redrawn(Named& named) const;
  // Takes `named` as the new values, which differ from the old only in the environments of `mask`.
  void adopt(Named named, std::span<const bool> mask);

  const ModelData& model_;
  const Plan& plan_;
  std::size_t num_envs_;
  std::vector<double> nominal_;
  Named named_;
  bool reshaped_ = false;  // some kind that reshapes has been set or redrawn
  // It only ever grows: a workspace keeps whatever the last block left in these numbers.
  std::vector<int> varying_;
  std::vector<double> varying_values_;
  std::vector<float> narrow_values_;
  std::deque<ScratchParameters> scratch_;
  std::vector<std::size_t> redrawn_;  // kinds
};

}  // namespace abreast
