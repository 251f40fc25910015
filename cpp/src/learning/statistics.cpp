#include "learning/statistics.h"

#include <algorithm>
#include <stdexcept>

namespace abreast::learning {

Statistics::Statistics(std::size_t size, const PolicySettings& settings, Mirror mirror)
    : epsilon_(settings.epsilon),
      clip_(static_cast<float>(std::min(settings.observation_clip, kUnlimited))),
      mirror_(std::move(mirror)),
      moments_(size),
      inverse_deviation_(size) {
  set_moments(moments_);
}

void Statistics::set_moments(RunningMoments moments) {
  moments_ = std::move(moments);
  for (std::size_t i = 0; i < size(); ++i)
    inverse_deviation_[i] = 1 / std::sqrt(moments_.variance()[i] + epsilon_);
}

Normalizer Statistics::normalizer() const {
  return {moments_.mean().data(), inverse_deviation_.data(), size(), clip_};
}

void Statistics::update(double rows, const double* sums) {
  const double count = moments_.count() + rows;
  std::vector<double> means(size()), variances(size());
  for (std::size_t i = 0; i < size(); ++i) {
    double sum = sums[i], squares = sums[size() + i];
    if (!mirror_.source.empty()) {
      sum = (sum + mirror_.sign[i] * sums[mirror_.source[i]]) / 2;
      squares = (squares + sums[size() + mirror_.source[i]]) / 2;
    }
    if (!std::isfinite(squares))
      throw std::invalid_argument("training met an observation or a return that is not finite");
    const double shift = sum / count;
    means[i] = mean(i) + shift;
    const double mean_square = (moments_.count() * moments_.variance()[i] + squares) / count;
    variances[i] = std::max(mean_square - shift * shift, 0.0);
  }
  set_moments({count, std::move(means), std::move(variances)});
}

}  // namespace abreast::learning
