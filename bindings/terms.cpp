// A task's own terms: traced programs, and calls back into Python for the rest.
#include <pybind11/stl.h>

#include "abreast/task.h"
#include "stepping.h"

namespace abreast::bindings {
namespace {

// Python may keep this beyond the call, when the view is gone.
struct Batch {
  BatchView& view() const {
    if (current == nullptr)
      throw std::runtime_error("a view lasts only for the call that was given it");
    return *current;
  }

  BatchView* current;
};

// The output "value" is the term's, and any other sets the variable of its name.
Term traced_term(const std::string& name, const Program& program, const std::string& origin) {
  const auto function = [shared = std::make_shared<const Program>(program)](View& view) {
    const auto read = [&](const Program::Input& port) {
      return port.name.starts_with("memory.") ? view.remembered(port.name, port.size)
                                              : view[port.name];
    };
    Values result;
    for (auto& [port, values] : Graph::expand(*shared, read)) {
      if (port.starts_with("memory.")) view.remembered(port, values.size());
      port == "value" ? result.swap(values) : view.set(port, values);
    }
    return result;
  };
  return {name, function, origin};
}

// `caller` is weak, since the garbage collector cannot see a cycle that leads through C++. What it
// raises is kept until the step is whole, and is then raised in place of the native cause.
void call_python(TaskTerms& terms, const py::weakref& caller, const std::set<std::string>& stages) {
  const auto weak = std::make_shared<py::weakref>(caller);
  thread_local std::optional<py::error_already_set> failure;
  const auto call_for = [&](const char* stage) -> BatchCalls::Call {
    if (!stages.contains(stage)) return {};
    return [weak, stage](BatchView& view) {
      const py::gil_scoped_acquire held;
      const auto batch = std::make_shared<Batch>(&view);
      bool succeeded = true;
      try {
        (*weak)()(stage, batch);
      } catch (const py::error_already_set& error) {
        if (!failure) failure = error;
        succeeded = false;
      }
      batch->current = nullptr;
      return succeeded;
    };
  };
  BatchCalls& calls = terms.batch;
  calls.reset = call_for("reset");
  calls.terminations = call_for("terminations");
  calls.rewards = call_for("rewards");
  calls.update = call_for("update");
  calls.observe = call_for("observe");
  terms.on_bad_term = [](const std::string& cause) {
    const py::gil_scoped_acquire held;
    failure ? failure->restore() : py::set_error(PyExc_ValueError, cause.c_str());
    failure.reset();
  };
}

void bind_batch(py::module_& module) {
  py::class_<Batch, std::shared_ptr<Batch>>(module, "BatchView")
      .def("simulator", [](const Batch& self) { return self.view().simulator(); })
      .def("mask",
           [](const Batch& self) {
             const std::span<const bool> mask = self.view().mask();
             return Contiguous<bool>(mask.size(), mask.data());
           })
      .def("read",
           [](const Batch& self, const std::string& name) {
             const Field field = self.view().read(name);
             return py::array_t<double>(field.shape, field.values().data(), keeper(field.data));
           })
      .def("write", [](const Batch& self, const std::string& name, const Contiguous<double>& rows) {
        self.view().write(name, span_of(rows));
      });
}

void bind_definition(py::module_& module) {
  using Errors = LocomotionSettings::SensorErrors;
  const auto errors = [](const std::array<double, 7>& e) {
    return Errors{e[0], e[1], e[2], e[3], e[4], e[5], e[6]};
  };
  using Range = LocomotionSettings::Range;
  py::class_<TaskDefinition>(module, "TaskDefinition")
      .def(py::init([errors](int frame_skip, const std::map<std::string, std::size_t>& state,
                             const std::string& control, bool own_motors, const std::string& imu,
                             const std::array<double, 7>& noise, const std::array<double, 7>& bias,
                             const Range& actuator_delay, const Range& sensor_delay,
                             const std::vector<Range>& scan_points,
                             const std::vector<double>& gait_offsets) {
             return TaskDefinition{frame_skip,
                                   state,
                                   {},
                                   ControlSettings::from_json(control),
                                   own_motors,
                                   imu,
                                   errors(noise),
                                   errors(bias),
                                   actuator_delay,
                                   sensor_delay,
                                   scan_points,
                                   gait_offsets};
           }),
           py::arg("frame_skip"), py::arg("state"), py::arg("control"), py::arg("own_motors"),
           py::arg("imu"), py::arg("noise"), py::arg("bias"), py::arg("actuator_delay"),
           py::arg("sensor_delay"), py::arg("scan_points"), py::arg("gait_offsets"));
}

}  // namespace

void bind_terms(py::module_& module) {
  py::class_<BuiltinTerm>(module, "BuiltinTerm")
      .def_readonly("name", &BuiltinTerm::name)
      .def_readonly("unit", &BuiltinTerm::unit)
      .def_readonly("meaning", &BuiltinTerm::meaning)
      .def_readonly("is_reward", &BuiltinTerm::is_reward)
      .def_readonly("privileged", &BuiltinTerm::privileged)
      .def_readonly("weight", &BuiltinTerm::weight)
      .def_readonly("load_power", &BuiltinTerm::load_power)
      .def_readonly("settings", &BuiltinTerm::settings);
  module.def("builtin_terms", builtin_terms);
  py::class_<TaskTerms>(module, "TaskTerms")
      .def(py::init([](const py::weakref& caller, const std::set<std::string>& stages,
                       const std::map<std::string, std::size_t>& results,
                       const std::set<std::string>& actor_reads,
                       const std::set<std::string>& writes) {
        TaskTerms terms{
            .batch = {.results = results, .actor_reads = actor_reads, .writes = writes}};
        call_python(terms, caller, stages);
        return terms;
      }))
      .def("add", [](TaskTerms& self, const std::string& kind, const std::string& name,
                     const Program& program, const std::string& origin) {
        const std::map<std::string, std::vector<Term>*> lists{
            {"observations", &self.observations},
            {"critic_observations", &self.critic_observations},
            {"rewards", &self.rewards},
            {"terminations", &self.terminations},
            {"metrics", &self.metrics}};
        Term& term = kind == "reset"    ? self.reset
                     : kind == "update" ? self.update
                                        : lists.at(kind)->emplace_back();
        term = traced_term(name, program, origin);
      });
  bind_batch(module);
  bind_definition(module);
}

}  // namespace abreast::bindings
