// InvertedPendulum and InvertedDoublePendulum: keep poles upright on a cart.
#include "tasks/gymnasium/common.h"

namespace abreast::gymnasium {
namespace {

class InvertedPendulum final : public StateTask {
 public:
  explicit InvertedPendulum(Setup& setup) : StateTask(setup, 0.01, VelocityNoise::kUniform, 0) {
    setup.require_joints(2);
    declare_reward_infos({"reward_survive"});
  }

  Outcome score(const Robot& robot, Output info) const override {
    const bool fallen = std::abs(robot.qpos[1]) > 0.2;
    const double survive = fallen ? 0 : 1;
    info.put(survive);
    return {survive, fallen};
  }
};

class InvertedDoublePendulum final : public StateTask {
 public:
  explicit InvertedDoublePendulum(Setup& setup)
      : StateTask(setup, 0.1, VelocityNoise::kNormal, 0),
        healthy_reward_(setup.number("healthy_reward", 10)) {
    setup.require_joints(3);
    setup.require(!setup.model.sites.empty(), "a site at the tip of the last pole");
    readouts = {kSiteXpos, kQfrcConstraint};
    terms = {{"cart_position", 1},
             {"sin_angles", setup.nq - 1},
             {"cos_angles", setup.nq - 1},
             {"qvel", setup.nv},
             {"qfrc_constraint", 1}};
    declare_reward_infos({"reward_survive", "distance_penalty", "velocity_penalty"});
  }

  void observe(const Robot& robot, Output observation) const override {
    observation.put(robot.qpos[0]);
    for (const double angle : robot.qpos.subspan(1)) observation.put(std::sin(angle));
    for (const double angle : robot.qpos.subspan(1)) observation.put(std::cos(angle));
    observation.put_clipped(robot.qvel.data(), robot.qvel.size(), {-10, 10});
    observation.put_clipped(robot[kQfrcConstraint], 1, {-10, 10});
  }

  Outcome score(const Robot& robot, Output info) const override {
    const double* tip = robot[kSiteXpos];
    const bool fallen = tip[2] <= 1;
    const double survive = fallen ? 0 : healthy_reward_;
    const double distance = -(0.01 * tip[0] * tip[0] + (tip[2] - 2) * (tip[2] - 2));
    const double velocity =
        -(1e-3 * robot.qvel[1] * robot.qvel[1] + 5e-3 * robot.qvel[2] * robot.qvel[2]);
    info.put(survive, distance, velocity);
    return {survive + distance + velocity, fallen};
  }

 private:
  double healthy_reward_;
};

}  // namespace

std::unique_ptr<Task> make_inverted_pendulum(Setup& setup) {
  return std::make_unique<InvertedPendulum>(setup);
}

std::unique_ptr<Task> make_inverted_double_pendulum(Setup& setup) {
  return std::make_unique<InvertedDoublePendulum>(setup);
}

}  // namespace abreast::gymnasium
