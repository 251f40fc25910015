// The extension module abreast._core. Each other file here binds one public header.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "abreast/cpus.h"
#include "abreast/paths.h"
#include "abreast/simd.h"
#include "buffers.h"
#include "control.h"
#include "stepping.h"

void bind_model(pybind11::module_& module);

PYBIND11_MODULE(_core, module) {
  bind_model(module);
  abreast::bindings::bind_simulator(module);
  abreast::bindings::bind_program(module);
  abreast::bindings::bind_terms(module);
  abreast::bindings::bind_environment(module);
  abreast::bindings::bind_functional(module);
  abreast::bindings::prepare_for_exit();
  module.def("available_cpus", &abreast::available_cpus);
  module.def("expand_path", &abreast::expand_path);
  module.def("instruction_set", &abreast::instruction_set);
  module.def("supported_instruction_sets", &abreast::supported_instruction_sets);
  abreast::bindings::bind_layout(module);
  abreast::bindings::bind_policy(module);
  abreast::bindings::bind_controller(module);
  abreast::bindings::bind_learner(module);
  abreast::bindings::bind_rows(module);
  abreast::bindings::bind_transfer(module);
}
