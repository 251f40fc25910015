// A task of the user's own, from its definition.
#include "program/evaluator.h"
#include "tasks/locomotion/scene.h"
#include "tasks/programs/own_terms.h"
#include "tasks/programs/program_runner.h"

namespace abreast {

using namespace tasks;

Environment make_task(const Model& model, const TaskDefinition& definition,
                      const EnvironmentOptions& options) {
  LocomotionSettings settings;
  settings.control = definition.control;
  settings.control.terms.clear();
  settings.control.scan_size = static_cast<int>(definition.scan_points.size());
  settings.control.period = definition.frame_skip * model.timestep();
  settings.physics.timestep = model.timestep();
  settings.robot.imu = definition.imu;
  settings.noise = definition.noise;
  settings.bias = definition.bias;
  settings.randomisation.actuator_delay = definition.actuator_delay;
  settings.randomisation.sensor_delay = definition.sensor_delay;
  settings.scan_points = definition.scan_points;
  settings.rewards.gait_offsets = definition.gait_offsets;
  require(definition.frame_skip >= 1, "frame_skip must be at least 1");
  // Slow control would make the default gait clock skip cycles.
  if (settings.control.gait_frequency == ControlSettings().gait_frequency)
    settings.control.gait_frequency =
        std::min(settings.control.gait_frequency, 0.5 / settings.control.period);

  control::Drive drive = definition.own_motors ? control::joint_drive(settings.control)
                                               : actuator_drive(model.data(), settings.control);
  const Model scene = definition.own_motors ? with_motors(model, settings) : model;
  TaskStages stages{"Task-v0", definition.state};
  for (const auto& [name, size] : definition.state) {
    stages.name += " " + name + ":" + std::to_string(size);
    stages.states.push_back({name, "state." + name, 1, true});
  }
  return make_environment(
      std::make_shared<const Embodiment>(scene, std::move(settings), std::move(drive)),
      std::move(stages), definition.terms, options);
}

void Environment::set_terms(const TaskTerms& terms) {
  const Engine::RequiredClaim claim(*episodes_->engine());
  ProgramRunner::of(*this).set_terms(terms);
}

void describe_actor(const Environment& environment, PolicySettings& settings) {
  const auto* runner = dynamic_cast<const ProgramRunner*>(&environment.episodes().runner());
  if (runner == nullptr || !runner->recipe().robot->drive.command) return;
  const Recipe& recipe = runner->recipe();
  if (recipe.robot->drive.size == 0) return;
  settings.control = recipe.robot->settings.control;
  settings.period = recipe.robot->settings.control.period;
  settings.program = recipe.actor;
}

std::vector<std::size_t> detail::shape_in_view(const Environment& environment,
                                               const std::string& name) {
  const Variables& variables = ProgramRunner::of(environment).recipe().variables;
  if (variables.stored.contains(name)) return variables.at(name).shape;
  Variables trial = variables;
  return {View(trial)[name].size()};
}

std::vector<std::string> detail::settable_names(const Environment& environment) {
  const Variables& variables = ProgramRunner::of(environment).recipe().variables;
  std::vector<std::string> names;
  for (const auto& [name, variable] : variables.stored) {
    if (is_settable(variables, name)) names.push_back(name);
  }
  return names;
}

std::vector<std::vector<double>> detail::evaluate(
    const Program& program, std::size_t robots,
    const std::vector<std::span<const double>>& inputs) {
  require(inputs.size() == program.inputs.size(), "the program needs an array for each input");
  std::vector<program::Storage> storages;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    require(inputs[i].size() == robots * program.inputs[i].size,
            "'" + program.inputs[i].name + "' has the wrong size");
    storages.push_back({const_cast<double*>(inputs[i].data()), program.inputs[i].size, nullptr});
  }
  std::vector<std::vector<double>> outputs;
  for (const Program::Output& port : program.outputs)
    storages.push_back(
        {outputs.emplace_back(robots * port.nodes.size()).data(), port.nodes.size(), nullptr});
  const auto input = [&](const std::string& name) {
    return program::Place{static_cast<int>(program.input(name) - program.inputs.data()), 0};
  };
  const auto output = [&](const std::string& name) {
    return program::Place{
        static_cast<int>(inputs.size() + (program.output(name) - program.outputs.data())), 0};
  };
  const int lanes = static_cast<int>(std::clamp<std::size_t>(robots, 1, program::most_lanes()));
  const program::Evaluator evaluator(program, input, output, lanes);
  const std::shared_ptr<std::byte> registers =
      allocate_aligned(evaluator.registers_size() * sizeof(double));
  Engine::for_each_block(0, static_cast<int>(robots), lanes, [&](Block block) {
    for (program::Storage& storage : storages) storage.rows = block.envs;
    evaluator.run(reinterpret_cast<double*>(registers.get()), storages.data(), {block.count});
  });
  return outputs;
}

}  // namespace abreast
