// Moves a block between the batch's rows of doubles and the workspace's lanes.
#pragma once

#include "physics/kernel/workspace.h"
#include "simd/transposition.h"

namespace ABREAST_LANES {

template <class Lanes>
ABREAST_INLINE auto& lanes_of(Lanes& value) {
  if constexpr (requires { value.lanes; }) {
    return value.lanes;
  } else {
    return value;
  }
}

// Lanes beyond the block repeat its last environment, so they add no contact and no iteration.
template <class Lanes, class Number>
ABREAST_INLINE void gather_one(Lanes& value, const Number* column, const std::size_t* starts) {
  for (int lane = 0; lane < kLanes; ++lane) lanes_of(value)[lane] = column[starts[lane]];
}

ABREAST_INLINE void row_starts(Block block, int width, std::size_t* starts) {
  for (int lane = 0; lane < kLanes; ++lane) {
    starts[lane] =
        static_cast<std::size_t>(block.envs[lane < block.count ? lane : block.count - 1]) * width;
  }
}

template <class Lanes, class Number>
void gather(Lanes* values, const Number* rows, int width, Block block, int skipped = 0) {
  std::size_t starts[kLanes];
  row_starts(block, width, starts);
  for (int i = 0; i < width - skipped; ++i) gather_one(values[i], rows + i, starts);
}

// Adding zero turns -0 into 0: which of them a sum gives can depend on the neighbours' contacts.
template <class Lanes, class Number>
ABREAST_INLINE void scatter_lane(Lanes* values, int lane, Number* row, int width) {
  for (int i = 0; i < width; ++i) row[i] = lanes_of(values[i])[lane] + 0;
}

inline void load_block(Workspace& w, const BatchArrays& batch, Block block) {
  const Plan& plan = *w.plan;
  gather(&w.time, batch.time, 1, block);
  gather(w.wide_qpos, batch.qpos, plan.nq, block);
  gather(w.wide_qvel, batch.qvel, plan.nv, block);
  if (plan.na > 0) gather(w.act, batch.act, plan.na, block);
  gather(w.ctrl, batch.ctrl, plan.nu, block);
  gather(w.warm_start, batch.warm_start, plan.warm_start_size, block,
         plan.warm_start_size - plan.warm_start_in_use);
  if (plan.nmocap > 0) {
    gather(w.mocap_pos, batch.mocap_pos, 3 * plan.nmocap, block);
    gather(w.mocap_quat, batch.mocap_quat, 4 * plan.nmocap, block);
  }
  w.has_qfrc_applied = batch.qfrc_applied != nullptr;
  w.has_xfrc_applied = batch.xfrc_applied != nullptr;
  if (w.has_qfrc_applied) gather(w.qfrc_applied, batch.qfrc_applied, plan.nv, block);
  if (w.has_xfrc_applied) gather(w.xfrc_applied, batch.xfrc_applied, 6 * plan.bodies.size, block);

  std::size_t starts[kLanes];
  row_starts(block, batch.varying_count, starts);
  const auto* values = static_cast<const Scalar*>(
      kSingle ? static_cast<const void*>(batch.narrow_values) : batch.varying_values);
  const int squared = batch.varying_count / kLanes * kLanes;
  for (int i = 0; i < squared; i += kLanes)
    gather_square(w.parameter_numbers, batch.varying + i, values + i, starts);
  for (int i = squared; i < batch.varying_count; ++i) {
    gather_one(w.parameter_numbers[batch.varying[i]], values + i, starts);
  }

  for (int i = 0; i < plan.nq; ++i) w.qpos[i] = narrow(w.wide_qpos[i]);
  for (int i = 0; i < plan.nv; ++i) w.qvel[i] = narrow(w.wide_qvel[i]);
  Real feedback = 0;
  for (int i = 0; i < plan.nu; ++i) {
    const ActuatorParameters<Real>& law = w.parameters.actuators[i];
    feedback += abs(law.gain[1]) + abs(law.gain[2]) + abs(law.bias[1]) + abs(law.bias[2]);
    const PlanRange& range = plan.actuators[i].ctrl;
    if (range.limited) w.ctrl[i] = clamp(w.ctrl[i], range.low, range.high);
  }
  w.motors_only = plan.plain_actuators && !plan.gravcomp && !any(feedback > 0);
  w.actuated = false;
  w.faults = Int{};
  w.too_stiff = Mask{};
  w.lane_count = block.count;
  for (int lane = 0; lane < block.count; ++lane) {
    w.readout_rows[lane] = block.readout_rows == nullptr ? lane : block.readout_rows[lane];
  }
}

inline Undone store_block(Workspace& w, const BatchArrays& batch, Block block) {
  const Plan& plan = *w.plan;
  Undone undone{};
  for (int lane = 0; lane < block.count; ++lane) {
    const std::size_t env = block.envs[lane];
    if (holds(w.too_stiff, lane)) {
      undone.too_stiff |= lane_bit(lane);
      continue;
    }
    const auto faults = static_cast<std::uint32_t>(w.faults[lane]);
    if ((faults & kDiverged) != 0) {
      batch.status[env] |= kDiverged;
      undone.diverged |= lane_bit(lane);
      continue;
    }
    batch.status[env] |= faults;
    batch.time[env] = w.time.lanes[lane];
    scatter_lane(w.wide_qpos, lane, batch.qpos + env * plan.nq, plan.nq);
    scatter_lane(w.wide_qvel, lane, batch.qvel + env * plan.nv, plan.nv);
    if (plan.na > 0) scatter_lane(w.act, lane, batch.act + env * plan.na, plan.na);
    scatter_lane(w.warm_start, lane, batch.warm_start + env * plan.warm_start_size,
                 plan.warm_start_in_use);
  }
  return undone;
}

ABREAST_INLINE void flag(Workspace& w, Mask lanes, Fault fault) {
  w.faults |= select(lanes, splat(fault), Int{});
}

}  // namespace ABREAST_LANES
