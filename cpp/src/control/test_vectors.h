// Inputs and the results that they gave when a policy was saved. A build that computes something
// else, through a compiler's fault or a flag such as -ffast-math, then refuses the file.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "abreast/policy.h"

namespace abreast::control {

// Both throw std::invalid_argument.
nlohmann::json record_test_vectors(const Policy& policy);
void replay_test_vectors(const Policy& policy, const nlohmann::json& vectors);

}  // namespace abreast::control
