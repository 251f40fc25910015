// The first divergence of a batch, kept so that its cause can be told once.
#pragma once

#include <atomic>
#include <string>

#include "model/data.h"
#include "physics/kernel.h"

namespace abreast {

class FirstDivergence {
 public:
  // Looks at the state that the failed step left as it was. Any worker may call it.
  void note(const ModelData& model, const BatchArrays& batch, int env) noexcept;

  // A sentence, the first time that there is one; otherwise nothing. Not while workers step.
  std::string take(const ModelData& model);

 private:
  std::atomic<bool> noted_ = false;
  bool untold_ = false;
  int env_ = 0;
  // The input that was already out of bounds or, if none was, the greatest entry of qvel.
  bool from_input_ = false;
  std::string_view field_;
  int index_ = 0;
  double value_ = 0;
};

}  // namespace abreast
