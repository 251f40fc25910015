// A tick runs the policy's programs, which training ran too, on either side of its network.
#include "abreast/controller.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "control/actor_program.h"
#include "control/geometry.h"
#include "control/sensor_input.h"

namespace abreast {
namespace {

using namespace control;

// From readings to the observation. Throws unless the robot has all that the policy needs.
Program observation_for_robot(const Policy& policy, const std::vector<std::string>& inputs) {
  const std::optional<ControlSettings>& control = policy.settings().control;
  if (!control || policy.program() == nullptr) {
    throw std::invalid_argument(
        "this policy does not say how readings become its observation and its action a command: "
        "only a policy of a locomotion task, or of a Task whose actuators are each a motor or a "
        "servo on a hinge or a "
        "slide, with no dynamics, no gravity compensation and the same limit either way, trained "
        "or converted with its environment in the same process, runs in a "
        "Controller");
  }
  const ControlSettings& settings = *control;
  std::vector<std::string> stages = policy.simulation_only_stages();
  std::set<std::string> unclaimed;
  std::size_t size = 0;
  for (const ActorTerm& term : actor_terms(policy.program()->observe, settings)) {
    unclaimed.insert(term.settings.name);
    size += term.width * term.settings.history;
  }
  for (const std::string& name : inputs) {
    if (unclaimed.erase(name) == 0)
      throw std::invalid_argument("the input '" + name + "' is no actor term, or is listed twice");
    std::erase_if(
        stages, [&](const std::string& stage) { return stage.ends_with(" term '" + name + "'"); });
  }
  std::string needs;
  for (const std::string& stage : stages) needs += (needs.empty() ? "" : " and ") + stage;
  if (!needs.empty()) {
    throw std::invalid_argument("this policy runs only in simulation: it needs " + needs +
                                ". A term that your program computes can be given in `inputs`");
  }
  if (size != policy.observation_size() ||
      policy.program()->act.input("given_action")->size != policy.action_size())
    throw std::invalid_argument("the policy's programs do not fit its network");
  return complete_observation(policy.program()->observe, settings, inputs);
}

template <class Values>
bool all_finite(const Values& values) {
  return std::ranges::all_of(values, [](auto value) { return std::isfinite(value); });
}

// All that one tick leaves for the next, in the policy's order.
struct State {
  std::vector<double> ports;
  std::vector<float> memory;
  bool started = false;
  int repeats_left = 0;
};

}  // namespace

struct Controller::Parts {
  Parts(Policy given, const Program& observing, const std::vector<std::string>& joint_names,
        const std::vector<std::string>& foot_names, const std::vector<std::string>& inputs)
      : policy(std::move(given)),
        settings(policy.settings().control.value()),
        sensor_input(settings, observing, ports, joint_names, foot_names, inputs),
        observe(ports.link(observing)),
        act(ports.link(policy.program()->act)),
        rounds_to_float(policy.settings().observations.leaves()[0].space->dtype != DType::float64),
        state{std::vector<double>(ports.size()), std::vector<float>(policy.memory_size())},
        next(state),
        outputs(policy.action_size()),
        scratch(policy.scratch_size()),
        registers(std::max(observe.registers_size(), act.registers_size())),
        efforts(settings.joints.size()),
        commands(settings.joints.size()) {}

  void run(const program::Evaluator& evaluator) noexcept {
    const program::Storage storage = program::single_row(next.ports.data());
    evaluator.run(registers.data(), &storage);
  }

  // False if a number is not finite, which clipping would hide.
  bool decide() noexcept {
    const std::span<double> seen = observation.in(next.ports);
    if (!all_finite(next.ports)) return false;
    if (rounds_to_float)
      std::ranges::transform(seen, seen.begin(), [](double x) { return static_cast<float>(x); });
    if (next.repeats_left-- > 0) return true;
    next.repeats_left = policy.settings().action_repeat - 1;
    policy.evaluate(seen, next.memory, outputs, scratch);
    policy.to_actions(outputs, action.in(next.ports));
    return all_finite(outputs) && all_finite(next.memory);
  }

  // From the targets in `from`, at the readings in `next`.
  bool command(const State& from) noexcept {
    const auto command_of = [&](std::size_t i) -> MotorCommand {
      const JointControl& joint = settings.joints[i];
      const double gain = settings.mode == ActionMode::kTorque ? 0 : 1;
      return {from.ports[position.start + i], gain * joint.stiffness, gain * joint.damping,
              from.ports[feedforward.start + i], efforts[i]};
    };
    for (std::size_t i = 0; i < commands.size(); ++i) {
      const MotorCommand motor = command_of(i);
      const double effort = motor.stiffness * (motor.position - next.ports[positions.start + i]) -
                            motor.damping * next.ports[velocities.start + i] + motor.feedforward;
      if (!std::isfinite(effort)) return false;
      efforts[i] = available_effort(settings.joints[i], effort, next.ports[velocities.start + i]);
    }
    for (std::size_t i = 0; i < commands.size(); ++i)
      commands[sensor_input.joint_places()[i]] = command_of(i);
    return true;
  }

  Policy policy;
  const ControlSettings& settings;
  PortArray ports;
  PortArray::Port first = ports.add("first", 1), deciding = ports.add("deciding", 1),
                  observation = ports.add("observation", policy.observation_size()),
                  action = ports.add("given_action", policy.action_size()),
                  positions = ports.add("readings.joint_positions", settings.joints.size()),
                  velocities = ports.add("readings.joint_velocities", settings.joints.size()),
                  position = ports.add("position", settings.joints.size()),
                  feedforward = ports.add("feedforward", settings.joints.size());
  SensorInput sensor_input;
  program::Evaluator observe, act;
  bool rounds_to_float;
  // A tick works on `next`, which becomes the state only if all went well.
  State state, next;
  std::vector<float> outputs, scratch;
  std::vector<double> registers, efforts;
  std::vector<MotorCommand> commands;
};

Controller::Controller(const Policy& policy, const std::vector<std::string>& joint_names,
                       const std::vector<std::string>& foot_names,
                       const std::vector<std::string>& inputs)
    : parts_(std::make_unique<Parts>(policy, observation_for_robot(policy, inputs), joint_names,
                                     foot_names, inputs)) {
  reset();
}

Controller::Controller(const std::filesystem::path& policy_file,
                       const std::vector<std::string>& joint_names,
                       const std::vector<std::string>& foot_names,
                       const std::vector<std::string>& inputs)
    : Controller(Policy::load(policy_file), joint_names, foot_names, inputs) {}

Controller::Controller(const Policy& policy, const std::vector<std::string>& joint_names,
                       const std::vector<std::string>& foot_names)
    : Controller(policy, joint_names, foot_names, {}) {}

Controller::Controller(const std::filesystem::path& policy_file,
                       const std::vector<std::string>& joint_names,
                       const std::vector<std::string>& foot_names)
    : Controller(Policy::load(policy_file), joint_names, foot_names) {}

Controller::Controller(Controller&&) noexcept = default;
Controller& Controller::operator=(Controller&&) noexcept = default;
Controller::~Controller() = default;

TickStatus Controller::tick(const Readings& readings) noexcept {
  Parts& parts = *parts_;
  State& next = parts.next;
  next = parts.state;  // The vectors keep their sizes, so this only copies.
  const TickStatus status = parts.sensor_input.take(readings, false, next.ports);
  if (status != TickStatus::kOk) return status;
  next.ports[parts.first.start] = std::exchange(next.started, true) ? 0 : 1;
  next.ports[parts.deciding.start] = next.repeats_left == 0 ? 1 : 0;
  parts.run(parts.observe);
  if (!parts.decide()) return TickStatus::kBadOutput;
  parts.run(parts.act);
  if (!parts.command(next)) return TickStatus::kBadOutput;
  parts.state = next;
  return TickStatus::kOk;
}

TickStatus Controller::update_efforts(const Readings& readings) noexcept {
  const TickStatus status = parts_->sensor_input.take(readings, true, parts_->next.ports);
  if (status != TickStatus::kOk || !parts_->state.started) return status;
  return parts_->command(parts_->state) ? TickStatus::kOk : TickStatus::kBadOutput;
}

void Controller::reset() noexcept {
  Parts& parts = *parts_;
  std::ranges::fill(parts.state.ports, 0);
  std::ranges::fill(parts.state.memory, 0);
  parts.state.started = false;
  parts.state.repeats_left = 0;
  parts.sensor_input.forget_fault();
  for (std::size_t i = 0; i < parts.commands.size(); ++i) {
    const JointControl& joint = parts.settings.joints[i];
    parts.commands[parts.sensor_input.joint_places()[i]] = {joint.default_position, 0,
                                                            joint.damping};
  }
}

Program detail::observation_program(const Policy& policy, const std::vector<std::string>& inputs) {
  return observation_for_robot(policy, inputs);
}

const Policy& Controller::policy() const noexcept { return parts_->policy; }
bool Controller::needs(Reading reading) const noexcept {
  return parts_->sensor_input.needs(reading);
}
std::size_t Controller::size_of(std::string_view name) const noexcept {
  return parts_->sensor_input.size_of(name);
}
std::span<const MotorCommand> Controller::commands() const noexcept { return parts_->commands; }
const char* Controller::faulty_reading() const noexcept {
  return parts_->sensor_input.faulty_reading();
}
std::span<const double> Controller::observation() const noexcept {
  return parts_->observation.in(parts_->state.ports);
}
std::span<const double> Controller::action() const noexcept {
  return parts_->action.in(parts_->state.ports);
}

}  // namespace abreast
