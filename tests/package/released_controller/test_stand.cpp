// A robot on a stand, which needs no simulator.
#include <algorithm>
#include <array>
#include <cmath>

#include "driver.h"

namespace {

constexpr double kInertia = 0.05;  // kg m^2
constexpr std::array<double, 4> kLevel{1, 0, 0, 0};
constexpr std::array<double, 3> kStill{}, kAtRest{0, 0, 9.81};

class TestStand : public Driver {
 public:
  // It lists the joints backwards, since a driver's order is its own affair.
  explicit TestStand(const abreast::ControlSettings& settings)
      : settings_(settings), foot_forces_(settings.feet.size()) {
    std::ranges::reverse(settings_.joints);
    for (const abreast::JointControl& joint : settings_.joints) {
      names_.push_back(joint.name);
      positions_.push_back(joint.default_position);
    }
    velocities_ = efforts_ = std::vector<double>(names_.size());
  }

  std::vector<std::string> joint_names() const override { return names_; }
  std::vector<std::string> foot_names() const override { return settings_.feet; }

  abreast::Readings read() override {
    abreast::Readings readings;
    readings.orientation = kLevel;
    readings.angular_velocity = kStill;
    readings.acceleration = kAtRest;
    readings.joint_positions = positions_;
    readings.joint_velocities = velocities_;
    readings.joint_efforts = efforts_;
    readings.foot_forces = foot_forces_;
    return readings;
  }

  // One implicit Euler step, which is stable at any gain.
  void write(std::span<const abreast::MotorCommand> commands) override {
    const double h = settings_.period;
    for (std::size_t i = 0; i < commands.size(); ++i) {
      const abreast::MotorCommand& motor = commands[i];
      const double drag = motor.damping + h * motor.stiffness;
      const double pull = motor.stiffness * (motor.position - positions_[i]) + motor.feedforward;
      efforts_[i] = (pull - drag * velocities_[i]) / (1 + h * drag / kInertia);
      velocities_[i] += h * efforts_[i] / kInertia;
      positions_[i] += h * velocities_[i];
      travel_ += h * std::abs(velocities_[i]);
    }
  }

  std::string report() const override {
    return "on the test stand, the joints turned " + std::to_string(travel_) + " rad in all";
  }

 private:
  abreast::ControlSettings settings_;
  std::vector<std::string> names_;
  std::vector<double> positions_, velocities_, efforts_, foot_forces_;
  double travel_ = 0;
};

}  // namespace

std::unique_ptr<Driver> make_test_stand(const abreast::ControlSettings& settings) {
  return std::make_unique<TestStand>(settings);
}
