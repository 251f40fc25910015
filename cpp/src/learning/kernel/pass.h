// One tile's way through a network and back.
#pragma once

#include "learning/kernel/gru.h"

namespace ABREAST_LANES {
namespace {

struct Activated {
  Real value, slope;
};

template <Activation Kind>
ABREAST_INLINE Activated activated(Real x) {
  if constexpr (Kind == Activation::kRelu) {
    return {relu(x), select(x > 0, Real(1), Real(0))};
  } else if constexpr (Kind == Activation::kElu) {
    const Real below = expm1(x);
    return {select(x > 0, x, below), select(x > 0, Real(1), below + 1)};
  } else if constexpr (Kind == Activation::kTanh) {
    const Real y = tanh(x);
    return {y, 1 - y * y};
  } else {
    const Real gate = sigmoid(x), y = x * gate;
    return {y, gate + y * (1 - gate)};
  }
}

template <Activation Kind>
void activate(Block values, Block slopes, size_t rows, size_t width) {
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < width; i += kLanes) {
      const Activated result = activated<Kind>(load(values.row(row) + i));
      store(values.row(row) + i, result.value);
      store(slopes.row(row) + i, result.slope);
    }
  }
}

// Copies the tile's rows of a table, with zeros for those that it lacks.
void gather(const float* table, size_t width, const Tile& tile, Block result) {
  constexpr size_t kAhead = 8;
  for (size_t row = 0; row < tile.count; ++row) {
    if (row + kAhead < tile.count && tile.rows[row + kAhead] >= 0) {
      for (size_t i = 0; i < width; i += kPanel)
        __builtin_prefetch(table + tile.rows[row + kAhead] * width + i);
    }
    const int source = tile.rows[row];
    for (size_t i = 0; i < width; i += kLanes)
      store(result.row(row) + i, source < 0 ? 0 : load(table + source * width + i));
  }
}

class Pass {
 public:
  Pass(const NetworkView& network, const Tile& tile, Arena& arena)
      : network_(network),
        tile_(tile),
        products_(network, tile.count, arena),
        gru_(network, recurrent() ? tile.count : 0, arena) {
    values_[0] = arena.take(tile.count, network.layers[0].inputs);
    inputs_ = recurrent() ? arena.take(tile.count, network.gru_input.inputs) : values_[0];
    for (size_t i = 0; i < network.layer_count; ++i) {
      values_[i + 1] = arena.take(tile.count, network.layers[i].outputs);
      if (network.layers[i].passes_back)
        slopes_[i] = arena.take(tile.count, network.layers[i].inputs);
    }
  }

  // Returns the outputs. The caller replaces them by the loss's gradient, for backward().
  Block forward(const float* table, const Samples& samples) const {
    gather(table, (recurrent() ? network_.gru_input : network_.layers[0]).inputs, tile_, inputs_);
    if (recurrent()) gru_.forward(products_, samples, tile_, inputs_, values_[0]);
    for (size_t i = 0; i < network_.layer_count; ++i) {
      if (i > 0) activate_inputs(i);
      products_.forward(network_.layers[i], values_[i], values_[i + 1], tile_.count);
    }
    return values_[network_.layer_count];
  }

  // Each layer's inputs give way to the gradient at them, once they have served.
  void backward(const Samples& samples, float* gradient) const {
    for (size_t i = network_.layer_count; i-- > 0;) {
      const Matrix& matrix = network_.layers[i];
      const Block x = values_[i], dy = values_[i + 1], slopes = slopes_[i];
      products_.add_gradient(matrix, x, dy, tile_.count, gradient);
      if (matrix.passes_back) products_.backward(matrix, dy, {}, x, tile_.count);
      for (size_t row = 0; i > 0 && row < tile_.count; ++row) {
        for (size_t j = 0, width = matrix.inputs; j < width; j += kLanes)
          store(x.row(row) + j, load(x.row(row) + j) * load(slopes.row(row) + j));
      }
    }
    if (recurrent()) gru_.backward(products_, samples, tile_, inputs_, values_[0], gradient);
  }

 private:
  bool recurrent() const { return network_.hidden_size > 0; }

  void activate_inputs(size_t layer) const {
    // In the order of Activation.
    constexpr decltype(&activate<Activation::kElu>) kFunctions[] = {
        activate<Activation::kElu>, activate<Activation::kRelu>, activate<Activation::kSilu>,
        activate<Activation::kTanh>};
    kFunctions[static_cast<int>(network_.activation)](values_[layer], slopes_[layer], tile_.count,
                                                      network_.layers[layer].inputs);
  }

  const NetworkView& network_;
  const Tile& tile_;
  Products products_;
  Gru gru_;
  Block inputs_{};
  Block values_[kMostLayers + 1]{};  // each layer's inputs, and then the outputs
  Block slopes_[kMostLayers]{};      // of the activation that gave those inputs
};

}  // namespace
}  // namespace ABREAST_LANES
