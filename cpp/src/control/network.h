// A policy's normaliser and layers, checked and packed for the kernel.
#pragma once

#include "abreast/policy.h"
#include "control/network_kernel.h"

namespace abreast::network {

// A layer's tensors, by their names in a file.
struct TensorField {
  const char* name;
  Layer::Tensor Layer::* member;
};
inline constexpr TensorField kTensorFields[] = {{"weight", &Layer::weight},
                                                {"recurrent_weight", &Layer::recurrent_weight},
                                                {"bias", &Layer::bias},
                                                {"recurrent_bias", &Layer::recurrent_bias}};

class Network {
 public:
  // Throws std::invalid_argument, naming the layer, if the weights do not fit.
  Network(const PolicySettings& settings, const PolicyWeights& weights);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  const Kernel& kernel() const noexcept { return *kernel_; }
  std::size_t memory_size() const noexcept { return program_.memory_size; }
  std::size_t scratch_size() const noexcept {
    return 2 * kBlockRows * (program_.stride + program_.gate_stride) + kPanel;
  }
  void run(const Rows& rows, std::span<float> scratch) const noexcept;

 private:
  void add(const Layer& layer);
  Matrix pack(const Layer::Tensor& weight, const Layer::Tensor& bias, std::size_t gates,
              std::size_t size, std::size_t inputs);

  const Kernel* kernel_;
  std::vector<double> mean_, inverse_deviation_;
  std::vector<std::shared_ptr<std::byte>> storage_;
  std::vector<Step> steps_;
  Program program_{};
};

}  // namespace abreast::network
