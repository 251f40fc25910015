#include "learning/optimiser.h"

#include <algorithm>
#include <numeric>

namespace abreast::learning {

Optimiser::Optimiser(const Network& network, std::size_t shards)
    : network_(network),
      shards_(shards * network.size()),
      total_(network.size()),
      tied_(network.twins().size()),
      mean_(network.size()),
      mean_square_(network.size()),
      squares_(network.slices().size()) {}

void Optimiser::add_shards(std::size_t slice, std::size_t shards) const {
  const Network::Slice& part = network_.slices()[slice];
  network_.kernel().drain(shard(0) + part.offset, network_.size(), shards, part.size,
                          total() + part.offset);
}

// Adam treats every parameter alike, so twins that get the same gradient stay exactly tied.
void Optimiser::tie(std::size_t slice) {
  const Network::Slice& part = network_.slices()[slice];
  if (const std::vector<Network::Twin>& twins = network_.twins(); !twins.empty()) {
    for (std::size_t i = part.offset; i < part.offset + part.size; ++i)
      tied_[i] = (total_[i] + twins[i].sign * total_[twins[i].place]) / 2;
  }
  squares_[slice] = network_.kernel().sum_of_squares(gradient() + part.offset, part.size);
}

AdamStep Optimiser::plan(double rows, double rate, long long updates) const {
  // The mean gradient is shortened to a length of at most 1.
  const double length = std::sqrt(std::accumulate(squares_.begin(), squares_.end(), 0.0));
  const auto filled = [&](double decay) { return 1 - std::pow(decay, updates); };
  return {static_cast<float>(1 / std::max(rows, length)),
          static_cast<float>(rate / filled(kAdamMeanDecay)),
          static_cast<float>(1 / filled(kAdamSquareDecay))};
}

void Optimiser::descend(std::size_t slice, const AdamStep& step) const {
  const Network::Slice& part = network_.slices()[slice];
  network_.kernel().adam(step, gradient() + part.offset, part.size,
                         network_.parameters() + part.offset, &mean_[part.offset],
                         &mean_square_[part.offset]);
  network_.pack(part);
}

std::vector<float> Optimiser::state() const {
  std::vector<float> state;
  for (const float* array : {network_.parameters(), mean_.data(), mean_square_.data()})
    network_.append_unpadded(array, state);
  return state;
}

void Optimiser::set_state(const std::vector<float>& state) const {
  std::size_t row = 0;
  for (float* array : {network_.parameters(), mean_.data(), mean_square_.data()})
    network_.pad(state.data() + row++ * network_.count(), array);
  network_.pack();
}

}  // namespace abreast::learning
