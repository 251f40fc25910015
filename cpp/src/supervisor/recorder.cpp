#include "supervisor/recorder.h"

#include <algorithm>

namespace abreast::supervisor {
namespace {

using Names = std::vector<std::string>;

template <class Choice>
Names names_up_to(Choice last) {
  Names names;
  for (int i = 0; i <= static_cast<int>(last); ++i)
    names.emplace_back(describe(static_cast<Choice>(i)));
  return names;
}

Names numbered(std::size_t count) {
  Names names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = std::to_string(i);
  return names;
}

// In the order in which `record` adds them.
std::vector<RingLog::Dataset> datasets(const std::vector<BoundPolicy>& policies,
                                       const Names& joints, const Names& feet) {
  std::size_t observations = 0, actions = 0;
  for (const BoundPolicy& policy : policies) {
    observations = std::max(observations, policy.controller().policy().observation_size());
    actions = std::max(actions, policy.controller().policy().action_size());
  }
  const Names one{""}, axes{"x", "y", "z"};
  return {{"state/time", "s", one},
          {"supervisor/mode", "1", names_up_to(Supervisor::Mode::kDamping)},
          {"supervisor/fault", "1", names_up_to(Supervisor::Fault::kStop)},
          {"supervisor/policy", "1", one},
          {"supervisor/reading_age", "s", one},
          {"supervisor/dropped_rows", "1", one},
          {"observation/joint_positions", "rad", joints},
          {"observation/joint_velocities", "rad/s", joints},
          {"observation/joint_efforts", "N m", joints},
          {"observation/orientation", "1", {"w", "x", "y", "z"}},
          {"observation/angular_velocity", "rad/s", axes},
          {"observation/acceleration", "m/s^2", axes},
          {"observation/foot_forces", "N", feet},
          {"observation/command", "", numbered(3)},
          {"action/position", "rad", joints},
          {"action/stiffness", "N m/rad", joints},
          {"action/damping", "N m s/rad", joints},
          {"action/effort", "N m", joints},
          {"network/input", "", numbered(observations)},
          {"network/output", "1", numbered(actions)}};
}

}  // namespace

Recorder::Recorder(const std::vector<BoundPolicy>& policies, const Names& joint_names,
                   const Names& foot_names, std::size_t rows)
    : log_(datasets(policies, joint_names, foot_names), rows), column_(joint_names.size()) {}

void Recorder::record(const Supervisor& supervisor, const Controller& controller,
                      const Readings& readings, double now, double age) noexcept {
  if (!log_.start_row()) return;
  log_.add(now);
  log_.add_choice(static_cast<std::size_t>(supervisor.mode()));
  log_.add_choice(static_cast<std::size_t>(supervisor.fault()));
  log_.add(static_cast<double>(supervisor.policy()));
  log_.add(age);
  log_.add(static_cast<double>(log_.dropped()));
  for (const std::span<const double> reading :
       {readings.joint_positions, readings.joint_velocities, readings.joint_efforts,
        readings.orientation, readings.angular_velocity, readings.acceleration,
        readings.foot_forces, readings.command}) {
    log_.add(reading);
  }
  for (const auto member : {&MotorCommand::position, &MotorCommand::stiffness,
                            &MotorCommand::damping, &MotorCommand::effort}) {
    std::ranges::transform(supervisor.commands(), column_.begin(), member);
    log_.add(column_);
  }
  const bool runs = supervisor.mode() == Supervisor::Mode::kPolicy;
  for (const std::span<const double> values : {controller.observation(), controller.action()})
    log_.add(values.first(runs ? values.size() : 0));
  log_.end_row();
}

}  // namespace abreast::supervisor
