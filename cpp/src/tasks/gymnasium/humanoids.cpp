// Humanoid, which runs, and HumanoidStandup, which gets up from the floor.
#include "tasks/gymnasium/common.h"

namespace abreast::gymnasium {
namespace {

class HumanoidBase : public StateTask {
 public:
  void observe(const Robot& robot, Output observation) const override {
    observe_state(robot, observation);
    for (const Extra& extra : extras_)
      observation.put_all(robot[extra.readout] + extra.skipped, extra.size);
  }

 protected:
  // `contact` is this task's word for the cost of contact forces.
  HumanoidBase(Setup& setup, const std::string& contact, const char* third_info)
      : StateTask(setup, 0.01, VelocityNoise::kUniform, 2),
        bodies_(setup.nbody),
        tendons_(setup.model.tendons.size()),
        ctrl_weight_(setup.number("ctrl_cost_weight", 0.1)),
        contact_weight_(setup.number(contact + "_cost_weight", 5e-7)),
        contact_range_(setup.interval(contact + "_cost_range", {-kUnbounded, 10})) {
    setup.require_joints(6);
    readouts = {kCfrcExt, kTendonLength, kTendonVelocity};
    // The world's row is left out, and so is the free joint's force.
    offer(setup, "cinert", kCinert, 10, 10 * (bodies_ - 1));
    offer(setup, "cvel", kCvel, 6, 6 * (bodies_ - 1));
    offer(setup, "qfrc_actuator", kQfrcActuator, 6, setup.nv - 6);
    offer(setup, "cfrc_ext", kCfrcExt, 6, 6 * (bodies_ - 1));
    declare_state_infos({"x_position", "y_position", third_info});
    infos.push_back({"tendon_length", {tendons_}, true, false});
    infos.push_back({"tendon_velocity", {tendons_}, true, false});
  }

  void describe_with(const Robot& robot, double third_info, Output& info) const {
    info.put(robot.qpos[0], robot.qpos[1], third_info);
    info.put_all(robot[kTendonLength], tendons_);
    info.put_all(robot[kTendonVelocity], tendons_);
  }

  double ctrl_cost(const Robot& robot) const { return ctrl_weight_ * sum_of_squares(robot.action); }
  double contact_cost(const Robot& robot) const {
    return std::clamp(contact_weight_ * sum_of_squares({robot[kCfrcExt], 6 * bodies_}),
                      contact_range_[0], contact_range_[1]);
  }

 private:
  struct Extra {
    Readout readout;
    std::size_t skipped, size;
  };

  void offer(Setup& setup, const std::string& name, Readout readout, std::size_t skipped,
             std::size_t size) {
    if (!setup.flag("include_" + name + "_in_observation", true)) return;
    readouts.push_back(readout);
    terms.push_back({name, size});
    extras_.push_back({readout, skipped, size});
  }

  std::size_t bodies_, tendons_;
  double ctrl_weight_, contact_weight_;
  Interval contact_range_;
  std::vector<Extra> extras_;
};

class Humanoid final : public HumanoidBase {
 public:
  explicit Humanoid(Setup& setup)
      : HumanoidBase(setup, "contact", "distance_from_origin"),
        dt_(setup.dt),
        forward_weight_(setup.number("forward_reward_weight", 1.25)),
        healthy_reward_(setup.number("healthy_reward", 5)),
        terminates_(setup.flag("terminate_when_unhealthy", true)),
        healthy_height_(setup.interval("healthy_z_range", {1, 2})) {
    memory_size = 2;
    readouts.push_back(kCenterOfMass);
    declare_step_infos({"x_velocity", "y_velocity"});
    declare_reward_infos({"reward_survive", "reward_forward", "reward_ctrl", "reward_contact"});
  }

  void describe(const Robot& robot, Output info) const override {
    describe_with(robot, distance_from_origin(robot.qpos), info);
  }

  Outcome score(const Robot& robot, Output info) const override {
    const double x_velocity = (robot[kCenterOfMass][0] - robot.memory[0]) / dt_;
    const double y_velocity = (robot[kCenterOfMass][1] - robot.memory[1]) / dt_;
    const bool healthy = strictly_within(robot.qpos[2], healthy_height_);
    const double survive = healthy ? healthy_reward_ : 0;
    const double forward = forward_weight_ * x_velocity;
    const double ctrl = -ctrl_cost(robot);
    const double contact = -contact_cost(robot);
    info.put(x_velocity, y_velocity, survive, forward, ctrl, contact);
    return {(forward + survive) + (ctrl + contact), terminates_ && !healthy};
  }

  void remember(const Robot& robot) const override {
    std::copy_n(robot[kCenterOfMass], 2, robot.memory);
  }

 private:
  double dt_, forward_weight_, healthy_reward_;
  bool terminates_;
  Interval healthy_height_;
};

class HumanoidStandup final : public HumanoidBase {
 public:
  explicit HumanoidStandup(Setup& setup)
      : HumanoidBase(setup, "impact", "z_distance_from_origin"),
        timestep_(setup.model.options.timestep),
        rest_height_(setup.model.qpos0[2]) {
    // Gymnasium accepts this keyword and never uses it.
    setup.number("uph_cost_weight", 1);
    declare_reward_infos({"reward_linup", "reward_quadctrl", "reward_impact"});
  }

  void describe(const Robot& robot, Output info) const override {
    describe_with(robot, robot.qpos[2] - rest_height_, info);
  }

  Outcome score(const Robot& robot, Output info) const override {
    const double height = robot.qpos[2] / timestep_;
    const double ctrl = -ctrl_cost(robot);
    const double impact = -contact_cost(robot);
    info.put(height, ctrl, impact);
    return {height + ctrl + impact + 1};
  }

 private:
  double timestep_, rest_height_;
};

}  // namespace

std::unique_ptr<Task> make_humanoid(Setup& setup) { return std::make_unique<Humanoid>(setup); }

std::unique_ptr<Task> make_humanoid_standup(Setup& setup) {
  return std::make_unique<HumanoidStandup>(setup);
}

}  // namespace abreast::gymnasium
