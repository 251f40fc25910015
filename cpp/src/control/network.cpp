#include "control/network.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <stdexcept>

#include "base/memory.h"
#include "simd/target.h"

#define ABREAST_DECLARE(name)                  \
  namespace abreast::name::f32 {               \
  extern const network::Kernel kNetworkKernel; \
  }
ABREAST_FOR_EACH_TARGET(ABREAST_DECLARE)
#undef ABREAST_DECLARE

namespace abreast::network {
namespace {

using Shape = std::vector<std::size_t>;

// In the order of Operation.
constexpr std::string_view kKinds[] = {"linear",  "layer_norm", "gru",  "lstm",
                                       "relu",    "leaky_relu", "elu",  "tanh",
                                       "sigmoid", "silu",       "gelu", "gelu_tanh"};

const Kernel& chosen_kernel() {
#define ABREAST_PICK(name) \
  if (chosen_target() == Target::name) return name::f32::kNetworkKernel;
  ABREAST_FOR_EACH_TARGET(ABREAST_PICK)
#undef ABREAST_PICK
  throw std::invalid_argument("this build has no kernels for that instruction set");
}

std::size_t padded(std::size_t size) { return (size + kPanel - 1) / kPanel * kPanel; }

std::string text_of(const Shape& shape) {
  std::string text;
  for (const std::size_t length : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(length);
  return "(" + text + ")";
}

Operation operation_of(const Layer& layer) {
  const auto* kind = std::ranges::find(kKinds, layer.kind);
  if (kind != std::end(kKinds)) return static_cast<Operation>(kind - kKinds);
  std::string known;
  for (const std::string_view name : kKinds) (known += known.empty() ? "" : ", ") += name;
  throw std::invalid_argument("there is no such layer; the kinds are " + known);
}

// An empty `shape` stands for a tensor that the layer must not have.
void check(const char* name, const Layer::Tensor& tensor, const Shape& shape, bool required) {
  if (tensor.shape.empty() && tensor.values.empty() && (shape.empty() || !required)) return;
  const std::string its = std::string("its ") + name;
  if (shape.empty()) throw std::invalid_argument(std::string("it takes no ") + name);
  if (tensor.shape != shape) {
    throw std::invalid_argument(its + " has shape " + text_of(tensor.shape) + ", expected " +
                                text_of(shape));
  }
  if (tensor.values.size() != shape[0] * (shape.size() == 2 ? shape[1] : 1)) {
    throw std::invalid_argument(its + " has too few or too many values for its shape");
  }
  unsigned faults = 0;
  for (const float value : tensor.values) faults |= std::abs(value) <= FLT_MAX ? 0U : 1U;
  if (faults != 0) throw std::invalid_argument(its + " holds NaN or infinity");
}

// The size of the layer's result, once its tensors are known to fit `inputs` values.
std::size_t checked_size(const Layer& layer, Operation operation, std::size_t gates,
                         std::size_t inputs) {
  const bool multiplies = operation == Operation::kLinear || gates > 1;
  const bool normalizes = operation == Operation::kLayerNorm;
  if (multiplies && layer.weight.shape.empty()) throw std::invalid_argument("it has no weight");
  const std::size_t size = multiplies ? layer.weight.shape[0] / gates : inputs;
  if (size < 1 || size > Policy::kMaxWidth) {
    throw std::invalid_argument("it has " + std::to_string(size) + " outputs, not from 1 to " +
                                std::to_string(Policy::kMaxWidth));
  }
  if (!(std::abs(layer.parameter) <= FLT_MAX) || (normalizes && layer.parameter < 0)) {
    throw std::invalid_argument("its parameter is out of range");
  }
  const Shape none, bias = multiplies || normalizes ? Shape{gates * size} : none;
  check("weight", layer.weight, multiplies ? Shape{gates * size, inputs} : bias, multiplies);
  check("bias", layer.bias, bias, false);
  check("recurrent_weight", layer.recurrent_weight, gates > 1 ? Shape{gates * size, size} : none,
        true);
  check("recurrent_bias", layer.recurrent_bias, gates > 1 ? bias : none, false);
  return size;
}

}  // namespace

Network::Network(const PolicySettings& settings, const PolicyWeights& weights)
    : kernel_(&chosen_kernel()),
      mean_(settings.observations.size(), 0),
      inverse_deviation_(mean_.size(), 1) {
  if (const std::optional<RunningMoments>& moments = weights.normalizer) {
    if (moments->mean().size() != mean_.size()) {
      throw std::invalid_argument("the normalizer has " + std::to_string(moments->mean().size()) +
                                  " channels, but the observation has " +
                                  std::to_string(mean_.size()));
    }
    for (std::size_t i = 0; i < mean_.size(); ++i) {
      mean_[i] = moments->mean()[i];
      inverse_deviation_[i] = 1 / std::sqrt(moments->variance()[i] + settings.epsilon);
      if (!std::isfinite(inverse_deviation_[i])) {
        throw std::invalid_argument("channel " + std::to_string(i) +
                                    " of the normalizer has no variance, and epsilon is 0");
      }
    }
  }
  if (weights.layers.size() > Policy::kMaxLayers) {
    throw std::invalid_argument("a network has at most " + std::to_string(Policy::kMaxLayers) +
                                " layers");
  }
  program_.inputs = program_.outputs = mean_.size();
  program_.stride = padded(program_.inputs);
  for (const Layer& layer : weights.layers) {
    try {
      add(layer);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument("layer " + std::to_string(steps_.size()) + " (" + layer.kind +
                                  "): " + error.what());
    }
  }
  if (program_.outputs != settings.actions.size()) {
    throw std::invalid_argument("the network has " + std::to_string(program_.outputs) +
                                " outputs, but the action has " +
                                std::to_string(settings.actions.size()) + " values");
  }
  program_.mean = mean_.data();
  program_.inverse_deviation = inverse_deviation_.data();
  program_.clip = static_cast<float>(std::min(settings.observation_clip, kUnlimited));
  program_.steps = steps_.data();
  program_.step_count = steps_.size();
}

void Network::add(const Layer& layer) {
  const Operation operation = operation_of(layer);
  const std::size_t gates = operation == Operation::kGru    ? 3
                            : operation == Operation::kLstm ? 4
                                                            : 1;
  const std::size_t inputs = program_.outputs, size = checked_size(layer, operation, gates, inputs);
  Step step{operation, size, static_cast<float>(layer.parameter), {}, {}, program_.memory_size};
  if (operation == Operation::kLayerNorm) {
    const Layer::Tensor ones{{size}, std::vector<float>(size, 1)};
    step.input = pack(layer.weight.shape.empty() ? ones : layer.weight, layer.bias, 1, size, 1);
  } else if (!layer.weight.shape.empty()) {
    step.input = pack(layer.weight, layer.bias, gates, size, inputs);
  }
  if (gates > 1) {
    step.recurrent = pack(layer.recurrent_weight, layer.recurrent_bias, gates, size, size);
    program_.memory_size += operation == Operation::kLstm ? 2 * size : size;
    program_.gate_stride = std::max(program_.gate_stride, gates * padded(size));
  }
  program_.outputs = size;
  program_.stride = std::max(program_.stride, padded(size));
  steps_.push_back(step);
}

Matrix Network::pack(const Layer::Tensor& weight, const Layer::Tensor& bias, std::size_t gates,
                     std::size_t size, std::size_t inputs) {
  const std::size_t room = gates * padded(size);
  storage_.push_back(allocate_aligned(room * (inputs + 1) * sizeof(float)));
  auto* packed = reinterpret_cast<float*>(storage_.back().get());
  float* packed_bias = packed + room * inputs;
  for (std::size_t row = 0; row < gates * size; ++row) {
    const std::size_t output = row / size * padded(size) + row % size;
    float* column = packed + output / kPanel * inputs * kPanel + output % kPanel;
    for (std::size_t i = 0; i < inputs; ++i) column[i * kPanel] = weight.values[row * inputs + i];
    if (!bias.values.empty()) packed_bias[output] = bias.values[row];
  }
  return {packed, packed_bias, inputs, room - padded(size) + size};
}

void Network::run(const Rows& rows, std::span<float> scratch) const noexcept {
  void* start = scratch.data();
  std::size_t bytes = scratch.size_bytes();
  kernel_->run(program_, rows, static_cast<float*>(std::align(kAlignment, 0, start, bytes)));
}

}  // namespace abreast::network
