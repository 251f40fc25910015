// What the simulator's and the environment's bindings share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <optional>
#include <span>

#include "abreast/environment.h"

namespace abreast::bindings {

namespace py = pybind11;

template <class T>
using Contiguous = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> span_of(const Contiguous<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}
inline std::span<const bool> span_of(const std::optional<Contiguous<bool>>& mask) {
  return mask ? span_of(*mask) : std::span<const bool>();
}

// A Python object that keeps the memory alive, to be the base of the arrays that view it.
py::capsule keeper(std::shared_ptr<const void> memory);

// An InterruptCheck that runs Python's signal handlers, and leaves what they raise pending.
bool python_interrupted();

void raise_unless_ok(Status status);

// A RuntimeWarning with the cause of the batch's first divergence, if that is new.
void warn_of_divergence(Simulator& simulator);

// Keeps a daemon thread that is in a native call from aborting the process when Python exits.
void prepare_for_exit();

// Of an abreast._core.Environment.
Environment& environment_of(py::handle object);

void bind_functional(py::module_& module);
void bind_learner(py::module_& module);
void bind_program(py::module_& module);
void bind_terms(py::module_& module);
void bind_simulator(py::module_& module);
void bind_environment(py::module_& module);

}  // namespace abreast::bindings
