#pragma once

#include <pybind11/stl.h>

#include "abreast/environment.h"
#include "abreast/policy.h"
#include "stepping.h"

namespace abreast::bindings {

// The arrays by name, and the shape of each info within a row of "info". None if the policy gave
// an action that is not finite.
py::object run_policy(Environment& environment, const Policy& policy, long long steps,
                      bool deterministic, const Contiguous<float>& memory);

}  // namespace abreast::bindings
