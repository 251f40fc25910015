// A robot in Abreast's simulator. It has encoders, and a gyroscope and attitude sensor in its base.
#include <abreast/simulator.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "driver.h"

namespace {

std::size_t index_of(const std::vector<std::string>& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw std::invalid_argument("the scene needs a joint and an actuator named '" + name + "'");
  }
  return found - names.begin();
}

class SimulatedRobot : public Driver {
 public:
  SimulatedRobot(const abreast::Model& model, const abreast::ControlSettings& settings)
      : simulator_(model, {.num_threads = 1}),
        qpos_(simulator_.field("qpos").values()),
        qvel_(simulator_.field("qvel").values()),
        ctrl_(simulator_.field("ctrl").values()),
        steps_(std::llround(settings.period / model.timestep())),
        takes_positions_(settings.mode == abreast::ActionMode::kPosition),
        positions_(ctrl_.size()),
        velocities_(ctrl_.size()) {
    const std::vector<std::string> joints = model.joint_names();
    if (joints.empty() || qpos_.size() != joints.size() + 6 || qvel_.size() != joints.size() + 5) {
      throw std::invalid_argument("the scene must have a free base, and then hinges or slides");
    }
    if (std::abs(static_cast<double>(steps_) * model.timestep() - settings.period) > 1e-9) {
      throw std::invalid_argument("the scene's time step must divide the policy's period");
    }
    for (const std::string& name : model.actuator_names())
      joints_.push_back(index_of(joints, name));
    for (const abreast::JointControl& joint : settings.joints)
      qpos_[6 + index_of(joints, joint.name)] = joint.default_position;
  }

  std::vector<std::string> joint_names() const override {
    return simulator_.model().actuator_names();
  }

  abreast::Readings read() override {
    for (std::size_t i = 0; i < joints_.size(); ++i) {
      positions_[i] = qpos_[6 + joints_[i]];
      velocities_[i] = qvel_[5 + joints_[i]];
    }
    abreast::Readings readings;
    readings.orientation = qpos_.subspan(3, 4);
    readings.angular_velocity = qvel_.subspan(3, 3);
    readings.joint_positions = positions_;
    readings.joint_velocities = velocities_;
    return readings;
  }

  void write(std::span<const abreast::MotorCommand> commands) override {
    for (std::size_t i = 0; i < commands.size(); ++i)
      ctrl_[i] = takes_positions_ ? commands[i].position : commands[i].feedforward;
    simulator_.step(steps_);
  }

  std::string report() const override {
    return "the base ended at x " + std::to_string(qpos_[0]) + ", y " + std::to_string(qpos_[1]) +
           ", z " + std::to_string(qpos_[2]) + " m";
  }

 private:
  abreast::Simulator simulator_;
  std::span<double> qpos_, qvel_, ctrl_;
  long long steps_;
  bool takes_positions_;
  std::vector<std::size_t> joints_;  // of each actuator; the base is joint 0
  std::vector<double> positions_, velocities_;
};

}  // namespace

std::unique_ptr<Driver> make_simulated_robot(const std::filesystem::path& scene,
                                             const abreast::ControlSettings& settings) {
  return std::make_unique<SimulatedRobot>(abreast::Model::load(scene), settings);
}
