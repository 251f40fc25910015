// A network as its kernel sees it. Plain data only: see simd/vector.h.
#pragma once

#include <cstddef>

namespace abreast::network {

// A matrix is stored in panels of this many outputs, which is a cache line and the widest vector.
inline constexpr std::size_t kPanel = 16;
// This many rows go through all the layers together, so that their activations stay in cache.
inline constexpr std::size_t kBlockRows = 48;

enum class Operation {
  kLinear,
  kLayerNorm,
  kGru,
  kLstm,
  kRelu,
  kLeakyRelu,
  kElu,
  kTanh,
  kSigmoid,
  kSilu,
  kGelu,
  kGeluTanh
};

// The weight from input i to output o is weights[(o / kPanel * inputs + i) * kPanel + o % kPanel].
// Each gate of a recurrent layer starts a new panel. Zeros pad the panels and the bias.
struct Matrix {
  const float* weights;
  const float* bias;
  std::size_t inputs, outputs;
};

struct Step {
  Operation operation;
  std::size_t size;  // of its result
  float parameter;
  Matrix input, recurrent;  // a layer norm's gains are the weights of one input
  std::size_t memory_offset;
};

struct Program {
  const double* mean;
  const double* inverse_deviation;
  float clip;
  const Step* steps;
  std::size_t step_count;
  std::size_t inputs, outputs, memory_size;
  // Floats between rows. The scratch holds two blocks of activations, then two of gates.
  std::size_t stride, gate_stride;
};

struct Rows {
  const void* observations;
  bool is_double;
  float* memory;
  float* outputs;
  std::size_t count;
};

struct Kernel {
  void (*run)(const Program& program, const Rows& rows, float* scratch);
  // In place, over whole panels.
  void (*tanh)(float* values, std::size_t count);
};

}  // namespace abreast::network
