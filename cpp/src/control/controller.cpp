// A tick takes the same steps as tasks/locomotion/episode.cpp does between two actions.
#include "abreast/controller.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "control/intake.h"

namespace abreast {
namespace {

const ControlSettings& settings_for_robot(const Policy& policy) {
  const std::optional<ControlSettings>& control = policy.settings().control;
  if (!control) {
    throw std::invalid_argument(
        "this policy does not say how readings become its observation: only a policy of a "
        "locomotion task, trained or converted with its environment in the same process, runs in "
        "a Controller");
  }
  std::string stages;
  for (const std::string& stage : policy.simulation_only_stages())
    stages += (stages.empty() ? "" : " and ") + stage;
  if (!stages.empty()) {
    throw std::invalid_argument("this policy runs only in simulation: it needs " + stages);
  }
  return *control;
}

template <class Value>
bool all_finite(const std::vector<Value>& values) {
  return std::ranges::all_of(values, [](Value value) { return std::isfinite(value); });
}

// All that one tick leaves for the next, in the policy's order.
struct State {
  State(const Policy& policy, const Observer& stage)
      : observer(stage.state_size()),
        observation(policy.observation_size()),
        action(policy.action_size()),
        clipped(action.size()),
        targets(action.size()),
        memory(policy.memory_size()) {}

  void clear() noexcept {
    for (std::vector<double>* values : {&observer, &observation, &action, &clipped, &targets})
      std::ranges::fill(*values, 0);
    std::ranges::fill(memory, 0);
    started = false;
    repeats_left = 0;
  }

  std::vector<double> observer, observation, action, clipped, targets;
  std::vector<float> memory;
  bool started = false;
  int repeats_left = 0;
};

}  // namespace

struct Controller::Parts {
  Parts(Policy given, const std::vector<std::string>& joint_names,
        const std::vector<std::string>& foot_names)
      : policy(std::move(given)),
        settings(settings_for_robot(policy)),
        observer(settings),
        action_stage(settings),
        intake(settings, observer, joint_names, foot_names),
        rounds_to_float(policy.settings().observations.leaves()[0].space->dtype != DType::float64),
        state(policy, observer),
        next(state),
        outputs(policy.action_size()),
        scratch(policy.scratch_size()),
        efforts(policy.action_size()),
        commands(policy.action_size()) {}

  void observe(const Readings& readings) noexcept {
    if (next.started) {
      observer.update(readings, next.observer);
    } else {
      observer.start(readings, next.observer);
      action_stage.hold(readings.joint_positions, next.targets);
      next.started = true;
    }
    std::ranges::transform(observer.observation(next.observer), next.observation.begin(),
                           [&](double x) { return rounds_to_float ? static_cast<float>(x) : x; });
  }

  // False if a number is not finite, which clipping would hide.
  bool decide() noexcept {
    if (!all_finite(next.observer)) return false;
    if (next.repeats_left-- > 0) return true;
    next.repeats_left = policy.settings().action_repeat - 1;
    policy.evaluate(next.observation, next.memory, outputs, scratch);
    policy.to_actions(outputs, next.action);
    return all_finite(outputs) && all_finite(next.memory);
  }

  bool command(const std::vector<double>& targets, const Readings& readings) noexcept {
    action_stage.efforts(targets, readings, efforts);
    if (!all_finite(targets) || !all_finite(efforts)) return false;
    for (std::size_t i = 0; i < commands.size(); ++i) {
      const JointControl& joint = settings.joints[i];
      commands[intake.joint_places()[i]] =
          settings.mode == ActionMode::kTorque
              ? MotorCommand{joint.default_position, 0, 0, efforts[i], efforts[i]}
              : MotorCommand{targets[i], joint.stiffness, joint.damping, 0, efforts[i]};
    }
    return true;
  }

  Policy policy;
  const ControlSettings& settings;
  Observer observer;
  ActionStage action_stage;
  control::Intake intake;
  bool rounds_to_float;
  // A tick works on `next`, which becomes the state only if all went well.
  State state, next;
  std::vector<float> outputs, scratch;
  std::vector<double> efforts;
  std::vector<MotorCommand> commands;
};

Controller::Controller(const Policy& policy, const std::vector<std::string>& joint_names,
                       const std::vector<std::string>& foot_names)
    : parts_(std::make_unique<Parts>(policy, joint_names, foot_names)) {
  reset();
}

Controller::Controller(const std::filesystem::path& policy_file,
                       const std::vector<std::string>& joint_names,
                       const std::vector<std::string>& foot_names)
    : Controller(Policy::load(policy_file), joint_names, foot_names) {}

Controller::Controller(Controller&&) noexcept = default;
Controller& Controller::operator=(Controller&&) noexcept = default;
Controller::~Controller() = default;

TickStatus Controller::tick(const Readings& readings) noexcept {
  Parts& parts = *parts_;
  Readings taken;
  const TickStatus status = parts.intake.take(readings, false, taken);
  if (status != TickStatus::kOk) return status;
  State& next = parts.next;
  next = parts.state;  // The vectors keep their sizes, so this only copies.
  taken.last_action = next.clipped;
  parts.observe(taken);
  if (!parts.decide()) return TickStatus::kBadOutput;
  parts.action_stage.apply(next.action, taken, next.clipped, next.targets);
  if (!parts.command(next.targets, taken)) return TickStatus::kBadOutput;
  parts.state = next;
  return TickStatus::kOk;
}

TickStatus Controller::update_efforts(const Readings& readings) noexcept {
  Readings taken;
  const TickStatus status = parts_->intake.take(readings, true, taken);
  if (status != TickStatus::kOk || !parts_->state.started) return status;
  return parts_->command(parts_->state.targets, taken) ? TickStatus::kOk : TickStatus::kBadOutput;
}

void Controller::reset() noexcept {
  Parts& parts = *parts_;
  parts.state.clear();
  parts.intake.forget_fault();
  for (std::size_t i = 0; i < parts.commands.size(); ++i) {
    const JointControl& joint = parts.settings.joints[i];
    parts.commands[parts.intake.joint_places()[i]] = {joint.default_position, 0, joint.damping};
  }
}

const Policy& Controller::policy() const noexcept { return parts_->policy; }
bool Controller::needs(control::Reading reading) const noexcept {
  return parts_->intake.needs(reading);
}
std::span<const MotorCommand> Controller::commands() const noexcept { return parts_->commands; }
const char* Controller::faulty_reading() const noexcept { return parts_->intake.faulty_reading(); }
std::span<const double> Controller::observation() const noexcept {
  return parts_->state.observation;
}
std::span<const double> Controller::action() const noexcept { return parts_->state.action; }

}  // namespace abreast
