#include "control/actor_program.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "control/observation_terms.h"
#include "control/sensor_input.h"
#include "program/nodes.h"

namespace abreast::control {
namespace {

std::string term_port(const std::string& term) { return std::string(kTermPort) + term; }
std::string supplied_port(const std::string& term) { return std::string(kSuppliedPort) + term; }

// Whether a Controller gives this port to `observe`.
bool is_given(const std::string& port) {
  return port.starts_with("readings.") || port == "first" || port == "deciding" ||
         port == "action" || port == "previous_action";
}

void put(View& view, const std::string& name, Values values) {
  view.variables().declare(name, Variable::kExternal, {values.size()});
  view.set(name, std::move(values));
}

Values supplied(View& view, const std::string& term, std::size_t size) {
  view.variables().declare(supplied_port(term), Variable::kExternal, {size});
  return view[supplied_port(term)];
}

// The outputs that depend on anything but the given ports, also by way of earlier ticks.
std::set<std::string> unknown_outputs(const Program& program, std::set<std::string> unknown) {
  for (std::size_t before = unknown.size() + 1;
       std::exchange(before, unknown.size()) != unknown.size();) {
    const std::vector<bool> depends = program::dependents(program, [&](const std::string& port) {
      return unknown.contains(port) || !(is_given(port) || program.output(port) != nullptr);
    });
    for (const Program::Output& output : program.outputs) {
      if (std::ranges::any_of(output.nodes, [&](int node) -> bool { return depends[node]; }))
        unknown.insert(output.name);
    }
  }
  return unknown;
}

// A tick, as the task takes it in simulation. Returns the terms' names in order.
std::vector<std::string> record_tick(View& view, const ControlSettings& settings,
                                     const OwnActor& own) {
  const Value first = view["first"][0];
  view.set("ticks", {math::select(first, 0, view["ticks"][0] + 1)});
  for (const auto& [name, variable] : view.variables().stored) {
    if (name.starts_with("state.")) view.set(name, view[name]);
  }
  advance_clock_and_filter({view, settings, Group::kActor});
  if (own.advance_state) own.advance_state(view);
  if (view.variables().stored.contains("state.command")) {
    view.variables().declare("readings.command", Variable::kExternal,
                             {view["state.command"].size()});
    view.set("state.command", view["readings.command"]);
  }

  std::vector<std::string> names;
  for (const TermSettings& term : settings.terms) {
    const ObservationKind& kind = observation_kind(term);
    const Values values = kind.privileged ? supplied(view, term.name, kind.size(settings))
                                          : view[in_group(Group::kActor, term.name)];
    put(view, term_port(names.emplace_back(term.name)), values);
    // The task's own terms may read the observation.
    if (!own.terms.empty()) with_history(view, "actor.history." + term.name, term, values);
  }
  // The task computes these once for each action, however many ticks that is held.
  for (const Term& term : own.terms) {
    Values values;
    view.when(view["deciding"][0], [&] { values = term.function(view); });
    put(view, term_port(names.emplace_back(term.name)), values);
  }
  return names;
}

Program make_observe(Variables& variables, const ControlSettings& settings, const OwnActor& own) {
  variables.declare("deciding", Variable::kExternal, {1});
  View tick(variables);
  const std::vector<std::string> terms = record_tick(tick, settings, own);
  const Program whole = tick.finish();
  std::set<std::string> unknown = own.unknowable;
  unknown.erase("state.command");
  for (const auto& [name, variable] : variables.stored) {
    if (variable.kind == Variable::kExternal && !is_given(name) && !name.starts_with(kTermPort))
      unknown.insert(name);
  }
  unknown = unknown_outputs(whole, unknown);

  Graph graph;
  const NamedValues values =
      Graph::expand(whole, [&](const auto& port) { return graph.input(port.name, port.size); });
  NamedValues outputs;
  for (const std::string& term : terms) {
    const auto& [port, computed] =
        *std::ranges::find(values, term_port(term), &NamedValues::value_type::first);
    outputs.emplace_back(port, unknown.contains(port)
                                   ? graph.input(supplied_port(term), computed.size())
                                   : computed);
  }
  for (const auto& [name, state] : values) {
    if (name.starts_with(kTermPort) || unknown.contains(name)) continue;
    outputs.emplace_back(name, state);
    if (name != "actor.phase") variables.stored.at(name).kind = Variable::kCache;
  }
  Program observe = graph.finish(outputs);
  for (const Program::Input& port : observe.inputs)
    variables.declare(port.name, Variable::kExternal, {port.size});
  variables.drop_unread(std::array{&observe});
  return observe;
}

Program make_act(Variables& variables, const ControlSettings& settings, const Drive& drive) {
  for (const char* name : {"position", "feedforward"})
    variables.declare(name, Variable::kExternal, {settings.joints.size()});
  View view(variables);
  if (drive.hold) {
    view.when(view["first"][0],
              [&] { view.set("targets", drive.hold(view["readings.joint_positions"])); });
  }
  act(view, drive);
  if (drive.command) drive.command(view, view["targets"]);
  return view.finish();
}

Variables robot_variables(const ControlSettings& settings) {
  Variables variables;
  declare_actions(variables, settings.joints.size());
  variables.declare("first", Variable::kExternal, {1});
  variables.declare("ticks", Variable::kMemory, {1});
  variables.declare("state.command", Variable::kMemory, {3});
  for (const Sensor& sensor : kSensors)
    variables.declare(sensor.port(), Variable::kExternal, {sensor.size(settings)});
  define_observation_terms(variables, settings);
  return variables;
}

void require(bool holds, const std::string& port, const char* fault) {
  if (!holds) throw std::invalid_argument("the program's port '" + port + "' " + fault);
}

}  // namespace

ActorProgram make_actor_program(Variables variables, const ControlSettings& settings,
                                const Drive& drive, const OwnActor& own) {
  Program act = make_act(variables, settings, drive);
  return {make_observe(variables, settings, own), std::move(act)};
}

ActorProgram make_actor_program(const ControlSettings& settings) {
  return make_actor_program(robot_variables(settings), settings, joint_drive(settings), {});
}

Program make_observe_program(const ControlSettings& settings) {
  Variables variables = robot_variables(settings);
  return make_observe(variables, settings, {});
}

// The two programs share one array, in which a name has one place and one size.
void check_actor_program(const ActorProgram& program, const ControlSettings& settings) {
  const auto& [observe, act] = program;
  observe.check();
  act.check();
  const Program::Input* action = act.input("given_action");
  require(action != nullptr, "given_action", "is missing");
  for (const char* name : {"position", "feedforward"})
    require(act.output(name) != nullptr, name, "is missing");

  std::map<std::string, std::size_t> sizes{{"first", 1},
                                           {"deciding", 1},
                                           {"position", settings.joints.size()},
                                           {"feedforward", settings.joints.size()},
                                           {"given_action", action->size}};
  for (const Sensor& sensor : kSensors) {
    const Program::Input* port = observe.input(sensor.port());
    const bool any_size = sensor.reading == &Readings::command && port != nullptr;
    sizes[sensor.port()] = any_size ? port->size : sensor.size(settings);
  }
  const auto check_size = [&](const std::string& name, std::size_t size) {
    require(sizes.emplace(name, size).first->second == size, name, "has the wrong size");
  };
  for (const Program* part : {&observe, &act}) {
    for (const Program::Output& port : part->outputs) {
      require(!port.name.starts_with("history.") && port.name != "observation", port.name,
              "has a reserved name");
      check_size(port.name, port.nodes.size());
      if (port.name.starts_with(kTermPort))
        check_size(supplied_port(port.name.substr(kTermPort.size())), port.nodes.size());
    }
  }
  for (const Program* part : {&observe, &act}) {
    for (const Program::Input& port : part->inputs) {
      require(sizes.contains(port.name), port.name, "is not one that a robot has");
      check_size(port.name, port.size);
    }
  }
  for (const TermSettings& term : settings.terms) observation_kind(term);
}

std::vector<ActorTerm> actor_terms(const Program& observe, const ControlSettings& settings) {
  std::vector<ActorTerm> terms;
  const auto add = [&](const TermSettings& term) {
    const Program::Output* port = observe.output(term_port(term.name));
    require(port != nullptr, term_port(term.name), "is missing");
    terms.push_back({term, port->nodes.size(), observe.input(supplied_port(term.name)) != nullptr});
  };
  std::ranges::for_each(settings.terms, add);
  for (const Program::Output& port : observe.outputs) {
    if (!port.name.starts_with(kTermPort)) continue;
    const std::string name = port.name.substr(kTermPort.size());
    if (std::ranges::count(settings.terms, name, &TermSettings::name) == 0) add({name});
  }
  return terms;
}

Program complete_observation(const Program& observe, const ControlSettings& settings,
                             const std::vector<std::string>& supplied_terms) {
  Variables variables;
  variables.declare("first", Variable::kExternal, {1});
  View view(variables);
  const NamedValues outputs = Graph::expand(observe, [&](const Program::Input& port) {
    variables.declare(port.name, Variable::kExternal, {port.size});
    return view[port.name];
  });
  for (const auto& [name, values] : outputs) {
    variables.stored[name] = {name == "actor.phase" ? Variable::kMemory : Variable::kCache,
                              {values.size()}};
    view.set(name, values);
  }
  Values observation;
  for (const ActorTerm& term : actor_terms(observe, settings)) {
    const std::string& name = term.settings.name;
    const Values values = std::ranges::count(supplied_terms, name) > 0
                              ? supplied(view, name, term.width)
                              : view[term_port(name)];
    // Settings may list a term twice, so the place tells histories apart.
    append(observation, with_history(view, "history." + std::to_string(observation.size()),
                                     term.settings, values));
  }
  put(view, "observation", observation);
  Program program = view.finish();
  variables.drop_unread(std::array{&program});
  return program;
}

}  // namespace abreast::control
