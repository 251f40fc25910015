// One thread's room for the readouts of a block.
#pragma once

#include "physics/engine.h"

namespace abreast {

class ReadoutRows {
 public:
  ReadoutRows() = default;
  ReadoutRows(const Plan& plan, std::span<const Readout> wanted) {
    for (const Readout readout : wanted) {
      places_.stride[readout] = readout_size(plan, readout);
      // A readout of no values is still wanted, and so needs an address.
      places_.rows[readout] = rows_.emplace_back(kMaxLanes * places_.stride[readout] + 1).data();
    }
  }
  ReadoutRows(ReadoutRows&&) = default;
  ReadoutRows& operator=(ReadoutRows&&) = default;

  const Readouts& places() const { return places_; }

 private:
  std::vector<std::vector<double>> rows_;
  Readouts places_{};
};

inline Block block_of(std::span<const int> envs) {
  return {envs.data(), static_cast<int>(envs.size())};
}

}  // namespace abreast
