#include "learning/network.h"

#include <algorithm>
#include <stdexcept>

#include "base/memory.h"
#include "simd/target.h"

#define ABREAST_DECLARE(name)                    \
  namespace abreast::name::f32 {                 \
  extern const learning::Kernel kLearningKernel; \
  }
ABREAST_FOR_EACH_TARGET(ABREAST_DECLARE)
ABREAST_DECLARE(avx512bf16)
#undef ABREAST_DECLARE

namespace abreast::learning {
namespace {

Activation activation_called(std::string_view name) {
  constexpr std::string_view kNames[] = {"elu", "relu", "silu", "tanh"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == std::end(kNames))
    throw std::invalid_argument("there is no activation '" + std::string(name) + "'");
  return static_cast<Activation>(found - kNames);
}

// Neighbouring units are each other's mirror image. An odd one at the end is its own.
Mirror paired_units(std::size_t count) {
  Mirror mirror{{}, std::vector<float>(count, 1)};
  for (std::size_t i = 0; i < count; ++i)
    mirror.source.push_back(static_cast<int>(std::min(i ^ 1U, count - 1)));
  return mirror;
}

void check(const Mirror& mirror, std::size_t size) {
  bool valid = mirror.source.size() == size && mirror.sign.size() == size;
  for (std::size_t i = 0; valid && i < size; ++i) {
    const auto source = static_cast<std::size_t>(mirror.source[i]);
    valid = source < size && static_cast<std::size_t>(mirror.source[source]) == i &&
            mirror.sign[i] == mirror.sign[source] && std::abs(mirror.sign[i]) == 1;
  }
  if (!valid) throw std::invalid_argument("a mirror must fit its row, and be its own inverse");
}

}  // namespace

Floats::Floats(std::size_t count) {
  require_memory(static_cast<double>(count) * sizeof(float), "training with these settings");
  memory_ = allocate_aligned(count * sizeof(float));
}

const Kernel& choose_kernel([[maybe_unused]] bool bfloat16) {
#ifdef ABREAST_HAS_BFLOAT16
  if (bfloat16 && chosen_target() == Target::avx512 && __builtin_cpu_supports("avx512bf16"))
    return avx512bf16::f32::kLearningKernel;
#endif
#define ABREAST_PICK(name) \
  if (chosen_target() == Target::name) return name::f32::kLearningKernel;
  ABREAST_FOR_EACH_TARGET(ABREAST_PICK)
#undef ABREAST_PICK
  throw std::logic_error("the chosen instruction set has no learning kernel");
}

Network::Network(const Kernel& kernel, const Architecture& architecture)
    : kernel_(&kernel), architecture_(architecture) {
  if (architecture.widths.size() >= kMostLayers || std::ranges::count(architecture.widths, 0) > 0)
    throw std::invalid_argument("a network has too many layers, or one with no units");
  if (!architecture.input_mirror.source.empty()) {
    check(architecture.input_mirror, architecture.inputs);
    check(architecture.output_mirror, architecture.outputs);
  }
  view_.activation = activation_called(architecture.activation);
  std::size_t inputs = architecture.inputs;
  Mirror mirror = architecture.input_mirror;
  std::vector<std::uint32_t> biases;
  const auto place_biases = [&] {
    places_.insert(places_.end(), biases.begin(), biases.end());
    biases.clear();
  };
  if (const std::size_t size = architecture.recurrent; size > 0) {
    const Mirror hidden = paired_units(size);
    view_.gru_input = add_matrix({inputs, size}, 3, mirror, hidden, biases);
    view_.gru_hidden = add_matrix({size, size}, 3, hidden, hidden, biases);
    view_.hidden_size = padded(size);
    place_biases();
    inputs = size;
    mirror = hidden;
  }
  for (std::size_t i = 0; i <= architecture.widths.size(); ++i) {
    const bool last = i == architecture.widths.size();
    const std::size_t outputs = last ? architecture.outputs : architecture.widths[i];
    Mirror next = last ? architecture.output_mirror : paired_units(outputs);
    view_.layers[view_.layer_count++] = add_matrix({inputs, outputs}, 1, mirror, next, biases);
    place_biases();
    inputs = outputs;
    mirror = std::move(next);
  }
  if (architecture.has_log_std) add_log_std();

  view_.parameters = (parameters_ = Floats(size_)).data();
  view_.forward = (forward_ = Floats(size_)).data();
  view_.backward = (backward_ = Floats(size_)).data();
}

// Each gate has `shape`, and starts a new panel.
Matrix Network::add_matrix(Shape shape, std::size_t gates, const Mirror& inputs,
                           const Mirror& outputs, std::vector<std::uint32_t>& bias_places) {
  const Matrix matrix{padded(shape.inputs), gates * padded(shape.outputs),
                      (shape.inputs + 1) / 2 * 2, size_, !shapes_.empty()};
  shapes_.push_back({shape.inputs, gates * shape.outputs});
  view_.widest = std::max({view_.widest, matrix.inputs, matrix.outputs});
  for (std::size_t first = 0; first < matrix.inputs; first += kPanel)
    slices_.push_back({size_ + first * matrix.outputs, kPanel * matrix.outputs, matrix, first});
  size_ += matrix.inputs * matrix.outputs;
  slices_.push_back({size_, matrix.outputs, {}, 0});
  size_ += matrix.outputs;

  const bool symmetric = !architecture_.input_mirror.source.empty();
  if (symmetric) twins_.resize(size_);
  for (std::size_t gate = 0; gate < gates; ++gate) {
    const auto place = [&](std::size_t input, std::size_t output) {
      return static_cast<std::uint32_t>(matrix.offset + input * matrix.outputs +
                                        gate * padded(shape.outputs) + output);
    };
    for (std::size_t o = 0; o < shape.outputs; ++o) {
      for (std::size_t i = 0; i < shape.inputs; ++i) {
        places_.push_back(place(i, o));
        if (!symmetric) continue;
        twins_[place(i, o)] = {place(inputs.source[i], outputs.source[o]),
                               inputs.sign[i] * outputs.sign[o]};
      }
      bias_places.push_back(place(matrix.inputs, o));
      if (symmetric)
        twins_[bias_places.back()] = {place(matrix.inputs, outputs.source[o]), outputs.sign[o]};
    }
  }
  return matrix;
}

void Network::add_log_std() {
  const std::size_t start = view_.log_std_offset = size_;
  slices_.push_back({start, padded(architecture_.outputs), {}, 0});
  size_ += slices_.back().size;
  if (!twins_.empty()) twins_.resize(size_);
  for (std::size_t o = 0; o < architecture_.outputs; ++o) {
    places_.push_back(start + o);
    if (twins_.empty()) continue;
    twins_[start + o] = {static_cast<std::uint32_t>(start + architecture_.output_mirror.source[o]),
                         1};
  }
}

std::span<float> Network::log_std() const {
  return {parameters() + view_.log_std_offset,
          architecture_.has_log_std ? architecture_.outputs : 0};
}

void Network::append_unpadded(const float* array, std::vector<float>& result) const {
  const std::size_t start = result.size();
  result.resize(start + count());
  for (std::size_t i = 0; i < count(); ++i) result[start + i] = array[places_[i]];
}

void Network::pad(const float* unpadded, float* array) const {
  for (const std::uint32_t place : places_) array[place] = *unpadded++;
}

// The weights have the variance of those of an orthogonal matrix. Biases are zero.
void Network::randomize(Random random, double last_gain) {
  const std::uint32_t* place = places_.data();
  for (std::size_t i = 0; i < shapes_.size(); ++i) {
    const auto [inputs, outputs] = shapes_[i];
    const double gain = i + 1 == shapes_.size() ? last_gain : 1;
    const double most = gain * std::sqrt(3.0 / static_cast<double>(std::max(inputs, outputs)));
    for (const auto* end = place + inputs * outputs; place < end; ++place) {
      const auto weight = static_cast<float>(random.uniform(-most, most));
      const Twin twin = twins_.empty() ? Twin{*place, 1} : twins_[*place];
      parameters_[*place] = twin.place == *place && twin.sign < 0 ? 0 : weight;
      parameters_[twin.place] = twin.sign * parameters_[*place];
    }
    // A GRU's two biases follow both of its weights.
    place += architecture_.recurrent > 0 && i < 2 ? 2 * i * outputs : outputs;
  }
  pack();
}

void Network::rescale_outputs(double scale, double shift) {
  const Matrix& last = view_.layers[view_.layer_count - 1];
  float* weights = parameters() + last.offset;
  for (std::size_t i = 0; i < (last.inputs + 1) * last.outputs; ++i)
    weights[i] *= static_cast<float>(scale);
  for (std::size_t o = 0; o < architecture_.outputs; ++o)
    weights[last.inputs * last.outputs + o] += static_cast<float>(shift);
  for (std::size_t first = 0; first < last.inputs; first += kPanel)
    kernel_->pack(view_, last, first);
}

void Network::pack(const Slice& slice) const {
  if (slice.matrix) kernel_->pack(view_, *slice.matrix, slice.first_input);
}

void Network::pack() const {
  for (const Slice& slice : slices_) pack(slice);
}

std::vector<Layer> Network::layers() const {
  const std::uint32_t* place = places_.data();
  const auto next = [&](const std::vector<std::size_t>& shape) {
    Layer::Tensor tensor{shape, std::vector<float>(shape[0] * (shape.size() > 1 ? shape[1] : 1))};
    for (float& value : tensor.values) value = parameters_[*place++];
    return tensor;
  };
  std::vector<Layer> layers;
  auto shape = shapes_.begin();
  if (const std::size_t size = architecture_.recurrent; size > 0) {
    layers.push_back({"gru", 0, next({3 * size, shape->inputs}), next({3 * size, size}),
                      next({3 * size}), next({3 * size})});
    shape += 2;
  }
  for (; shape != shapes_.end(); ++shape) {
    layers.push_back(
        {"linear", 0, next({shape->outputs, shape->inputs}), {}, next({shape->outputs})});
    if (shape + 1 == shapes_.end()) break;
    layers.push_back({architecture_.activation, view_.activation == Activation::kElu ? 1.0 : 0.0});
  }
  return layers;
}

}  // namespace abreast::learning
