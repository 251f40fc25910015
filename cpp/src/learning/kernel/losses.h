// The losses. Each replaces a tile's outputs by its gradient at them.
#pragma once

#include "learning/kernel/pass.h"

namespace ABREAST_LANES {
namespace {

// What the actor's losses need beside the outputs.
struct ActorScratch {
  ActorScratch(const NetworkView& actor, size_t rows, Arena& arena)
      : width(actor.layers[actor.layer_count - 1].outputs),
        actions(arena.take(rows, width)),
        precision(arena.take(1, width).values),
        log_ratios(arena.take(1, rows / kPanel * kPanel).values),
        weights(arena.take(1, rows / kPanel * kPanel).values) {}

  size_t width;
  Block actions;
  float* precision;  // 1 / std
  float* log_ratios;
  float* weights;
};

// (value - return)^2, in units of the returns' spread.
float value_loss(const Samples& samples, const Tile& tile, Block values) {
  float loss = 0;
  for (size_t row = 0; row < tile.count; ++row) {
    const int sample = tile.rows[row];
    float& value = *values.row(row);
    const float error =
        sample < 0 ? 0
                   : value - (samples.returns[sample] - samples.return_mean) * samples.return_scale;
    value = 2 * error;
    loss += error * error;
  }
  return loss;
}

// |mean - action|^2
float imitation_loss(const Tile& tile, const ActorScratch& scratch, Block means) {
  Real loss = 0;
  for (size_t row = 0; row < tile.count; ++row) {
    for (size_t i = 0; i < scratch.width; i += kLanes) {
      const Real error =
          tile.rows[row] < 0 ? 0 : load(means.row(row) + i) - load(scratch.actions.row(row) + i);
      store(means.row(row) + i, error + error);
      loss += error * error;
    }
  }
  return sum_of_lanes(loss.lanes);
}

// Replaces the means by (action - mean) / std. Notes each row's advantage, and the logarithm of the
// ratio of its action's density now to that when it was drawn.
void compare_densities(const float* log_std, const Samples& samples, const Tile& tile,
                       const ActorScratch& scratch, Block means) {
  constexpr float kHalfLogTwoPi = 0.918938533F;
  float peak = 0;
  for (size_t i = 0; i < samples.action_size; ++i) peak -= log_std[i] + kHalfLogTwoPi;
  for (size_t i = 0; i < scratch.width; i += kLanes)
    store(scratch.precision + i, exp(-load(log_std + i)));
  for (size_t row = 0; row < (tile.count + kLanes - 1) / kLanes * kLanes; ++row) {
    scratch.log_ratios[row] = scratch.weights[row] = 0;
    if (row >= tile.count || tile.rows[row] < 0) continue;
    Real squares = 0;
    for (size_t i = 0; i < scratch.width; i += kLanes) {
      const Real difference = load(scratch.actions.row(row) + i) - load(means.row(row) + i);
      const Real deviation = difference * load(scratch.precision + i);
      store(means.row(row) + i, deviation);
      squares += deviation * deviation;
    }
    const int sample = tile.rows[row];
    scratch.log_ratios[row] =
        peak - sum_of_lanes(squares.lanes) / 2 - samples.log_probabilities[sample];
    scratch.weights[row] =
        (samples.advantages[sample] - samples.advantage_mean) * samples.advantage_scale;
  }
}

// PPO's objective (Schulman et al., 2017) is ratio * advantage, but is flat where the ratio has
// moved by more than `clip` in the advantage's favour. The loss is its negative. Returns the
// divergence.
float clipped_loss(const float* log_std, const Samples& samples, const Tile& tile, float clip,
                   const ActorScratch& scratch, Block means, float* log_std_gradient) {
  compare_densities(log_std, samples, tile, scratch, means);
  Real divergence = 0;
  for (size_t row = 0; row < tile.count; row += kLanes) {
    const Real log_ratio = clamp(load(scratch.log_ratios + row), -10, 10);
    const Real change = expm1(log_ratio), advantage = load(scratch.weights + row);
    const Mask unclipped = select(advantage > 0, change, -change) < broadcast(clip);
    // The loss's slope by the log-density.
    store(scratch.weights + row, select(unclipped, -advantage * (change + 1), Real(0)));
    divergence += change - log_ratio;
  }
  for (size_t i = 0; i < scratch.width; i += kLanes) {
    Real by_log_std = load(log_std_gradient + i);
    for (size_t row = 0; row < tile.count; ++row) {
      const Real deviation = load(means.row(row) + i), weight = broadcast(scratch.weights[row]);
      by_log_std += weight * (deviation * deviation - 1);
      store(means.row(row) + i, Real(weight * deviation) * load(scratch.precision + i));
    }
    store(log_std_gradient + i, by_log_std);
  }
  for (size_t i = samples.action_size; i < scratch.width; ++i) log_std_gradient[i] = 0;
  return sum_of_lanes(divergence.lanes);
}

}  // namespace
}  // namespace ABREAST_LANES
