// The parts of the extension that bind structured data.
#pragma once

#include <pybind11/pybind11.h>

namespace abreast::bindings {

// Layouts, buffers, transforms, running statistics and history.
void bind_layout(pybind11::module_& module);

// Indexing a Batch.
void bind_rows(pybind11::module_& module);

// Transfers and bounds checks: run once, or bound to their arrays.
void bind_transfer(pybind11::module_& module);

}  // namespace abreast::bindings
