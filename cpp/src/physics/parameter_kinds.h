// The model's fields that may be set for each environment, by MuJoCo's names.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/data.h"

namespace abreast {

struct ParameterKind {
  // Where each number of one environment's row lies in `model`. Null: it must stay zero.
  using Places = std::vector<double*>;

  const char* name;
  std::size_t width;  // the second axis of a row, or 0 if it has one axis
  bool signed_values;
  bool inertial;  // derive_constants() depends on it
  Places (*places)(ModelData& model);
  bool reshapes = false;  // fold_shape() depends on it
};

std::span<const ParameterKind> parameter_kinds();

// Throws std::invalid_argument, listing the names, if there is none.
const ParameterKind& parameter_kind(std::string_view name);

}  // namespace abreast
