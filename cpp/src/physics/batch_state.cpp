#include "physics/batch_state.h"

#include <algorithm>
#include <cstring>

#include "base/memory.h"

namespace abreast {

std::array<BatchState::Column, BatchState::kCount> BatchState::describe(const Plan& plan,
                                                                        std::size_t num_envs) {
  const auto column = [&](const char* name, std::initializer_list<int> shape, Field::Type type,
                          bool writable, bool in_use) {
    Column made{name, {nullptr, type, {num_envs}, writable}, 0, in_use, nullptr};
    made.row_bytes = type == Field::Type::kFloat64 ? sizeof(double) : sizeof(std::int32_t);
    for (const int extent : shape) {
      made.field.shape.push_back(extent);
      made.row_bytes *= extent;
    }
    return made;
  };
  constexpr Field::Type kReal = Field::Type::kFloat64;
  constexpr Field::Type kInteger = Field::Type::kInt32;
  return {
      // name, shape of a row, type, writable, in use from the start
      column("qpos", {plan.nq}, kReal, true, true),
      column("qvel", {plan.nv}, kReal, true, true),
      column("act", {plan.na}, kReal, true, plan.na > 0),
      column("ctrl", {plan.nu}, kReal, true, true),
      column("qfrc_applied", {plan.nv}, kReal, true, false),
      column("xfrc_applied", {plan.bodies.size, 6}, kReal, true, false),
      column("mocap_pos", {plan.nmocap, 3}, kReal, true, true),
      column("mocap_quat", {plan.nmocap, 4}, kReal, true, true),
      column("time", {}, kReal, false, true),
      column("status", {}, kInteger, false, true),
      column("warm_start", {plan.warm_start_size}, kInteger, false, true),
  };
}

std::size_t BatchState::bytes_per_env(const Plan& plan) {
  std::size_t total = 0;
  for (const Column& column : describe(plan, 1)) total += column.row_bytes;
  return total;
}

BatchState::BatchState(const ModelData& model, const Plan& plan, const ParameterStore& parameters,
                       int num_envs)
    : model_(model),
      parameters_(parameters),
      fingerprint_(fingerprint(model)),
      num_envs_(num_envs),
      columns_(describe(plan, num_envs)) {
  for (Column& column : columns_) column.field.data = allocate_aligned(bytes(column));
  for (const Body& body : model.bodies) {
    if (body.mocap < 0) continue;
    const Pose& pose = body.pose;
    mocap_pos0_.insert(mocap_pos0_.end(), pose.position.begin(), pose.position.end());
    mocap_quat0_.insert(mocap_quat0_.end(), pose.rotation.begin(), pose.rotation.end());
  }
  for (int env = 0; env < num_envs; ++env) reset(env, nullptr);
}

std::optional<Field> BatchState::view(std::string_view name) {
  const auto column = std::ranges::find(columns_, name, &Column::name);
  if (column == columns_.end() || column == columns_.begin() + kWarmStart) return {};
  if (column->field.writable && !column->copy) {
    column->copy = allocate_aligned(bytes(*column));
    std::memcpy(column->copy.get(), column->field.data.get(), bytes(*column));
  }
  column->in_use = true;
  return column->field;
}

BatchArrays BatchState::arrays(bool kept) const {
  const auto reals = [&](Index index) {
    const Column& column = columns_[index];
    std::byte* data = (kept && column.copy ? column.copy : column.field.data).get();
    return column.in_use ? reinterpret_cast<double*>(data) : nullptr;
  };
  return {.qpos = reals(kQpos),
          .qvel = reals(kQvel),
          .act = reals(kAct),
          .time = reals(kTime),
          .warm_start = row<std::int32_t>(kWarmStart, 0),
          .status = row<std::uint32_t>(kStatus, 0),
          .ctrl = reals(kCtrl),
          .qfrc_applied = reals(kQfrcApplied),
          .xfrc_applied = reals(kXfrcApplied),
          .mocap_pos = reals(kMocapPos),
          .mocap_quat = reals(kMocapQuat),
          .varying = nullptr,
          .varying_count = 0,
          .varying_values = nullptr,
          .narrow_values = nullptr};
}

void BatchState::keep(int first, int end) const noexcept {
  for (const Column& column : columns_) {
    if (!column.copy) continue;
    const std::size_t start = first * column.row_bytes;
    std::memcpy(column.copy.get() + start, column.field.data.get() + start,
                (end - first) * column.row_bytes);
  }
}

void BatchState::clear(Index index, int env) const noexcept {
  if (columns_[index].in_use) std::memset(row(index, env), 0, columns_[index].row_bytes);
}

void BatchState::follow_parameters(int env) const noexcept {
  if (const double* qpos0 = parameters_.row("qpos0", env))
    std::copy_n(qpos0, model_.nq, row(kQpos, env));
  const double* positions = model_.nmocap > 0 ? parameters_.row("body_pos", env) : nullptr;
  for (std::size_t i = 0; positions != nullptr && i < model_.bodies.size(); ++i) {
    if (const int mocap = model_.bodies[i].mocap; mocap >= 0)
      std::copy_n(positions + 3 * i, 3, row(kMocapPos, env) + 3 * mocap);
  }
}

void BatchState::reset(int env, const Keyframe* keyframe) const noexcept {
  for (int index = 0; index < kCount; ++index) clear(static_cast<Index>(index), env);
  const bool keyed = keyframe != nullptr;
  std::ranges::copy(keyed ? keyframe->qpos : model_.qpos0, row(kQpos, env));
  std::ranges::copy(keyed ? keyframe->mocap_pos : mocap_pos0_, row(kMocapPos, env));
  std::ranges::copy(keyed ? keyframe->mocap_quat : mocap_quat0_, row(kMocapQuat, env));
  if (!keyed) return follow_parameters(env);
  std::ranges::copy(keyframe->qvel, row(kQvel, env));
  std::ranges::copy(keyframe->act, row(kAct, env));
  std::ranges::copy(keyframe->ctrl, row(kCtrl, env));
  *row(kTime, env) = keyframe->time;
}

void BatchState::save(Snapshot& snapshot) const {
  snapshot.add("model", &fingerprint_, sizeof fingerprint_);
  for (const Column& column : columns_) {
    if (column.in_use) snapshot.add(column.name, column.field.data.get(), bytes(column));
  }
}

// The warm start only saves iterations, so one that another release laid out is simply dropped.
void BatchState::check(const Snapshot& snapshot) const {
  snapshot.require_same("model", &fingerprint_, sizeof fingerprint_);
  for (int index = 0; index < kWarmStart; ++index) {
    const Column& column = columns_[index];
    const bool optional = index == kQfrcApplied || index == kXfrcApplied;
    if (!optional || !snapshot.find(column.name).empty())
      snapshot.require(column.name, bytes(column));
  }
}

void BatchState::load(const Snapshot& snapshot) {
  for (Column& column : columns_) {
    const std::string_view data = snapshot.find(column.name);
    if (!data.empty() && data.size() == bytes(column)) {
      std::memcpy(column.field.data.get(), data.data(), data.size());
      column.in_use = true;
    } else if (column.in_use) {
      std::memset(column.field.data.get(), 0, bytes(column));
    }
  }
}

}  // namespace abreast
