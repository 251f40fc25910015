// The parts of the extension that bind policies.
#pragma once

#include <pybind11/pybind11.h>

namespace abreast::bindings {

void bind_policy(pybind11::module_& module);

}  // namespace abreast::bindings
