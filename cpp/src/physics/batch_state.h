// The state of every environment. One table of fields drives allocation, snapshots and views.
#pragma once

#include <array>
#include <optional>

#include "abreast/simulator.h"
#include "model/data.h"
#include "physics/kernel.h"
#include "physics/parameter_store.h"
#include "physics/snapshot.h"

namespace abreast {

class BatchState {
 public:
  // In the table's order.
  enum Index {
    kQpos,
    kQvel,
    kAct,
    kCtrl,
    kQfrcApplied,
    kXfrcApplied,
    kMocapPos,
    kMocapQuat,
    kTime,
    kStatus,
    kWarmStart,
    kCount
  };

  static std::size_t bytes_per_env(const Plan& plan);
  BatchState(const ModelData& model, const Plan& plan, const ParameterStore& parameters,
             int num_envs);

  template <class T = double>
  T* row(Index index, int env) const {
    const Column& column = columns_[index];
    return reinterpret_cast<T*>(column.field.data.get() + env * column.row_bytes);
  }

  std::size_t row_bytes(Index index) const { return columns_[index].row_bytes; }
  // A column's name and field. Unlike view(), it does not put the column to use, as use() does.
  std::pair<const std::string&, const Field&> described(Index index) const {
    return {columns_[index].name, columns_[index].field};
  }
  void use(Index index) { columns_[index].in_use = true; }

  // Hands out a live view, or none if no public field has this name.
  std::optional<Field> view(std::string_view name);

  // What the kernel steps, without the parameters.
  BatchArrays live() const { return arrays(false); }

  // The state as the last step, reset or restore left it. Once a user has a writable view, that
  // takes a copy, which keep() brings up to date for the environments from `first` up to `end`.
  BatchArrays kept() const { return arrays(true); }
  void keep(int first, int end) const noexcept;

  // To a keyframe, or to the environment's qpos0 if it is null.
  void reset(int env, const Keyframe* keyframe) const noexcept;
  void clear(Index index, int env) const noexcept;

  void save(Snapshot& snapshot) const;
  // Throws if load() would not fit.
  void check(const Snapshot& snapshot) const;
  void load(const Snapshot& snapshot);

 private:
  struct Column {
    std::string name;
    Field field;
    std::size_t row_bytes = 0;
    bool in_use = true;  // applied forces cost nothing until somebody looks at them
    std::shared_ptr<std::byte> copy;
  };

  static std::array<Column, kCount> describe(const Plan& plan, std::size_t num_envs);
  BatchArrays arrays(bool kept) const;
  // Starts an environment from its own qpos0 and body_pos, if it has them.
  void follow_parameters(int env) const noexcept;
  std::size_t bytes(const Column& column) const { return column.row_bytes * num_envs_; }

  const ModelData& model_;
  const ParameterStore& parameters_;
  std::uint64_t fingerprint_;
  int num_envs_;
  std::array<Column, kCount> columns_;
  std::vector<double> mocap_pos0_, mocap_quat0_;
};

}  // namespace abreast
