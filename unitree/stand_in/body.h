// A Go2 or a G1 in MuJoCo, with drives like the robot's in place of the scene's own actuators.
#pragma once

#include <mujoco/mujoco.h>

#include <memory>
#include <optional>

#include "wire/messages.h"

namespace abreast::unitree {

class Body {
 public:
  static constexpr std::uint32_t kPeriod = 2;  // ms between two states

  // Go2 starts lying on the ground, and G1 on the hoist. Throws std::invalid_argument.
  explicit Body(const std::string& scene);

  const Robot& robot() const { return robot_; }
  // Moves on by one period.
  void step(const Command& command);
  // Fills in the sensors' readings.
  void sense(State& state);

  // The hoist holds the base upright at this height, until it is given none.
  void hoist(std::optional<double> height);
  void push(double x, double y);  // adds to the base's velocity, in m/s
  const mjtNum* position() const { return data_->qpos + base_qpos_; }
  double tilt() const;

 private:
  struct Drive {
    std::size_t place;  // in the messages
    int qpos, dof;
    double own_damping, most_effort, effort = 0;
  };

  void add_drive(std::size_t place, int joint);
  void pull_on_hoist();
  double foot_force(std::size_t foot) const;

  std::unique_ptr<mjModel, void (*)(mjModel*)> model_;
  std::unique_ptr<mjData, void (*)(mjData*)> data_;
  Robot robot_;
  std::vector<Drive> drives_;
  int base_ = 0, base_qpos_ = 0, base_dof_ = 0, substeps_ = 1;
  std::optional<double> hoist_height_;
  std::array<double, 3> hook_{};  // it moves to the hoist's height slowly
};

}  // namespace abreast::unitree
