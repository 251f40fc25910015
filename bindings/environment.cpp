// The native side of the Gymnasium environments: transitions become views and info dictionaries.
#include "abreast/environment.h"

#include <pybind11/stl.h>

#include "abreast/task.h"
#include "rollout.h"
#include "stepping.h"

namespace abreast::bindings {
namespace {

// With `batched`, results are arrays over the environments; otherwise they are the only one's.
class PythonEnvironment {
 public:
  PythonEnvironment(Environment environment, bool batched)
      : environment(std::move(environment)),
        batched_(batched),
        num_envs_(this->environment.simulator().num_envs()) {
    for (const InfoField& field : this->environment.info_fields()) {
      keys_.emplace_back(field.name);
      mask_keys_.emplace_back("_" + field.name);
    }
  }

  py::tuple reset(std::optional<std::uint64_t> seed,
                  const std::vector<std::optional<std::uint64_t>>& seeds,
                  const std::optional<Contiguous<bool>>& mask) {
    Transition result;
    Status status{};
    {
      const py::gil_scoped_release released;
      status = environment.reset(result, {seed, seeds, span_of(mask), python_interrupted});
    }
    raise_unless_ok(status);
    const py::object reported = batched_ ? view(result.reported) : py::object();
    const py::dict info = infos(result.info, reported, {}, true);
    add_critic(info, result.critic_observation, reported);
    return py::make_tuple(observation(result.observation), info);
  }

  // None if the actions are not finite; the caller says which is not.
  py::object step(const py::array& actions) {
    Transition result;
    const bool narrow = actions.dtype().is(py::dtype::of<float>());
    const Status status =
        narrow ? step_with<float>(actions, result) : step_with<double>(actions, result);
    if (status == Status::kBadAction) return py::none();
    raise_unless_ok(status);
    Simulator simulator = environment.simulator();
    warn_of_divergence(simulator);
    return batched_ ? batch_results(result) : single_results(result);
  }

  py::object observation(const std::shared_ptr<const std::byte>& memory) const {
    return rows(memory, environment.observation_size());
  }

  py::object rows(const std::shared_ptr<const std::byte>& memory, std::size_t size) const {
    if (!memory) return py::none();
    const py::dtype dtype = environment.options().float32_observations ? py::dtype::of<float>()
                                                                       : py::dtype::of<double>();
    return py::array(dtype, shape_of({size}), memory.get(), keeper(memory));
  }

  Environment environment;

 private:
  template <class T>
  Status step_with(const py::array& actions, Transition& result) {
    const Contiguous<T> values(actions);
    const py::gil_scoped_release released;
    return environment.step(span_of(values), result, python_interrupted);
  }

  std::vector<std::size_t> shape_of(std::vector<std::size_t> row) const {
    if (batched_) row.insert(row.begin(), num_envs_);
    return row;
  }

  template <class T>
  py::object view(const std::shared_ptr<const T>& values) const {
    return py::array_t<T>(num_envs_, values.get(), keeper(values));
  }

  py::dict infos(const std::shared_ptr<const double>& memory, const py::object& reported,
                 const py::object& stepped, bool at_reset) const {
    py::dict info;
    const py::capsule base = keeper(memory);
    const double* values = memory.get();
    const std::vector<InfoField>& fields = environment.info_fields();
    for (std::size_t i = 0; i < fields.size() && (fields[i].at_reset || !at_reset); ++i) {
      if (batched_ || !fields[i].shape.empty()) {
        info[keys_[i]] = py::array_t<double>(shape_of(fields[i].shape), values, base);
      } else {
        info[keys_[i]] = *values;
      }
      if (batched_) info[mask_keys_[i]] = fields[i].at_reset ? reported : stepped;
      values += num_envs_ * element_count(fields[i].shape);
    }
    return info;
  }

  void add_critic(const py::dict& info, const std::shared_ptr<const std::byte>& memory,
                  const py::object& mask) const {
    if (!memory) return;
    info["critic_obs"] = rows(memory, environment.critic_size());
    if (batched_) info["_critic_obs"] = mask;
  }

  py::object single_results(const Transition& result) const {
    const py::dict info = infos(result.info, {}, {}, false);
    info[diverged_key_] = *result.diverged;
    add_critic(info, result.critic_observation, {});
    return py::make_tuple(observation(result.observation), *result.reward, *result.terminated,
                          *result.truncated, info);
  }

  py::object batch_results(const Transition& result) const {
    const py::object reported = view(result.reported);
    const py::object diverged = view(result.diverged);
    const py::dict info = infos(result.info, reported, view(result.stepped), false);
    info[diverged_key_] = diverged;
    info["_diverged"] = reported;
    add_critic(info, result.critic_observation, reported);
    const std::span<const bool> ended(result.ended.get(), num_envs_);
    if (result.final_info && std::ranges::find(ended, true) != ended.end()) {
      const py::object mask = view(result.ended);
      const py::dict final_info = infos(result.final_info, mask, mask, false);
      final_info[diverged_key_] = diverged;
      final_info["_diverged"] = mask;
      add_critic(final_info, result.final_critic_observation, mask);
      info["final_info"] = final_info;
      info["final_obs"] = observation(result.final_observation);
      info["_final_info"] = mask;
      info["_final_obs"] = mask;
    }
    return py::make_tuple(observation(result.observation), view(result.reward),
                          view(result.terminated), view(result.truncated), info);
  }

  bool batched_;
  std::size_t num_envs_;
  std::vector<py::str> keys_, mask_keys_;
  py::str diverged_key_{"diverged"};
};

// A term that fails leaves its own error pending, which says more than the one that C++ throws.
template <class Call>
void with_terms_error(Call call) try {
  call();
} catch (const std::invalid_argument&) {
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  throw;
}

template <class Settings, class Make>
void add_constructor(py::class_<PythonEnvironment>& binding, Make make) {
  binding.def(py::init([make](const std::string& task, const Model& model, const Settings& settings,
                              const SimulatorOptions& simulator, bool float32_observations,
                              int autoreset, int action_repeat, bool fixed_horizon,
                              long long max_episode_steps, bool batched, const TaskTerms* terms) {
                const EnvironmentOptions options{
                    simulator,     float32_observations, static_cast<Autoreset>(autoreset),
                    action_repeat, fixed_horizon,        max_episode_steps};
                return PythonEnvironment(
                    make(task, model, settings, options, terms == nullptr ? TaskTerms() : *terms),
                    batched);
              }),
              py::arg("task"), py::arg("model"), py::arg("settings"), py::arg("simulator"),
              py::arg("float32_observations"), py::arg("autoreset"), py::arg("action_repeat"),
              py::arg("fixed_horizon"), py::arg("max_episode_steps"), py::arg("batched"),
              py::arg("terms") = nullptr);
}

}  // namespace

Environment& environment_of(py::handle object) {
  return object.cast<PythonEnvironment&>().environment;
}

void bind_environment(py::module_& module) {
  py::class_<TaskEntry>(module, "TaskEntry")
      .def_readonly("name", &TaskEntry::name)
      .def_readonly("file", &TaskEntry::file)
      .def_readonly("max_episode_steps", &TaskEntry::max_episode_steps)
      .def_readonly("reward_threshold", &TaskEntry::reward_threshold);
  module.def("task_entries", &task_entries);
  module.def("stand_on_ground", &stand_on_ground, py::call_guard<py::gil_scoped_release>());
  py::class_<ObservationTerm>(module, "ObservationTerm")
      .def_readonly("name", &ObservationTerm::name)
      .def_readonly("size", &ObservationTerm::size)
      .def_readonly("unit", &ObservationTerm::unit)
      .def_readonly("privileged", &ObservationTerm::privileged);

  using Self = PythonEnvironment;
  py::class_<Self> binding(module, "Environment");
  add_constructor<TaskSettings>(
      binding,
      [](const std::string& task, const Model& model, const auto& settings, const auto& options,
         const TaskTerms& /*terms*/) { return Environment(task, model, settings, options); });
  // The locomotion task's settings come as JSON.
  add_constructor<std::string>(binding, [](const std::string& /*task*/, const Model& model,
                                           const std::string& settings, const auto& options,
                                           const TaskTerms& terms) {
    LocomotionTerms own;
    own.recorded = terms;
    return make_locomotion(model, LocomotionSettings::from_json(settings), options, std::move(own));
  });
  add_constructor<TaskDefinition>(
      binding, [](const std::string& /*task*/, const Model& model, TaskDefinition definition,
                  const auto& options, const TaskTerms& terms) {
        definition.terms = terms;
        return make_task(model, definition, options);
      });
  binding.def("reset", &Self::reset)
      .def("step", &Self::step)
      .def("run_policy",
           [](Self& self, const Policy& policy, long long steps, bool deterministic,
              const Contiguous<float>& memory) {
             return run_policy(self.environment, policy, steps, deterministic, memory);
           })
      .def("simulator", [](const Self& self) { return self.environment.simulator(); })
      .def("frame_skip", [](const Self& self) { return self.environment.frame_skip(); })
      .def("action_bounds", [](const Self& self) { return self.environment.action_bounds(); })
      .def("observation_terms",
           [](const Self& self) {
             py::dict sizes;
             for (const ObservationTerm& term : self.environment.observation_terms())
               sizes[py::str(term.name)] = term.size;
             return sizes;
           })
      .def("observation",
           [](const Self& self) { return self.observation(self.environment.observation()); })
      .def("actor_terms", [](const Self& self) { return self.environment.observation_terms(); })
      .def("critic_terms", [](const Self& self) { return self.environment.critic_terms(); })
      .def("set_terms",
           [](Self& self, const TaskTerms& terms) { self.environment.set_terms(terms); })
      .def("shape_in_view",
           [](const Self& self, const std::string& name) {
             return detail::shape_in_view(self.environment, name);
           })
      .def("settable_names",
           [](const Self& self) { return detail::settable_names(self.environment); })
      .def("describe_actor",
           [](const Self& self, PolicySettings& settings) {
             describe_actor(self.environment, settings);
           })
      .def("task_state",
           [](const Self& self, const std::string& name) {
             const Field field = self.environment.task_state(name);
             return py::array_t<double>(field.shape, field.values().data(), keeper(field.data));
           })
      .def("set_task_state",
           [](Self& self, const std::string& name, const Contiguous<double>& values) {
             self.environment.set_task_state(name, span_of(values));
           })
      .def(
          "set_state",
          [](Self& self, const Contiguous<double>& qpos, const Contiguous<double>& qvel,
             const std::optional<Contiguous<bool>>& mask) {
            with_terms_error(
                [&] { self.environment.set_state(span_of(qpos), span_of(qvel), span_of(mask)); });
          },
          py::arg("qpos"), py::arg("qvel"), py::arg("mask") = py::none())
      .def("set_start_state",
           [](Self& self, const Contiguous<double>& qpos, const Contiguous<double>& qvel) {
             self.environment.set_start_state(span_of(qpos), span_of(qvel));
           })
      .def("scored_xpos", [](const Self& self) { return self.environment.scored_xpos(); })
      .def("snapshot", [](const Self& self) { return py::bytes(self.environment.snapshot()); })
      .def("restore", [](Self& self, const py::bytes& snapshot) {
        with_terms_error([&] { self.environment.restore(snapshot); });
      });
}

}  // namespace abreast::bindings
