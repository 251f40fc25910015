// The native side of abreast.Simulator.
#include <pybind11/stl.h>

#include "stepping.h"

namespace abreast::bindings {
namespace {

py::array to_array(const Field& field) {
  const py::dtype dtype =
      field.type == Field::Type::kFloat64 ? py::dtype::of<double>() : py::dtype::of<std::int32_t>();
  py::array array(dtype, field.shape, field.data.get(), keeper(field.data));
  if (!field.writable) array.attr("setflags")(false);
  return array;
}

template <class Call>
auto without_gil(Call call) {
  const py::gil_scoped_release released;
  return call();
}

}  // namespace

py::capsule keeper(std::shared_ptr<const void> memory) {
  using Pointer = std::shared_ptr<const void>;
  return {new Pointer(std::move(memory)), [](void* held) { delete static_cast<Pointer*>(held); }};
}

bool python_interrupted() {
  if (Py_IsInitialized() == 0) return false;  // A daemon thread can outlive the interpreter.
  const py::gil_scoped_acquire held;
  return PyErr_CheckSignals() != 0;
}

void raise_unless_ok(Status status) {
  if (status == Status::kOk) return;
  if (status == Status::kInterrupted || status == Status::kBadTerm) throw py::error_already_set();
  if (status == Status::kOutOfMemory) throw std::bad_alloc();
  if (status == Status::kBadAction) throw py::value_error(describe(status));
  if (status == Status::kBusy) throw std::runtime_error(describe(status));
  py::set_error(py::module_::import("abreast._base.errors").attr("ResetNeededError"),
                describe(status));
  throw py::error_already_set();
}

void warn_of_divergence(Simulator& simulator) {
  const std::string cause = simulator.take_divergence();
  // Level 1 is the package's own step().
  if (!cause.empty() && PyErr_WarnEx(PyExc_RuntimeWarning, cause.c_str(), 2) != 0) {
    throw py::error_already_set();
  }
}

void bind_simulator(py::module_& module) {
  using Mask = std::optional<Contiguous<bool>>;
  py::class_<SimulatorOptions>(module, "SimulatorOptions")
      .def(py::init([](long long num_envs, bool float64, std::optional<long long> num_threads) {
        return SimulatorOptions{num_envs, float64 ? Precision::kFloat64 : Precision::kFloat32,
                                num_threads};
      }));

  py::class_<Simulator>(module, "Simulator")
      .def(py::init<const Model&, const SimulatorOptions&>())
      .def_property_readonly("model", &Simulator::model, py::return_value_policy::copy)
      .def_property_readonly("num_envs", &Simulator::num_envs)
      .def_property_readonly(
          "float64",
          [](const Simulator& self) { return self.options().precision == Precision::kFloat64; })
      .def_property_readonly("num_threads",
                             [](const Simulator& self) { return self.options().num_threads; })
      .def("field",
           [](Simulator& self, const std::string& name) {
             return to_array(without_gil([&] { return self.field(name); }));
           })
      .def("contacts",
           [](Simulator& self) {
             const ContactList list = without_gil([&] { return self.contacts(); });
             return py::make_tuple(to_array(list.ncon), to_array(list.geom), to_array(list.dist),
                                   to_array(list.pos), to_array(list.frame), to_array(list.force));
           })
      .def("jacobian",
           [](Simulator& self, const Contiguous<double>& points, int body) {
             const Jacobian found =
                 without_gil([&] { return self.jacobian(span_of(points), body); });
             return py::make_tuple(to_array(found.linear), to_array(found.angular));
           })
      .def("cast_rays",
           [](Simulator& self, const Contiguous<double>& starts,
              const Contiguous<double>& directions, unsigned groups, bool static_geoms,
              int excluded_body) {
             const RayHits hits = without_gil([&] {
               return self.cast_rays(span_of(starts), span_of(directions),
                                     {groups, static_geoms, excluded_body});
             });
             return py::make_tuple(to_array(hits.distance), to_array(hits.geom));
           })
      .def_static("parameter_names", &Simulator::parameter_names)
      .def("parameter", [](const Simulator& self,
                           const std::string& name) { return to_array(self.parameter(name)); })
      .def("parameter_shape", &Simulator::parameter_shape)
      .def("set_parameter",
           [](Simulator& self, const std::string& name, const Contiguous<double>& values,
              const Mask& mask) {
             without_gil([&] { self.set_parameter(name, span_of(values), span_of(mask)); });
           })
      .def("step",
           [](Simulator& self, long long steps) {
             raise_unless_ok(without_gil([&] { return self.step(steps, python_interrupted); }));
             warn_of_divergence(self);
           })
      .def("forward", &Simulator::forward)
      .def("reset", [](Simulator& self, const Mask& mask,
                       std::optional<int> keyframe) { self.reset(span_of(mask), keyframe); })
      .def("find_keyframe", &Simulator::find_keyframe)
      .def("snapshot", [](const Simulator& self) { return py::bytes(self.snapshot()); })
      .def("restore", [](Simulator& self, const py::bytes& snapshot) { self.restore(snapshot); });
}

}  // namespace abreast::bindings
