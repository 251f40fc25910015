// Matrix products on blocks of rows that stay in cache. Lanes hold neighbouring columns.
#pragma once

#include "learning/kernel.h"
#include "simd/pairs.h"

namespace ABREAST_LANES {
namespace {

using namespace learning;
using std::size_t;

#if defined(__aarch64__) || ABREAST_VECTOR_BYTES == 64
constexpr int kMostVectors = 4;
#else
constexpr int kMostVectors = 2;
#endif

ABREAST_INLINE Real load(const float* values) {
  Real result;
  __builtin_memcpy(&result.lanes, values, sizeof result.lanes);
  return result;
}

ABREAST_INLINE void store(float* values, Real x) {
  __builtin_memcpy(values, &x.lanes, sizeof x.lanes);
}

// It copies bits, since they may be a pair of numbers.
ABREAST_INLINE Real broadcast(const float& value) {
  int bits = 0;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return from_bits(splat(bits));
}

template <int Count = kLanes>
ABREAST_INLINE float sum_of_lanes(Vector<float, Count> x) {
  if constexpr (Count == 4) {
    return (x[0] + x[2]) + (x[1] + x[3]);
  } else {
    Vector<float, Count / 2> halves[2];
    __builtin_memcpy(halves, &x, sizeof x);
    return sum_of_lanes<Count / 2>(halves[0] + halves[1]);
  }
}

struct Block {
  float* row(size_t index) const { return values + index * stride; }
  Block from(size_t index) const { return {row(index), stride}; }

  float* values;
  size_t stride;
};

// Hands out a thread's scratch. Without any, it only counts.
struct Arena {
  Block take(size_t rows, size_t width) {
    // Rows that lay a power of two apart would compete for a few sets of the cache.
    const Block block{start == nullptr ? nullptr : start + used, width + kPanel};
    used += rows * block.stride;
    return block;
  }

  float* start;
  size_t used = 0;
};

// result[m][n] = start[m][n] + the sum over k of left[m][k] right[k][n], where k counts lanes'
// worth of numbers. A start with a stride of zero is one row for all, and a null start is zero.
struct Multiplication {
  const float* left;
  size_t left_m_stride, left_k_stride;
  Block right, start, result;
  size_t rows, columns, depth;  // the rows are even, and the columns whole panels
};

template <int Rows, int Vectors>
void multiply_rows(const Multiplication& p, size_t m, size_t n) {
  for (; m + Rows <= p.rows; m += Rows) {
    Real sums[Rows][Vectors];
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v)
        sums[r][v] = p.start.values == nullptr ? 0 : load(p.start.row(m + r) + n + v * kLanes);
    }
    const float* left = p.left + m * p.left_m_stride;
    const float* right = p.right.values + n;
    for (size_t k = p.depth; k > 0; --k, left += p.left_k_stride, right += p.right.stride) {
#pragma GCC unroll 8
      for (int r = 0; r < Rows; ++r) {
        const Real factor = broadcast(left[r * p.left_m_stride]);
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v)
          sums[r][v] = add_products(sums[r][v], factor, load(right + v * kLanes));
      }
    }
    const Block result = p.result;
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) store(result.row(m + r) + n + v * kLanes, sums[r][v]);
    }
  }
  if constexpr (Rows > 2) multiply_rows<(Rows > 4 ? 4 : 2), Vectors>(p, m, n);
}

// The sums of a tile fill three quarters of the registers. Narrower tiles take more rows, to have
// enough sums to hide the latency of each.
template <int Vectors = kMostVectors>
void multiply(const Multiplication& p, size_t n = 0) {
  for (; n + Vectors * kLanes <= p.columns; n += Vectors * kLanes)
    multiply_rows<(Vectors == kMostVectors ? 6 : 8), Vectors>(p, 0, n);
  if constexpr (Vectors > 1) multiply<Vectors / 2>(p, n);
}

// The block as an operand of a sum over its columns. In float32 that is the block itself.
Block paired_in_rows(Block block, size_t rows, size_t width, Block spare) {
  if constexpr (kPerLane == 1) return block;
  spare.stride = width / kPerLane + kLanes / kPerLane;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < width; i += kPerLane * kLanes) {
      Real parts[kPerLane];
      for (int j = 0; j < kPerLane; ++j) parts[j] = load(block.row(row) + i + j * kLanes);
      store(spare.row(row) + i / kPerLane, pair_neighbours(parts));
    }
  }
  return spare;
}

void pair_rows(Block block, size_t rows, size_t width, Block result) {
  for (size_t row = 0; row < rows; row += kPerLane) {
    for (size_t i = 0; i < width; i += kLanes) {
      Real parts[kPerLane];
      for (int j = 0; j < kPerLane; ++j) parts[j] = load(block.row(row + j) + i);
      store(result.row(row / kPerLane) + i, pair_lanes(parts));
    }
  }
}

// The block as an operand of a sum over its rows.
Block paired_in_columns(Block block, size_t rows, size_t width, Block spare) {
  if constexpr (kPerLane == 1) return block;
  spare.stride = width + kPanel;
  pair_rows(block, rows, width, spare);
  return spare;
}

// The three products of a linear layer y = x W + b.
struct Products {
  Products(const NetworkView& view, size_t rows, Arena& arena)
      : network(view), spare{arena.take(rows, view.widest), arena.take(rows, view.widest)} {}

  void forward(const Matrix& matrix, Block x, Block y, size_t rows) const {
    const Block left = paired_in_rows(x, rows, matrix.inputs, spare[0]);
    const float* bias = network.parameters + matrix.offset + matrix.inputs * matrix.outputs;
    multiply({left.values, left.stride, 1, Block{network.forward + matrix.offset, matrix.outputs},
              Block{const_cast<float*>(bias), 0}, y, rows, matrix.outputs,
              matrix.used_inputs / kPerLane});
  }

  // dx = start + dy W'
  void backward(const Matrix& matrix, Block dy, Block start, Block dx, size_t rows) const {
    const Block left = paired_in_rows(dy, rows, matrix.outputs, spare[0]);
    multiply({left.values, left.stride, 1, Block{network.backward + matrix.offset, matrix.inputs},
              start, dx, rows, matrix.inputs, matrix.outputs / kPerLane});
  }

  // dW += x' dy, and db += the sum of dy's rows.
  void add_gradient(const Matrix& matrix, Block x, Block dy, size_t rows, float* gradient) const {
    const Block left = paired_in_columns(x, rows, matrix.inputs, spare[0]);
    const Block right = paired_in_columns(dy, rows, matrix.outputs, spare[1]);
    const Block sums{gradient + matrix.offset, matrix.outputs};
    multiply({left.values, 1, left.stride, right, sums, sums, matrix.used_inputs, matrix.outputs,
              rows / kPerLane});
    float* bias = sums.row(matrix.inputs);
    for (size_t i = 0; i < matrix.outputs; i += kLanes) {
      Real even = load(bias + i), odd = 0;
      for (size_t row = 0; row < rows; row += 2) {
        even += load(dy.row(row) + i);
        odd += load(dy.row(row + 1) + i);
      }
      store(bias + i, even + odd);
    }
  }

  const NetworkView& network;
  Block spare[2];
};

void pack(const NetworkView& network, const Matrix& matrix, size_t first_input) {
  const Block weights =
      Block{const_cast<float*>(network.parameters) + matrix.offset, matrix.outputs}.from(
          first_input);
  const Block forward{network.forward + matrix.offset, matrix.outputs};
  pair_rows(weights, kPanel, matrix.outputs, forward.from(first_input / kPerLane));
  if (!matrix.passes_back) return;
  const Block backward{network.backward + matrix.offset + first_input, matrix.inputs};
  for (size_t first = 0; first < matrix.outputs; first += kPanel) {
    float transposed[kPanel * kPanel];
    for (size_t i = 0; i < kPanel; ++i) {
      for (size_t o = 0; o < kPanel; ++o) transposed[o * kPanel + i] = weights.row(i)[first + o];
    }
    pair_rows({transposed, kPanel}, kPanel, kPanel, backward.from(first / kPerLane));
  }
}

}  // namespace
}  // namespace ABREAST_LANES
