#include "tasks/locomotion/callbacks.h"

#include "control/geometry.h"

namespace abreast::tasks {
namespace {

using Numbers = std::span<const double>;

// A variable, and what puts its values into a LocomotionState.
struct Member {
  const char* variable;
  void (*put)(LocomotionState&, Numbers);
};

template <Numbers Readings::* Reading>
void put_reading(LocomotionState& state, Numbers values) {
  state.readings.*Reading = values;
}

constexpr Member kMembers[] = {
    {"sim.qpos", [](LocomotionState& s, Numbers v) { s.qpos = v; }},
    {"sim.qvel", [](LocomotionState& s, Numbers v) { s.qvel = v; }},
    {"truth.orientation", put_reading<&Readings::orientation>},
    {"truth.angular_velocity", put_reading<&Readings::angular_velocity>},
    {"truth.acceleration", put_reading<&Readings::acceleration>},
    {"truth.joint_positions", put_reading<&Readings::joint_positions>},
    {"truth.joint_velocities", put_reading<&Readings::joint_velocities>},
    {"truth.joint_efforts", put_reading<&Readings::joint_efforts>},
    {"truth.foot_forces", put_reading<&Readings::foot_forces>},
    {"state.command", put_reading<&Readings::command>},
    {"action", put_reading<&Readings::last_action>},
    {"truth.base_velocity", put_reading<&Readings::base_velocity>},
    {"truth.base_height", put_reading<&Readings::base_height>},
    {"truth.height_scan", put_reading<&Readings::height_scan>},
    {"truth.foot_heights", put_reading<&Readings::foot_heights>},
    {"truth.air_times", put_reading<&Readings::air_times>},
    {"truth.base_gravity",
     [](LocomotionState& s, Numbers v) { s.base_gravity = control::vector_at(v.data()); }},
    {"truth.base_angular_velocity",
     [](LocomotionState& s, Numbers v) { s.base_angular_velocity = control::vector_at(v.data()); }},
    {"previous_action", [](LocomotionState& s, Numbers v) { s.previous_action = v; }},
    {"measured.foot_velocities", [](LocomotionState& s, Numbers v) { s.foot_velocities = v; }},
    {"measured.body_contacts",
     [](LocomotionState& s, Numbers v) { s.unwanted_contacts = static_cast<int>(v[0]); }},
    {"time", [](LocomotionState& s, Numbers v) { s.time = v[0]; }},
};

// Calls function(state, results) for each robot, and returns the results.
template <class Function>
Values call_with_state(RoutineBuilder& routine, const std::string& name, std::size_t result_size,
                       const Function& function) {
  Values arguments;
  std::vector<std::size_t> sizes;
  for (const Member& member : kMembers) {
    const Values values = routine.view()[member.variable];
    append(arguments, values);
    sizes.push_back(values.size());
  }
  return routine.call(name, arguments, result_size,
                      [sizes, function](const double* next, double* results) {
                        LocomotionState state{};
                        for (std::size_t i = 0; i < sizes.size(); next += sizes[i++])
                          kMembers[i].put(state, {next, sizes[i]});
                        function(state, results);
                      });
}

}  // namespace

Values call_scoring_terms(RoutineBuilder& routine, const Embodiment& robot,
                          const LocomotionTerms& terms) {
  if (terms.rewards.empty() && terms.terminations.empty()) return {0};
  const double grace = robot.settings.terminations.grace + robot.settings.control.period / 1000;
  return call_with_state(
      routine, "call.score", 1 + terms.rewards.size(),
      [&terms, grace](const LocomotionState& state, double* results) {
        const auto holds = [&](const auto& ends) { return ends(state); };
        *results++ = state.time > grace && std::ranges::any_of(terms.terminations, holds) ? 1 : 0;
        for (const LocomotionTerms::Reward& term : terms.rewards)
          *results++ = term.weight * term.value(state);
      });
}

void add_observation_callbacks(TaskStages& stages, const LocomotionTerms& terms) {
  std::vector<std::pair<std::string, const LocomotionTerms::Observation*>> all;
  std::size_t size = 0;
  for (const bool actor : {true, false}) {
    for (const LocomotionTerms::Observation& term :
         actor ? terms.observations : terms.critic_observations) {
      const std::string variable = (actor ? "actor.history." : "critic.history.") + term.name;
      all.emplace_back(variable, &term);
      size += term.size;
      (actor ? stages.observations : stages.critic_observations)
          .push_back({term.name, [variable](View& view) { return view[variable]; }});
    }
  }
  if (all.empty()) return;
  stages.after_terms = [all, size](RoutineBuilder& routine) {
    const Values values = call_with_state(routine, "call.observe", size,
                                          [all](const LocomotionState& state, double* next) {
                                            for (const auto& [variable, term] : all) {
                                              term->write(state, {next, term->size});
                                              next += term->size;
                                            }
                                          });
    std::size_t start = 0;
    for (const auto& [variable, term] : all) {
      routine.view().variables().declare(variable, Variable::kCache, {term->size});
      routine.view().set(variable, slice(values, start, term->size));
      start += term->size;
    }
  };
}

}  // namespace abreast::tasks
