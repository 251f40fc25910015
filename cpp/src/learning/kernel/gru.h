// A GRU over whole sequences, forward and backward in time. The equations are PyTorch's:
//   r = sigmoid(x_r + h_r), z = sigmoid(x_z + h_z), n = tanh(x_n + r h_n), h' = n + z (h - n),
// where x_* are linear in the input and h_* in the state h.
#pragma once

#include "control/activations.h"
#include "learning/kernel/products.h"

namespace ABREAST_LANES {
namespace {

class Gru {
 public:
  Gru(const NetworkView& network, size_t rows, Arena& arena)
      : size_(network.hidden_size),
        before_(arena.take(rows, size_)),
        from_input_(arena.take(rows, 3 * size_)),
        from_hidden_(arena.take(rows, 3 * size_)),
        carried_(arena.take(rows, size_)) {}

  // Leaves r, z and n in place of the x_*.
  void forward(const Products& products, const Samples& samples, const Tile& tile, Block inputs,
               Block after) const {
    products.forward(products.network.gru_input, inputs, from_input_, tile.count);
    for (size_t first = 0; first < tile.count; first += tile.sequences) {
      for (size_t row = first; row < first + tile.sequences; ++row) {
        const float* state = nullptr;
        if (first == 0 && tile.rows[row] >= 0)
          state = samples.first_hidden + tile.rows[row] * size_;
        if (first > 0 && goes_on(samples, tile, row - tile.sequences))
          state = after.row(row - tile.sequences);
        for (size_t i = 0; i < size_; i += kLanes)
          store(before_.row(row) + i, state == nullptr ? 0 : load(state + i));
      }
      products.forward(products.network.gru_hidden, before_.from(first), from_hidden_.from(first),
                       tile.sequences);
      for (size_t row = first; row < first + tile.sequences; ++row) open_gates(row, after.row(row));
    }
  }

  // `slopes` is the loss's gradient at each h', through the layers that follow.
  void backward(const Products& products, const Samples& samples, const Tile& tile, Block inputs,
                Block slopes, float* gradient) const {
    const NetworkView& network = products.network;
    for (size_t end = tile.count; end > 0; end -= tile.sequences) {
      const size_t first = end - tile.sequences;
      for (size_t row = first; row < end; ++row) {
        const bool carries = end < tile.count && goes_on(samples, tile, row);
        pass_gates(row, slopes.row(row), carries, carried_.row(row - first));
      }
      if (first == 0) break;
      products.backward(network.gru_hidden, from_hidden_.from(first), carried_, carried_,
                        tile.sequences);
    }
    products.add_gradient(network.gru_input, inputs, from_input_, tile.count, gradient);
    products.add_gradient(network.gru_hidden, before_, from_hidden_, tile.count, gradient);
  }

 private:
  static bool goes_on(const Samples& samples, const Tile& tile, size_t row) {
    return tile.rows[row] >= 0 && !samples.ended[tile.rows[row]];
  }

  void open_gates(size_t row, float* after) const {
    for (size_t i = 0; i < size_; i += kLanes) {
      float* x = from_input_.row(row) + i;
      const float* h = from_hidden_.row(row) + i;
      const Real r = sigmoid(load(x) + load(h));
      const Real z = sigmoid(load(x + size_) + load(h + size_));
      const Real n = tanh(load(x + 2 * size_) + r * load(h + 2 * size_));
      store(x, r);
      store(x + size_, z);
      store(x + 2 * size_, n);
      store(after + i, n + z * (load(before_.row(row) + i) - n));
    }
  }

  // Leaves the gradients at the x_* and h_* in their places, and that along z h in `carried`.
  void pass_gates(size_t row, const float* slopes, bool carries, float* carried) const {
    for (size_t i = 0; i < size_; i += kLanes) {
      float* x = from_input_.row(row) + i;
      float* h = from_hidden_.row(row) + i;
      const Real r = load(x), z = load(x + size_), n = load(x + 2 * size_);
      const Real slope = load(slopes + i) + (carries ? load(carried + i) : 0);
      const Real fresh = slope * (1 - z);
      const Real dn = fresh * (1 - n * n);
      const Real dz = Real(fresh * z) * (load(before_.row(row) + i) - n);
      const Real dh_n = dn * r;
      const Real dr = Real(dh_n * (1 - r)) * load(h + 2 * size_);
      store(x, dr);
      store(h, dr);
      store(x + size_, dz);
      store(h + size_, dz);
      store(x + 2 * size_, dn);
      store(h + 2 * size_, dh_n);
      store(carried + i, slope * z);
    }
  }

  size_t size_;
  Block before_, from_input_, from_hidden_, carried_;
};

}  // namespace
}  // namespace ABREAST_LANES
