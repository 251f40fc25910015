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

// Column i of the rows goes to values[place(i)], for i below `count`. Lanes beyond the block repeat
// its last environment, so they add no contact and no iteration.
template <class Lanes, class Stored, class Place>
void gather(Lanes* values, const Stored* table, int width, Block block, int count, Place place) {
  using Number = decltype(+lanes_of(*values)[0]);
  const Stored* rows[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) {
    const std::size_t env = block.envs[lane < block.count ? lane : block.count - 1];
    rows[lane] = table + env * width;
  }
  for (int part = 0; part < kLanes; part += kSide<Number>) {
    rows_to_lanes<Number>(rows + part, count, [&](int i) {
      return reinterpret_cast<Number*>(values + place(i)) + part;
    });
  }
}

template <class Lanes, class Stored>
void gather(Lanes* values, const Stored* table, int width, Block block, int skipped = 0) {
  gather(values, table, width, block, width - skipped, [](int i) { return i; });
}

// Adding zero turns -0 into 0: which of them a sum gives can depend on the neighbours' contacts.
template <class Lanes, class Number>
ABREAST_INLINE void scatter_lane(Lanes* values, int lane, Number* row, int width) {
  for (int i = 0; i < width; ++i) row[i] = lanes_of(values[i])[lane] + 0;
}

// Likewise, for all the lanes that have a bit in `chosen`.
template <class Lanes, class Stored>
void scatter(Lanes* values, Stored* table, int width, Block block, unsigned chosen,
             int skipped = 0) {
  using Number = decltype(+lanes_of(*values)[0]);
  Stored* rows[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) {
    rows[lane] = (chosen & lane_bit(lane)) == 0
                     ? nullptr
                     : table + static_cast<std::size_t>(block.envs[lane]) * width;
  }
  for (int part = 0; part < kLanes; part += kSide<Number>) {
    lanes_to_rows<Number>(rows + part, width - skipped, [&](int i) {
      Vector<Number, kSide<Number>> column;
      __builtin_memcpy(&column, reinterpret_cast<Number*>(values + i) + part, sizeof column);
      return column + 0;
    });
  }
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

  const auto* values = static_cast<const Scalar*>(
      kSingle ? static_cast<const void*>(batch.narrow_values) : batch.varying_values);
  gather(w.parameter_numbers, values, batch.varying_count, block, batch.varying_count,
         [&](int i) { return batch.varying[i]; });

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
  if (plan.resized) w.listed = false;  // The nearby pairs were listed for other sizes.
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
  unsigned done = 0;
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
    done |= lane_bit(lane);
  }
  scatter(w.wide_qpos, batch.qpos, plan.nq, block, done);
  scatter(w.wide_qvel, batch.qvel, plan.nv, block, done);
  if (plan.na > 0) scatter(w.act, batch.act, plan.na, block, done);
  scatter(w.warm_start, batch.warm_start, plan.warm_start_size, block, done,
          plan.warm_start_size - plan.warm_start_in_use);
  return undone;
}

ABREAST_INLINE void flag(Workspace& w, Mask lanes, Fault fault) {
  w.faults |= select(lanes, splat(fault), Int{});
}

}  // namespace ABREAST_LANES
