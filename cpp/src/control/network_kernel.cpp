// Runs a network. Lanes hold neighbouring outputs of one row, so a lone row fills them as a batch
// does. Each output adds its inputs in their order, whatever the tile, and so has the same bits.
#include "control/network_kernel.h"

#include "control/activations.h"

namespace ABREAST_LANES {
namespace {

using namespace network;
using std::size_t;

constexpr int kPanelVectors = kPanel / kLanes;
// A tile's sums fill three quarters of the registers.
#if defined(__aarch64__) || ABREAST_VECTOR_BYTES == 64
constexpr int kTileRows = 6, kTileVectors = 4;
#else
constexpr int kTileRows = 6, kTileVectors = 2;
#endif
// A lone row needs this many sums to hide the latency of each.
constexpr int kRowVectors = 8;

// Rows in the scratch, each with room for whole panels.
struct Block {
  float* row(size_t index) const { return values + index * stride; }

  float* values;
  size_t stride;
};

ABREAST_INLINE Real load(const float* values) {
  Real result;
  __builtin_memcpy(&result.lanes, values, sizeof result.lanes);
  return result;
}

ABREAST_INLINE void store(float* values, Real x) {
  __builtin_memcpy(values, &x.lanes, sizeof x.lanes);
}

ABREAST_INLINE Real broadcast(float value) { return Real(value - Vector<float>{}); }

ABREAST_INLINE void copy(const float* from, size_t count, float* to) {
  __builtin_memcpy(to, from, count * sizeof(float));
}

// The outputs from `first` on, which start a panel or lie within one.
template <int TileRows, int Vectors>
ABREAST_INLINE void multiply_tile(const Matrix& matrix, size_t first, Block in, Block out) {
  const size_t inputs = matrix.inputs, panel_size = inputs * kPanel;
  const float* weights = matrix.weights + first / kPanel * panel_size + first % kPanel;
  Real sums[TileRows][Vectors];
#pragma GCC unroll 8
  for (int v = 0; v < Vectors; ++v) {
#pragma GCC unroll 8
    for (int r = 0; r < TileRows; ++r) sums[r][v] = load(matrix.bias + first + v * kLanes);
  }
#pragma GCC unroll 2
  for (size_t i = 0; i < inputs; ++i, weights += kPanel) {
#pragma GCC unroll 8
    for (int r = 0; r < TileRows; ++r) {
      const Real input = broadcast(in.row(r)[i]);
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        sums[r][v] +=
            input * load(weights + v / kPanelVectors * panel_size + v % kPanelVectors * kLanes);
      }
    }
  }
#pragma GCC unroll 8
  for (int r = 0; r < TileRows; ++r) {
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) store(out.row(r) + first + v * kLanes, sums[r][v]);
  }
}

// For rows that make whole tiles. Each panel meets all of them while it is in the first cache.
template <int TileRows, int Vectors>
void multiply_tiles(const Matrix& matrix, Block in, Block out, size_t begin, size_t end,
                    size_t first = 0) {
  for (; first + (Vectors - 1) * kLanes < matrix.outputs; first += Vectors * kLanes) {
    for (size_t row = begin; row < end; row += TileRows) {
      multiply_tile<TileRows, Vectors>(matrix, first, {in.row(row), in.stride},
                                       {out.row(row), out.stride});
    }
  }
  if constexpr (Vectors > 1) {
    multiply_tiles<TileRows, Vectors / 2>(matrix, in, out, begin, end, first);
  }
}

// out = in W' + bias
void multiply(const Matrix& matrix, Block in, Block out, size_t rows) {
  const size_t tiled = rows - rows % kTileRows, paired = rows - rows % 2;
  if (tiled > 0) multiply_tiles<kTileRows, kTileVectors>(matrix, in, out, 0, tiled);
  if (paired > tiled) multiply_tiles<2, kRowVectors / 2>(matrix, in, out, tiled, paired);
  if (rows > paired) multiply_tiles<1, kRowVectors>(matrix, in, out, paired, rows);
}

template <class Function>
void apply(Block block, size_t rows, size_t size, Function function) {
  for (size_t row = 0; row < rows; ++row) {
    float* values = block.row(row);
    for (size_t i = 0; i < size; i += kLanes) store(values + i, function(load(values + i)));
  }
}

// In double, and in a panel's worth of sums, so that the order is the same at every width.
template <class Term>
ABREAST_INLINE double mean_of(size_t size, Term term) {
  double sums[kPanel] = {}, total = 0;
  size_t i = 0;
  for (; i + kPanel <= size; i += kPanel) {
    for (size_t lane = 0; lane < kPanel; ++lane) sums[lane] += term(i + lane);
  }
  for (; i < size; ++i) total += term(i);
  for (const double sum : sums) total += sum;
  return total / static_cast<double>(size);
}

void layer_norm(const Step& step, float* values) {
  const double mean = mean_of(step.size, [&](size_t i) { return double{values[i]}; });
  const double variance =
      mean_of(step.size, [&](size_t i) { return (values[i] - mean) * (values[i] - mean); });
  const Real scale = 1 / sqrt(Real(variance + step.parameter));
  for (size_t i = 0; i < step.size; i += kLanes) {
    const Real standard = (load(values + i) - mean) * scale;
    store(values + i, load(step.input.bias + i) + standard * load(step.input.weights + i));
  }
}

// The shares of one row's gates that come from the input and from the last h.
struct Gates {
  Real input(int gate, size_t i) const { return load(from_input + gate * pitch + i); }
  Real hidden(int gate, size_t i) const { return load(from_hidden + gate * pitch + i); }
  Real sum(int gate, size_t i) const { return input(gate, i) + hidden(gate, i); }

  const float* from_input;
  const float* from_hidden;
  size_t pitch;
};

void gru(const Gates& gates, size_t size, float* memory, float* h) {
  copy(memory, size, h);
  for (size_t i = 0; i < size; i += kLanes) {
    const Real reset = sigmoid(gates.sum(0, i)), keep = sigmoid(gates.sum(1, i));
    const Real fresh = tanh(gates.input(2, i) + reset * gates.hidden(2, i));
    store(h + i, fresh + keep * (load(h + i) - fresh));
  }
  copy(h, size, memory);
}

void lstm(const Gates& gates, size_t size, float* memory, float* h, float* c) {
  copy(memory + size, size, c);
  for (size_t i = 0; i < size; i += kLanes) {
    const Real admit = sigmoid(gates.sum(0, i)), keep = sigmoid(gates.sum(1, i));
    const Real cell = keep * load(c + i) + admit * tanh(gates.sum(2, i));
    store(c + i, cell);
    store(h + i, sigmoid(gates.sum(3, i)) * tanh(cell));
  }
  copy(h, size, memory);
  copy(c, size, memory + size);
}

// One block of rows on its way through the network.
struct Pass {
  template <class Value>
  void normalize(const Program& program, const Value* observations) const {
    const size_t size = program.inputs;
    const double* __restrict mean = program.mean;
    const double* __restrict scale = program.inverse_deviation;
    for (size_t row = 0; row < rows; ++row, observations += size) {
      float* __restrict values = now.row(row);
      for (size_t i = 0; i < size; ++i)
        values[i] = static_cast<float>((observations[i] - mean[i]) * scale[i]);
    }
    const Real most = broadcast(program.clip);
    apply(now, rows, size, [=](Real x) { return clamp(x, -most, most); });
  }

  void recur(const Step& step) const {
    const Block own{memory.values + step.memory_offset, memory.stride};
    multiply(step.input, now, from_input, rows);
    multiply(step.recurrent, own, from_hidden, rows);
    const size_t pitch = (step.size + kPanel - 1) / kPanel * kPanel;
    for (size_t row = 0; row < rows; ++row) {
      const Gates gates{from_input.row(row), from_hidden.row(row), pitch};
      if (step.operation == Operation::kGru) {
        gru(gates, step.size, own.row(row), now.row(row));
      } else {
        lstm(gates, step.size, own.row(row), now.row(row), spare.row(row));
      }
    }
  }

  void take(const Step& step) {
    const Real parameter = broadcast(step.parameter);
    const auto activate = [&](auto function) { apply(now, rows, step.size, function); };
    switch (step.operation) {
      case Operation::kLinear: {
        multiply(step.input, now, spare, rows);
        const Block result = spare;
        spare = now;
        now = result;
        return;
      }
      case Operation::kLayerNorm:
        for (size_t row = 0; row < rows; ++row) layer_norm(step, now.row(row));
        return;
      case Operation::kGru:
      case Operation::kLstm:
        return recur(step);
      case Operation::kRelu:
        return activate([](Real x) { return relu(x); });
      case Operation::kLeakyRelu:
        return activate([=](Real x) { return leaky_relu(x, parameter); });
      case Operation::kElu:
        return activate([=](Real x) { return elu(x, parameter); });
      case Operation::kTanh:
        return activate([](Real x) { return tanh(x); });
      case Operation::kSigmoid:
        return activate([](Real x) { return sigmoid(x); });
      case Operation::kSilu:
        return activate([](Real x) { return silu(x); });
      case Operation::kGelu:
        return activate([](Real x) { return gelu(x); });
      case Operation::kGeluTanh:
        return activate([](Real x) { return gelu_tanh(x); });
    }
  }

  size_t rows;
  Block now, spare, from_input, from_hidden, memory;
};

void run(const Program& program, const Rows& rows, float* scratch) {
  [[maybe_unused]] const RoundingScope rounding;
  const Block now{scratch, program.stride}, spare{now.row(kBlockRows), program.stride};
  const Block from_input{spare.row(kBlockRows), program.gate_stride};
  const Block from_hidden{from_input.row(kBlockRows), program.gate_stride};
  for (size_t first = 0; first < rows.count; first += kBlockRows) {
    const size_t count = rows.count - first < kBlockRows ? rows.count - first : kBlockRows;
    const Block memory{rows.memory + first * program.memory_size, program.memory_size};
    Pass pass{count, now, spare, from_input, from_hidden, memory};
    const size_t start = first * program.inputs;
    if (rows.is_double) {
      pass.normalize(program, static_cast<const double*>(rows.observations) + start);
    } else {
      pass.normalize(program, static_cast<const float*>(rows.observations) + start);
    }
    for (size_t i = 0; i < program.step_count; ++i) pass.take(program.steps[i]);
    for (size_t row = 0; row < count; ++row)
      copy(pass.now.row(row), program.outputs, rows.outputs + (first + row) * program.outputs);
  }
}

void tanh_in_place(float* values, size_t count) {
  [[maybe_unused]] const RoundingScope rounding;
  apply({values, 0}, 1, count, [](Real x) { return tanh(x); });
}

}  // namespace

extern const Kernel kNetworkKernel;
constinit const Kernel kNetworkKernel{run, tanh_in_place};

}  // namespace ABREAST_LANES
