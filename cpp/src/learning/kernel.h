// What the learner's kernel is given. Plain data only: see simd/vector.h.
#pragma once

#include <cstddef>

namespace abreast::learning {

// Widths are padded to a multiple of this, which is a cache line and the widest vector. Padding
// holds zeros and gets a gradient of zero, so it stays zero.
inline constexpr std::size_t kPanel = 16;
// The most linear layers of a network.
inline constexpr std::size_t kMostLayers = 17;

enum class Activation { kElu, kRelu, kSilu, kTanh };

// Among a network's parameters, the weight from input i to output o is at offset + i * outputs + o.
// The biases follow as one more row.
struct Matrix {
  std::size_t inputs, outputs;  // padded
  std::size_t used_inputs;      // without the padding, but even
  std::size_t offset;
  bool passes_back;  // whether anything needs the gradient at its inputs
};

// A multilayer perceptron, after a GRU if `hidden_size` is not zero.
struct NetworkView {
  const float* parameters;
  // Each matrix's weights, and their transpose, as operands of products. Offsets are as above.
  float* forward;
  float* backward;
  Matrix gru_input, gru_hidden;
  std::size_t hidden_size;  // padded
  Matrix layers[kMostLayers];
  std::size_t layer_count;
  Activation activation;
  std::size_t log_std_offset;
  std::size_t widest;  // of all inputs and outputs
};

// A rollout, with a row for each step of each environment. Rows of numbers are padded.
struct Samples {
  const float* actor_inputs;   // normalised
  const float* critic_inputs;  // normalised
  const float* actions;        // the draws from the policy, or else what a teacher would have done
  const float* log_probabilities;
  const float* advantages;
  const float* returns;
  const float* first_hidden;  // the GRU's state before the first step
  const bool* ended;
  std::size_t action_size;
  float advantage_mean, advantage_scale, return_mean, return_scale;
};

// The rows of the samples that pass through a network together. Their count is even, and -1 stands
// for no row. For a GRU they are whole sequences: the first step of each, then the second, and so
// on.
struct Tile {
  const int* rows;
  std::size_t count;
  std::size_t sequences;  // even
};

struct Objective {
  bool imitates;  // the squared distance from the actions, in place of PPO's clipped objective
  float clip;
};

inline constexpr double kAdamMeanDecay = 0.9, kAdamSquareDecay = 0.999, kAdamEpsilon = 1e-6;

// One step of Adam (Kingma and Ba, 2015), with its corrections for bias worked in.
struct AdamStep {
  float gradient_scale, rate, square_correction;
};

struct Normalizer {
  const double* mean;
  const double* inverse_deviation;
  std::size_t size;
  float clip;
};

// Scratch is aligned, and has scratch_size() floats for the tile's rows.
struct Kernel {
  std::size_t (*scratch_size)(const NetworkView& network, std::size_t rows);

  // Normalises one row. Adds its differences from the mean to `sums`, and after those their
  // squares.
  void (*normalize)(const Normalizer& normalizer, const void* row, bool is_double, float* result,
                    double* sums);
  // Writes the first output for each of the tile's rows, in the tile's order.
  void (*predict)(const NetworkView& critic, const float* inputs, const Tile& tile, float* values,
                  float* scratch);

  // These add the gradient of the tile's summed loss to `gradient`. They return the summed squared
  // error, or for PPO's objective the summed divergence from the policy that drew the samples.
  float (*actor_gradient)(const NetworkView& actor, const Samples& samples, const Tile& tile,
                          const Objective& objective, float* gradient, float* scratch);
  float (*critic_gradient)(const NetworkView& critic, const Samples& samples, const Tile& tile,
                           float* gradient, float* scratch);

  // The rest work on whole panels. This one adds up `parts` arrays, in order, and zeroes them.
  void (*drain)(float* first, std::size_t stride, std::size_t parts, std::size_t size,
                float* total);
  float (*sum_of_squares)(const float* values, std::size_t size);
  void (*adam)(const AdamStep& step, const float* gradient, std::size_t size, float* parameters,
               float* mean, float* mean_square);
  // Brings the operands up to date with the weights from a panel of inputs.
  void (*pack)(const NetworkView& network, const Matrix& matrix, std::size_t first_input);
};

}  // namespace abreast::learning
