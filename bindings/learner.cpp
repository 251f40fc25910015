// Binds learner.h.
#include "abreast/learner.h"

#include <pybind11/stl.h>

#include "stepping.h"

namespace abreast::bindings {
namespace {

using detail::Learner;
using detail::LearnerSettings;
using detail::LearnerState;
using detail::Schedule;

template <class T>
py::array_t<T> array_of(const std::vector<T>& values) {
  return py::array_t<T>(values.size(), values.data());
}

// A mirror crosses as (source, sign).
LearnerSettings settings_from(const py::dict& values) {
  LearnerSettings settings;
  const auto read = [&]<class T>(const char* name, T& field) { field = values[name].cast<T>(); };
#define READ(name) read(#name, settings.name)
  READ(horizon);
  READ(epochs);
  READ(minibatches);
  READ(actor);
  READ(critic);
  READ(recurrent);
  READ(activation);
  READ(discount);
  READ(gae_lambda);
  READ(clip);
  READ(target_kl);
  READ(learning_rate);
  READ(max_learning_rate);
  READ(entropy);
  READ(least_std_share);
  READ(bfloat16);
  READ(seed);
  READ(num_threads);
#undef READ
  detail::Mirror* mirror[] = {&settings.observation_mirror, &settings.critic_mirror,
                              &settings.action_mirror};
  using Pair = std::pair<std::vector<int>, std::vector<float>>;
  const auto given = values["mirrors"].cast<std::optional<std::array<Pair, 3>>>();
  for (std::size_t i = 0; given && i < 3; ++i) *mirror[i] = {(*given)[i].first, (*given)[i].second};
  return settings;
}

template <auto Method>
void run(Learner& learner, py::handle environment, double pace, bool imitates) {
  Environment& batch = environment_of(environment);
  Status status{};
  {
    const py::gil_scoped_release released;
    status = (learner.*Method)(batch, Schedule{pace, imitates}, python_interrupted);
  }
  if (status == Status::kBadAction)
    throw std::invalid_argument("the policy gave an action that is not finite");
  raise_unless_ok(status);
}

py::tuple state_of(const Learner& learner) {
  const LearnerState state = learner.state();
  std::vector<std::string> moments;
  moments.reserve(state.moments.size());
  for (const RunningMoments& each : state.moments) moments.push_back(each.to_json());
  return py::make_tuple(array_of(state.actor), array_of(state.critic), moments, state.updates,
                        state.iterations, state.actor_rate);
}

void set_state(Learner& learner, const Contiguous<float>& actor, const Contiguous<float>& critic,
               const std::vector<std::string>& moments, long long updates, long long iterations,
               double actor_rate) {
  LearnerState state{{actor.data(), actor.data() + actor.size()},
                     {critic.data(), critic.data() + critic.size()},
                     {},
                     updates,
                     iterations,
                     actor_rate};
  for (const std::string& text : moments) state.moments.push_back(RunningMoments::from_json(text));
  learner.set_state(state);
}

}  // namespace

void bind_learner(py::module_& module) {
  py::class_<Learner>(module, "Learner")
      .def(py::init([](py::handle environment, const Policy& stages, const py::dict& settings) {
        return Learner(environment_of(environment), stages, settings_from(settings));
      }))
      .def("set_teacher", &Learner::set_teacher)
      .def("iterate", run<&Learner::iterate>)
      .def("collect", run<&Learner::collect>)
      .def("totals", [](const Learner& self) { return array_of(self.totals()); })
      .def("begin_update",
           [](Learner& self, const Contiguous<double>& totals, double pace, bool imitates) {
             self.begin_update(span_of(totals), {pace, imitates});
           })
      .def("steps_per_update", &Learner::steps_per_update)
      .def("gradient", [](Learner& self, int step) { return array_of(self.gradient(step)); })
      .def("descend",
           [](Learner& self, int step, const Contiguous<float>& gradient) {
             self.descend(step, span_of(gradient));
           })
      .def("end_update", &Learner::end_update)
      .def("figures", &Learner::figures)
      .def("policy", &Learner::policy)
      .def("state", state_of)
      .def("set_state", set_state);
}

}  // namespace abreast::bindings
