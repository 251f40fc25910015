// A network's gradient, from the shards of a minibatch to a step of Adam. Each stage works on one
// slice of the parameters, so that threads can share it, and must end before the next begins.
#pragma once

#include "learning/network.h"

namespace abreast::learning {

class Optimiser {
 public:
  Optimiser(const Network& network, std::size_t shards);

  const Network& network() const { return network_; }
  // Where a shard adds its gradient, which is zero again after add_shards().
  float* shard(std::size_t index) const { return shards_.data() + index * network_.size(); }
  float* total() const { return total_.data(); }

  void add_shards(std::size_t slice, std::size_t shards) const;
  // Gives tied parameters the mean of their gradients, and measures the result.
  void tie(std::size_t slice);
  // `rows` is the number of losses that were summed, and `updates` counts this step too.
  AdamStep plan(double rows, double rate, long long updates) const;
  void descend(std::size_t slice, const AdamStep& step) const;

  // As in LearnerState.
  std::vector<float> state() const;
  void set_state(const std::vector<float>& state) const;

 private:
  const float* gradient() const { return network_.twins().empty() ? total() : tied_.data(); }

  const Network& network_;
  Floats shards_, total_, tied_, mean_, mean_square_;
  std::vector<float> squares_;  // of the gradient, for each slice
};

}  // namespace abreast::learning
