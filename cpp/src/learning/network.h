// A network that is being trained: where its parameters lie, and which of them are tied.
#pragma once

#include "abreast/learner.h"
#include "base/random.h"
#include "learning/kernel.h"

namespace abreast::learning {

using detail::Mirror;

constexpr std::size_t padded(std::size_t size) { return (size + kPanel - 1) / kPanel * kPanel; }

// Zeros, aligned for the kernel.
class Floats {
 public:
  explicit Floats(std::size_t count = 0);
  float* data() const { return reinterpret_cast<float*>(memory_.get()); }
  float& operator[](std::size_t index) const { return data()[index]; }

 private:
  std::shared_ptr<std::byte> memory_;
};

// The kernel for this processor.
const Kernel& choose_kernel(bool bfloat16);

struct Architecture {
  std::size_t inputs, recurrent;
  std::vector<std::size_t> widths;
  std::size_t outputs;
  std::string activation;
  bool has_log_std;
  Mirror input_mirror, output_mirror;
};

class Network {
 public:
  // A run of parameters that one job looks after: the weights from a panel of a matrix's inputs, or
  // else biases or the log_std.
  struct Slice {
    std::size_t offset, size;
    std::optional<Matrix> matrix;
    std::size_t first_input;
  };

  // A mirror-symmetric network has its hidden units in pairs, each the mirror image of the other.
  // So every parameter equals `sign` times its twin (van der Pol et al., 2020).
  struct Twin {
    std::uint32_t place;
    float sign;
  };

  Network(const Kernel& kernel, const Architecture& architecture);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  // Its operands are packed for this kernel, so a change must be followed by packing.
  const Kernel& kernel() const { return *kernel_; }
  void set_kernel(const Kernel& kernel) { kernel_ = &kernel; }

  const NetworkView& view() const { return view_; }
  std::size_t size() const { return size_; }  // with the padding
  float* parameters() const { return parameters_.data(); }
  std::span<float> log_std() const;
  const std::vector<Slice>& slices() const { return slices_; }
  const std::vector<Twin>& twins() const { return twins_; }  // empty without symmetry

  // Between an array that is laid out as the parameters are, and PyTorch's order with no padding.
  std::size_t count() const { return places_.size(); }
  void append_unpadded(const float* array, std::vector<float>& result) const;
  void pad(const float* unpadded, float* array) const;

  // The last layer's weights are `last_gain` times the usual size.
  void randomize(Random random, double last_gain);
  // Makes every output y into scale * y + shift.
  void rescale_outputs(double scale, double shift);
  // These must follow any other change of the parameters.
  void pack(const Slice& slice) const;
  void pack() const;

  std::vector<Layer> layers() const;

 private:
  struct Shape {
    std::size_t inputs, outputs;
  };

  Matrix add_matrix(Shape shape, std::size_t gates, const Mirror& inputs, const Mirror& outputs,
                    std::vector<std::uint32_t>& bias_places);
  void add_log_std();

  const Kernel* kernel_;
  Architecture architecture_;
  NetworkView view_{};
  std::size_t size_ = 0;
  std::vector<Shape> shapes_;  // of the matrices, in PyTorch's order
  std::vector<Slice> slices_;
  std::vector<std::uint32_t> places_;  // of the parameters in PyTorch's order
  std::vector<Twin> twins_;
  Floats parameters_, forward_, backward_;
};

}  // namespace abreast::learning
