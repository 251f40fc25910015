// Running means and variances that are updated from sums, which threads and machines can add up.
#pragma once

#include "learning/network.h"

namespace abreast::learning {

class Statistics {
 public:
  // With a mirror, they are those of the rows together with their mirror images.
  Statistics(std::size_t size, const PolicySettings& settings, Mirror mirror = {});

  std::size_t size() const { return inverse_deviation_.size(); }
  const RunningMoments& moments() const { return moments_; }
  void set_moments(RunningMoments moments);
  Normalizer normalizer() const;
  double mean(std::size_t index) const { return moments_.mean()[index]; }
  double inverse_deviation(std::size_t index) const { return inverse_deviation_[index]; }

  // `sums` has the rows' summed differences from the present mean, and then their summed squares.
  void update(double rows, const double* sums);

 private:
  double epsilon_;
  float clip_;
  Mirror mirror_;
  RunningMoments moments_;
  std::vector<double> inverse_deviation_;
};

}  // namespace abreast::learning
