// The entry points of the learner's kernel; learning/kernel.h describes them.
#include "learning/kernel/losses.h"

namespace ABREAST_LANES {
namespace {

size_t scratch_size(const NetworkView& network, size_t rows) {
  Arena arena{nullptr};
  const Tile tile{nullptr, rows, 0};
  [[maybe_unused]] const Pass pass(network, tile, arena);
  [[maybe_unused]] const ActorScratch scratch(network, rows, arena);
  return arena.used;
}

template <class Value>
void normalize_values(const Normalizer& normalizer, const Value* __restrict row,
                      float* __restrict result, double* __restrict sums) {
  const size_t size = normalizer.size;
  const double* __restrict mean = normalizer.mean;
  const double* __restrict scale = normalizer.inverse_deviation;
  for (size_t i = 0; i < size; ++i) {
    const double difference = row[i] - mean[i];
    result[i] = static_cast<float>(difference * scale[i]);
    sums[i] += difference;
    sums[size + i] += difference * difference;
  }
  const Real most = broadcast(normalizer.clip);
  for (size_t i = 0; i < size; i += kLanes) store(result + i, clamp(load(result + i), -most, most));
}

void normalize(const Normalizer& normalizer, const void* row, bool is_double, float* result,
               double* sums) {
  if (is_double) return normalize_values(normalizer, static_cast<const double*>(row), result, sums);
  normalize_values(normalizer, static_cast<const float*>(row), result, sums);
}

void predict(const NetworkView& critic, const float* inputs, const Tile& tile, float* values,
             float* scratch) {
  [[maybe_unused]] const RoundingScope rounding;
  Arena arena{scratch};
  const Block outputs = Pass(critic, tile, arena).forward(inputs, {});
  for (size_t row = 0; row < tile.count; ++row) values[row] = *outputs.row(row);
}

float actor_gradient(const NetworkView& actor, const Samples& samples, const Tile& tile,
                     const Objective& objective, float* gradient, float* scratch) {
  [[maybe_unused]] const RoundingScope rounding;
  Arena arena{scratch};
  const Pass pass(actor, tile, arena);
  const ActorScratch own(actor, tile.count, arena);
  gather(samples.actions, own.width, tile, own.actions);
  const Block means = pass.forward(samples.actor_inputs, samples);
  const float figure = objective.imitates ? imitation_loss(tile, own, means)
                                          : clipped_loss(actor.parameters + actor.log_std_offset,
                                                         samples, tile, objective.clip, own, means,
                                                         gradient + actor.log_std_offset);
  pass.backward(samples, gradient);
  return figure;
}

float critic_gradient(const NetworkView& critic, const Samples& samples, const Tile& tile,
                      float* gradient, float* scratch) {
  [[maybe_unused]] const RoundingScope rounding;
  Arena arena{scratch};
  const Pass pass(critic, tile, arena);
  const float loss = value_loss(samples, tile, pass.forward(samples.critic_inputs, samples));
  pass.backward(samples, gradient);
  return loss;
}

void drain(float* first, size_t stride, size_t parts, size_t size, float* total) {
  [[maybe_unused]] const RoundingScope rounding;
  for (size_t i = 0; i < size; i += kLanes) store(total + i, 0);
  for (float* part = first; part < first + parts * stride; part += stride) {
    for (size_t i = 0; i < size; i += kLanes) {
      store(total + i, load(total + i) + load(part + i));
      store(part + i, 0);
    }
  }
}

float sum_of_squares(const float* values, size_t size) {
  [[maybe_unused]] const RoundingScope rounding;
  Real sum = 0;
  for (size_t i = 0; i < size; i += kLanes) sum += square(load(values + i));
  return sum_of_lanes(sum.lanes);
}

void adam(const AdamStep& step, const float* gradient, size_t size, float* parameters, float* mean,
          float* mean_square) {
  [[maybe_unused]] const RoundingScope rounding;
  const Real scale = broadcast(step.gradient_scale), rate = broadcast(step.rate);
  const Real correction = broadcast(step.square_correction);
  for (size_t i = 0; i < size; i += kLanes) {
    const Real slope = load(gradient + i) * scale;
    const Real first = load(mean + i) + (1 - kAdamMeanDecay) * (slope - load(mean + i));
    const Real second =
        load(mean_square + i) + (1 - kAdamSquareDecay) * (slope * slope - load(mean_square + i));
    store(mean + i, first);
    store(mean_square + i, second);
    const Real spread = sqrt(second * correction) + kAdamEpsilon;
    store(parameters + i, load(parameters + i) - rate * (first / spread));
  }
}

}  // namespace

extern const Kernel kLearningKernel;
constinit const Kernel kLearningKernel{
    scratch_size,   normalize, predict, actor_gradient, critic_gradient, drain,
    sum_of_squares, adam,      pack};

}  // namespace ABREAST_LANES
