// The parts of the extension that bind policies and the controller.
#pragma once

#include <pybind11/pybind11.h>

namespace abreast::bindings {

void bind_policy(pybind11::module_& module);
void bind_controller(pybind11::module_& module);

}  // namespace abreast::bindings
