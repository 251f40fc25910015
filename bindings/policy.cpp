// Binds policy.h.
#include "abreast/policy.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <cstring>
#include <system_error>

#include "control.h"

namespace py = pybind11;

namespace abreast::bindings {
namespace {

using Floats = py::array_t<float, py::array::c_style | py::array::forcecast>;

constexpr Layer::Tensor Layer::* kTensors[] = {&Layer::weight, &Layer::recurrent_weight,
                                               &Layer::bias, &Layer::recurrent_bias};

std::vector<float> values_of(const Floats& array) {
  return {array.data(), array.data() + array.size()};
}

// A layer crosses as (kind, parameter, weight, recurrent_weight, bias, recurrent_bias).
Layer layer_from(const py::tuple& fields) {
  Layer layer{fields[0].cast<std::string>(), fields[1].cast<double>()};
  for (std::size_t i = 0; i < std::size(kTensors); ++i) {
    if (fields[2 + i].is_none()) continue;
    const auto array = fields[2 + i].cast<Floats>();
    layer.*kTensors[i] = {{array.shape(), array.shape() + array.ndim()}, values_of(array)};
  }
  return layer;
}

py::list layers_of(const Policy& policy) {
  py::list layers;
  for (const Layer& layer : policy.weights().layers) {
    py::list fields(py::make_tuple(layer.kind, layer.parameter));
    for (const auto member : kTensors) {
      const auto& [shape, values] = layer.*member;
      fields.append(shape.empty() ? py::object(py::none()) : Floats(shape, values.data()));
    }
    layers.append(py::tuple(fields));
  }
  return layers;
}

PolicyWeights weights_from(const py::list& layers, const RunningMoments* normalizer,
                           const Floats& log_std) {
  PolicyWeights weights{{}, {}, values_of(log_std)};
  for (const py::handle fields : layers)
    weights.layers.push_back(layer_from(fields.cast<py::tuple>()));
  if (normalizer != nullptr) weights.normalizer = *normalizer;
  return weights;
}

template <class Value>
std::span<const Value> values_in(const py::array& array) {
  return {static_cast<const Value*>(array.data()), static_cast<std::size_t>(array.size())};
}

// Advances `memory` in place, and returns the actions, or the outputs if `raw`.
template <class Value>
Floats evaluate(const Policy& policy, const py::array_t<Value, py::array::c_style>& observations,
                py::array_t<float, py::array::c_style>& memory, bool raw) {
  Floats result({observations.size() / policy.observation_size(), policy.action_size()});
  const std::span outputs(result.mutable_data(), result.size());
  const std::span state(memory.mutable_data(), memory.size());
  const std::span rows = values_in<Value>(observations);
  {
    const py::gil_scoped_release release;
    thread_local std::vector<float> scratch;
    scratch.resize(std::max(scratch.size(), policy.scratch_size()));
    if (!policy.evaluate(rows, state, outputs, scratch)) {
      throw std::invalid_argument("the observations and the memory have different rows");
    }
    if (!raw) policy.to_actions(outputs, outputs);
  }
  return result;
}

// A message may quote a path or a damaged file, and so need not be UTF-8.
template <class Action>
auto with_python_errors(Action action) {
  const auto text = [](const char* message) {
    return py::reinterpret_steal<py::str>(
        PyUnicode_DecodeUTF8(message, static_cast<py::ssize_t>(std::strlen(message)), "replace"));
  };
  try {
    const py::gil_scoped_release release;
    return action();
  } catch (const std::invalid_argument& error) {
    py::set_error(PyExc_ValueError, text(error.what()));
  } catch (const std::system_error& error) {
    py::set_error(PyExc_OSError, py::make_tuple(error.code().value(), text(error.what())));
  }
  throw py::error_already_set();
}

void bind_settings(py::module_& module) {
  using Settings = PolicySettings;
  py::class_<Settings>(module, "PolicySettings")
      .def(py::init([](const Layout& observations, const Layout& actions) {
        return Settings{observations, actions};
      }))
      .def_readonly("observations", &Settings::observations)
      .def_readonly("actions", &Settings::actions)
      .def_readwrite("epsilon", &Settings::epsilon)
      .def_readwrite("observation_clip", &Settings::observation_clip)
      .def_readwrite("squash", &Settings::squash)
      .def_readwrite("task", &Settings::task)
      .def_readwrite("joint_names", &Settings::joint_names)
      .def_readwrite("actuator_names", &Settings::actuator_names)
      .def_readwrite("period", &Settings::period)
      .def_readwrite("action_repeat", &Settings::action_repeat)
      .def_readwrite("python_stages", &Settings::python_stages)
      .def_readwrite("training", &Settings::training)
      .def_property_readonly("observe",
                             [](const Settings& self) {
                               return self.program ? std::optional(self.program->observe)
                                                   : std::nullopt;
                             })
      .def_property(
          "control",
          [](const Settings& self) {
            return self.control ? std::optional(self.control->to_json()) : std::nullopt;
          },
          [](Settings& self, const std::optional<std::string>& text) {
            self.control = text ? std::optional(ControlSettings::from_json(*text)) : std::nullopt;
          });
}

}  // namespace

void bind_policy(py::module_& module) {
  bind_settings(module);
  py::class_<Policy>(module, "Policy")
      .def(py::init([](const PolicySettings& settings, const py::list& layers,
                       const RunningMoments* normalizer, const Floats& log_std) {
        return Policy(settings, weights_from(layers, normalizer, log_std));
      }))
      .def("with_weights",
           [](const Policy& self, const py::list& layers, const RunningMoments* normalizer,
              const Floats& log_std) {
             return self.with_weights(weights_from(layers, normalizer, log_std));
           })
      .def("with_settings",
           [](const Policy& self, const PolicySettings& settings) {
             return Policy(settings, self.weights());
           })
      .def_static("load",
                  [](const std::filesystem::path& path) {
                    return with_python_errors([&] { return Policy::load(path); });
                  })
      .def_static("from_bytes",
                  [](const std::string& bytes) {
                    return with_python_errors([&] { return Policy::from_bytes(bytes); });
                  })
      .def("save",
           [](const Policy& self, const std::filesystem::path& path) {
             with_python_errors([&] { self.save(path); });
           })
      .def("to_bytes", [](const Policy& self) { return py::bytes(self.to_bytes()); })
      .def("settings", [](const Policy& self) { return self.settings(); })
      .def("layers", layers_of)
      .def("normalizer", [](const Policy& self) { return self.weights().normalizer; })
      .def("log_std",
           [](const Policy& self) { return Floats(self.log_std().size(), self.log_std().data()); })
      .def("programs",
           [](const Policy& self) -> py::object {
             const ActorProgram* program = self.program();
             if (program == nullptr) return py::none();
             return py::make_tuple(program->observe, program->act);
           })
      .def("simulation_only_stages", &Policy::simulation_only_stages)
      .def("observation_size", &Policy::observation_size)
      .def("action_size", &Policy::action_size)
      .def("memory_size", &Policy::memory_size)
      .def("evaluate", evaluate<float>, py::arg().noconvert(), py::arg().noconvert(), py::arg())
      .def("evaluate", evaluate<double>, py::arg(), py::arg().noconvert(), py::arg());
}

}  // namespace abreast::bindings
