// Ant: run along x, upright, with little effort and soft contacts.
#include <numeric>

#include "tasks/gymnasium/common.h"

namespace abreast::gymnasium {
namespace {

class Ant final : public StateTask {
 public:
  explicit Ant(Setup& setup)
      : StateTask(setup, 0.1, VelocityNoise::kNormal, 2),
        dt_(setup.dt),
        wrench_size_(6 * (setup.nbody - 1)),
        main_body_(setup.body("main_body", 1)),
        forward_weight_(setup.number("forward_reward_weight", 1)),
        ctrl_weight_(setup.number("ctrl_cost_weight", 0.5)),
        contact_weight_(setup.number("contact_cost_weight", 5e-4)),
        healthy_reward_(setup.number("healthy_reward", 1)),
        terminates_(setup.flag("terminate_when_unhealthy", true)),
        observes_contacts_(setup.flag("include_cfrc_ext_in_observation", true)),
        healthy_height_(setup.interval("healthy_z_range", {0.2, 1})),
        force_range_(setup.interval("contact_force_range", {-1, 1})) {
    memory_size = 2;
    readouts = {kXpos, kCfrcExt};
    if (observes_contacts_) terms.push_back({"cfrc_ext", wrench_size_});
    declare_state_infos({"x_position", "y_position", "distance_from_origin"});
    declare_step_infos({"x_velocity", "y_velocity"});
    declare_reward_infos({"reward_forward", "reward_ctrl", "reward_contact", "reward_survive"});
  }

  void observe(const Robot& robot, Output observation) const override {
    observe_state(robot, observation);
    if (observes_contacts_)
      observation.put_clipped(robot[kCfrcExt] + 6, wrench_size_, force_range_);
  }

  void describe(const Robot& robot, Output info) const override {
    info.put(robot.qpos[0], robot.qpos[1], distance_from_origin(robot.qpos));
  }

  Outcome score(const Robot& robot, Output info) const override {
    const double* position = robot[kXpos] + 3 * main_body_;
    const double x_velocity = (position[0] - robot.memory[0]) / dt_;
    const double y_velocity = (position[1] - robot.memory[1]) / dt_;
    // A sum for each component, so that the additions need not wait for each other.
    double squares[6] = {};
    for (const double* wrench = robot[kCfrcExt]; wrench <= robot[kCfrcExt] + wrench_size_;
         wrench += 6) {
      for (int i = 0; i < 6; ++i) {
        const double clipped = std::min(std::max(wrench[i], force_range_[0]), force_range_[1]);
        squares[i] += clipped * clipped;
      }
    }
    const bool healthy = healthy_height_[0] <= robot.qpos[2] && robot.qpos[2] <= healthy_height_[1];
    const double forward = forward_weight_ * x_velocity;
    const double ctrl = -ctrl_weight_ * sum_of_squares(robot.action);
    const double contact = -contact_weight_ * std::accumulate(squares, squares + 6, 0.0);
    const double survive = healthy ? healthy_reward_ : 0;
    info.put(x_velocity, y_velocity, forward, ctrl, contact, survive);
    return {(forward + survive) + (ctrl + contact), terminates_ && !healthy};
  }

  void remember(const Robot& robot) const override {
    std::copy_n(robot[kXpos] + 3 * main_body_, 2, robot.memory);
  }

 private:
  double dt_;
  std::size_t wrench_size_;  // of all bodies but the world
  int main_body_;
  double forward_weight_, ctrl_weight_, contact_weight_, healthy_reward_;
  bool terminates_, observes_contacts_;
  Interval healthy_height_, force_range_;
};

}  // namespace

std::unique_ptr<Task> make_ant(Setup& setup) { return std::make_unique<Ant>(setup); }

}  // namespace abreast::gymnasium
