#include "tasks/programs/declarations.h"

#include "control/observation_terms.h"
#include "tasks/embodiment/reward_terms.h"
#include "tasks/embodiment/sensors.h"

namespace abreast::tasks {
namespace {

void declare_simulator(Variables& variables, Engine& engine) {
  for (int index = 0; index < BatchState::kStatus; ++index) {
    const auto& [name, field] = engine.state().described(static_cast<BatchState::Index>(index));
    variables.declare("sim." + name, Variable::kExternal,
                      {field.shape.begin() + 1, field.shape.end()});
    variables.stored.at("sim." + name).is_live_field = field.writable;
  }
  for (const std::string& name : readout_names()) {
    if (const std::optional<Readout> readout = find_readout(name))
      variables.stored["sim." + name] = {Variable::kExternal,
                                         readout_shape(engine.plan(), *readout)};
  }
  for (const std::string& name : ParameterStore::names())
    variables.stored["params." + name] = {Variable::kExternal, engine.parameters().shape(name)};
}

void declare_probe(Variables& variables, const GaugeLists& gauges, const Plan& plan) {
  for (const auto& [name, list] : gauges) {
    const std::size_t size = list.empty() ? 0 : list.size() * list.front().size();
    for (const char* prefix : {"probe.", "sample.", "sum."})
      variables.declare(prefix + name, Variable::kExternal, {size});
    variables.declare("measured." + name, Variable::kTransient, {size});
  }
  for (const auto& [name, size] : {std::pair("probe.early_steps", 1),
                                   {"probe.early_ctrl", plan.nu},
                                   {"probe.late_ctrl", plan.nu},
                                   {"probe.sample_step", 1},
                                   {"sample.qpos", plan.nq},
                                   {"sample.qvel", plan.nv}})
    variables.declare(name, Variable::kExternal, {static_cast<std::size_t>(size)});
}

}  // namespace

void declare_variables(Recipe& recipe, const TaskStages& stages, const TaskTerms& terms,
                       Engine& engine) {
  Variables& variables = recipe.variables;
  const Embodiment& robot = *recipe.robot;
  declare_simulator(variables, engine);
  recipe.gauges = make_gauges(robot, engine.plan());
  declare_probe(variables, recipe.gauges, engine.plan());
  for (const char* name :
       {"random.key", "random.counter", "repeat", "reward", "terminated", "truncated"})
    variables.declare(name, Variable::kExternal, {1});
  variables.declare("fault", Variable::kExternal, {2});  // a term's number, and its value
  for (const char* name : {"first", "failed"}) variables.declare(name, Variable::kTransient, {1});
  variables.declare("ticks", Variable::kMemory, {1});
  variables.define("time", [&robot](View& view) {
    return Values{view["ticks"][0] * robot.settings.control.period};
  });
  // Sixty-four bits that differ by robot and by tick, and take nothing from the robot's stream.
  variables.define("random.bits", [](View& view) {
    const Value counter = Graph::apply(Op::kMixBits, view["random.counter"][0]);
    return Values{
        Graph::apply(Op::kXorBits, Graph::apply(Op::kMixBits, view["random.key"][0]), counter)};
  });
  for (const auto& [name, size] : stages.state)
    variables.declare("state." + name, Variable::kMemory, {size});
  for (const auto& [name, size] : terms.batch.results)
    variables.declare(name, Variable::kTransient, {size});
  for (const auto& [name, size] : Sensors::frame_layout(robot))
    variables.declare(name, Variable::kCache, {size});
  define_truth(variables, robot);
  control::define_observation_terms(variables, robot.settings.control);
  define_reward_terms(variables, robot);

  TaskLayout& layout = recipe.layout;
  layout.name = stages.name;
  layout.frame_skip = robot.frame_skip;
  layout.action_bounds.assign(robot.drive.size, {-robot.drive.clip, robot.drive.clip});
  if (stages.is_locomotion) {
    layout.infos.push_back({"command", {3}, true, false});
    variables.declare("info.command", Variable::kExternal, {3});
  }
  if (stages.declare) stages.declare(variables);
}

void lay_out_memory(Recipe& recipe, const TaskStages& stages) {
  std::vector<std::string> order{"given_action"};  // Episodes writes it at the start
  order.insert(order.end(), stages.memory_order.begin(), stages.memory_order.end());
  for (const auto& [name, variable] : recipe.variables.stored) {
    if (variable.kind == Variable::kMemory || variable.kind == Variable::kCache)
      order.push_back(name);
  }
  std::size_t used = 0;
  for (const std::string& name : order) {
    if (recipe.memory_places.emplace(name, used).second) used += recipe.variables.at(name).size();
  }
  recipe.layout.memory_size = static_cast<int>(used);
  for (const TaskStages::State& state : stages.states) {
    const auto first = std::ranges::find(order, state.variable);
    std::size_t size = 0;
    for (const std::string& name : std::span(first, state.count))
      size += recipe.variables.at(name).size();
    recipe.layout.states.push_back(
        {state.name, recipe.memory_places.at(state.variable), size, state.writable});
  }
}

Values nominal_parameter(const Engine& engine, const std::string& variable) {
  ModelData model = engine.model().data();
  Values values;
  for (const double* place : parameter_kind(variable.substr(variable.find('.') + 1)).places(model))
    values.emplace_back(place == nullptr ? 0 : *place);
  return values;
}

}  // namespace abreast::tasks
