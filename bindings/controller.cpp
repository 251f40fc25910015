// Binds controller.h.
#include "abreast/controller.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cstring>

#include "control.h"

namespace py = pybind11;

namespace abreast::bindings {
namespace {

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

// In the order of the arguments that Python passes.
constexpr std::span<const double> Readings::* kReadings[] = {
    &Readings::joint_positions, &Readings::joint_velocities, &Readings::joint_efforts,
    &Readings::orientation,     &Readings::angular_velocity, &Readings::acceleration,
    &Readings::foot_forces,     &Readings::command};

// Returns the status as a number. The arguments are the readings, and then the inputs. One that is
// None or not a vector counts as missing.
template <TickStatus (Controller::*call)(const Readings&) noexcept>
int with_readings(Controller& controller, const py::args& given) {
  thread_local std::vector<std::span<const double>> values;
  values.assign(std::max(given.size(), std::size(kReadings)), {});
  py::list kept;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const py::object value = given[i];
    if (value.is_none()) continue;
    const bool fits = Doubles::check_(value);
    const auto array = fits ? py::reinterpret_borrow<Doubles>(value) : Doubles::ensure(value);
    if (!array || array.ndim() != 1) continue;
    values[i] = {array.data(), static_cast<std::size_t>(array.size())};
    if (!fits) kept.append(array);
  }
  Readings readings;
  for (std::size_t i = 0; i < std::size(kReadings); ++i) readings.*kReadings[i] = values[i];
  readings.inputs = std::span(values).subspan(std::size(kReadings));
  return static_cast<int>((controller.*call)(readings));
}

Doubles copy_of(std::span<const double> values) { return Doubles(values.size(), values.data()); }

// A row for each motor, with a column for each member.
Doubles commands_of(const Controller& controller) {
  const std::span<const MotorCommand> commands = controller.commands();
  Doubles table({commands.size(), sizeof(MotorCommand) / sizeof(double)});
  std::memcpy(table.mutable_data(), commands.data(), commands.size_bytes());
  return table;
}

}  // namespace

void bind_controller(py::module_& module) {
  using Names = const std::vector<std::string>&;
  module.def("observation_program", detail::observation_program);
  py::class_<Controller>(module, "Controller")
      .def(py::init<const Policy&, Names, Names, Names>())
      .def("size_of", &Controller::size_of)
      .def("period", &Controller::period)
      .def("needs",
           [](const Controller& self) {
             py::list needed;
             for (const auto reading : kReadings) needed.append(self.needs(reading));
             return needed;
           })
      .def("tick", with_readings<&Controller::tick>)
      .def("update_efforts", with_readings<&Controller::update_efforts>)
      .def("reset", &Controller::reset)
      .def("commands", commands_of)
      .def("faulty_reading", &Controller::faulty_reading)
      .def("observation", [](const Controller& self) { return copy_of(self.observation()); })
      .def("action", [](const Controller& self) { return copy_of(self.action()); });
}

}  // namespace abreast::bindings
