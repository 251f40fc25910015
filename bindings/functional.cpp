// The native side of abreast.functional: states come in as arrays, and leave as read-only views.
#include "abreast/functional.h"

#include <pybind11/stl.h>

#include "stepping.h"

namespace abreast::bindings {
namespace {

using Shape = std::vector<std::size_t>;

// Views of arrays that share their leading axes.
class Viewer {
 public:
  explicit Viewer(const Shape& leading) : leading_(leading) {}

  py::object view(const py::dtype& dtype, const void* data, const Shape& row,
                  const py::capsule& base) const {
    Shape shape = leading_;
    shape.insert(shape.end(), row.begin(), row.end());
    const py::array array(dtype, shape, data, base);
    // NOLINTNEXTLINE(bugprone-signed-bitwise): NumPy's flags are an int. setflags() is far slower.
    py::detail::array_proxy(array.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
    return shape.empty() ? py::object(array[py::tuple()]) : py::object(array);
  }

  template <class T>
  py::object operator()(const std::shared_ptr<const T>& values, const Shape& row = {}) const {
    return view(py::dtype::of<T>(), values.get(), row, keeper(values));
  }

 private:
  const Shape& leading_;
};

class PythonFunctional {
 public:
  explicit PythonFunctional(Environment environment) : native_(std::move(environment)) {
    for (const InfoField& field : native_.environment().info_fields())
      keys_.emplace_back(field.name);
  }

  py::object reset(const Contiguous<std::uint64_t>& rng, const Shape& shape) {
    check(shape, 1);
    States states;
    Status status{};
    {
      const py::gil_scoped_release released;
      status = native_.reset(span_of(rng), states, python_interrupted);
    }
    raise_unless_ok(status);
    return views(states, shape);
  }

  // None if the actions are not finite; the caller says which is not.
  py::object roll_out(const Contiguous<std::uint64_t>& rng, const Contiguous<double>& qpos,
                      const Contiguous<double>& qvel, const Contiguous<std::int64_t>& steps,
                      const Contiguous<bool>& done, const Contiguous<std::uint8_t>& rest,
                      const py::array& actions, std::size_t count, const Shape& shape) {
    check(shape, count);
    const StateView start{span_of(rng),   span_of(qpos), span_of(qvel),
                          span_of(steps), span_of(done), std::as_bytes(span_of(rest))};
    States states;
    const auto run = [&](const auto& values) {
      const py::gil_scoped_release released;
      return native_.roll_out(start, span_of(values), count, states, python_interrupted);
    };
    const bool narrow = actions.dtype().is(py::dtype::of<float>());
    const Status status =
        narrow ? run(Contiguous<float>(actions)) : run(Contiguous<double>(actions));
    if (status == Status::kBadAction) return py::none();
    raise_unless_ok(status);
    return views(states, shape);
  }

 private:
  void check(const Shape& shape, std::size_t steps) const {
    if (element_count(shape) != steps * native_.environment().simulator().num_envs())
      throw py::value_error("the shape does not have a place for each step of each environment");
  }

  py::tuple views(const States& states, const Shape& shape) const {
    const Environment& environment = native_.environment();
    const Simulator simulator = environment.simulator();
    const Viewer view(shape);
    const auto bytes = [&](const py::dtype& dtype, const std::shared_ptr<const std::byte>& memory,
                           std::size_t size) {
      return memory ? view.view(dtype, memory.get(), {size}, keeper(memory)) : py::none();
    };
    const py::dtype real = environment.options().float32_observations ? py::dtype::of<float>()
                                                                      : py::dtype::of<double>();
    const py::dict metrics;
    const py::capsule base = keeper(states.info);
    const double* values = states.info.get();
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      const Shape& row = environment.info_fields()[i].shape;
      metrics[keys_[i]] = view.view(py::dtype::of<double>(), values, row, base);
      values += element_count(shape) * element_count(row);
    }
    const std::size_t nq = simulator.model().nq();
    const std::size_t nv = simulator.model().nv();
    return py::make_tuple(
        view(states.rng, {2}), view(states.qpos, {nq}), view(states.qvel, {nv}), view(states.steps),
        view(states.done), bytes(py::dtype::of<std::uint8_t>(), states.rest, native_.rest_size()),
        bytes(real, states.observation, environment.observation_size()),
        bytes(real, states.critic_observation, environment.critic_size()), view(states.reward),
        view(states.truncated), view(states.diverged), metrics);
  }

  FunctionalEnvironment native_;
  std::vector<py::str> keys_;
};

}  // namespace

void bind_functional(py::module_& module) {
  // It takes the environment over, so the caller must drop the one that it passes.
  py::class_<PythonFunctional>(module, "FunctionalEnvironment")
      .def(py::init([](const py::object& environment) {
        return PythonFunctional(std::move(environment_of(environment)));
      }))
      .def("reset", &PythonFunctional::reset)
      .def("roll_out", &PythonFunctional::roll_out);
}

}  // namespace abreast::bindings
