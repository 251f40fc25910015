// A policy among all the joints of a robot, of which it may drive only some.
#pragma once

#include "abreast/supervisor.h"

namespace abreast::supervisor {

class BoundPolicy {
 public:
  BoundPolicy(const Policy& policy, const std::vector<std::string>& joint_names,
              const std::vector<std::string>& foot_names, const SupervisorSettings& settings);

  // Each of the robot's joints, with the pose and the gains that it has outside this policy's
  // control, and the limits that it always has.
  const std::vector<JointControl>& joints() const noexcept { return joints_; }
  bool drives(std::size_t joint) const noexcept { return slots_[joint] != kNotDriven; }
  // Of a joint that it drives.
  const MotorCommand& command(std::size_t joint) const noexcept {
    return controller_.commands()[slots_[joint]];
  }
  const Controller& controller() const noexcept { return controller_; }

  const std::vector<std::string>& input_names() const noexcept { return input_names_; }

  TickStatus tick(const Readings& readings) noexcept;
  void reset() noexcept { controller_.reset(); }

 private:
  static constexpr std::size_t kNotDriven = ~std::size_t{0};

  std::vector<std::string> input_names_;  // those of the settings that are terms of this policy
  Controller controller_;
  std::vector<JointControl> joints_;
  std::vector<std::size_t> slots_;  // of each joint, among those that the policy drives
  std::vector<double> positions_, velocities_, efforts_;
  std::vector<std::size_t> input_places_;  // in the settings
  std::vector<std::span<const double>> inputs_;
};

}  // namespace abreast::supervisor
