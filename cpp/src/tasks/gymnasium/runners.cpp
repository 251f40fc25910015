// HalfCheetah, Hopper, Walker2d and Swimmer: robots in a plane, paid for their speed along x.
#include "tasks/gymnasium/common.h"

namespace abreast::gymnasium {
namespace {

class Runner : public StateTask {
 public:
  void before_step(const Robot& robot) const override {
    std::copy_n(robot.qpos.data(), 2, robot.memory);
  }

 protected:
  template <class... Arguments>
  Runner(Setup& setup, double ctrl_weight, Arguments... arguments)
      : StateTask(setup, arguments...),
        dt_(setup.dt),
        forward_weight_(setup.number("forward_reward_weight", 1)),
        ctrl_weight_(setup.number("ctrl_cost_weight", ctrl_weight)) {
    memory_size = 2;
  }

  double velocity(const Robot& robot, int axis) const {
    return (robot.qpos[axis] - robot.memory[axis]) / dt_;
  }

  // Writes x_velocity, reward_forward and reward_ctrl, and returns their sum with `bonus`.
  double pay_for_progress(const Robot& robot, Output& info, double bonus = 0) const {
    const double forward = forward_weight_ * velocity(robot, 0);
    const double ctrl = -ctrl_weight_ * sum_of_squares(robot.action);
    info.put(velocity(robot, 0), forward, ctrl);
    return forward + bonus + ctrl;
  }
  void declare_progress_infos() {
    declare_step_infos({"x_velocity"});
    declare_reward_infos({"reward_forward", "reward_ctrl"});
  }

 private:
  double dt_, forward_weight_, ctrl_weight_;
};

class HalfCheetah final : public Runner {
 public:
  explicit HalfCheetah(Setup& setup) : Runner(setup, 0.1, 0.1, VelocityNoise::kNormal, 1) {
    setup.require_joints(2);
    declare_state_infos({"x_position"});
    declare_progress_infos();
  }
  void describe(const Robot& robot, Output info) const override { info.put(robot.qpos[0]); }
  Outcome score(const Robot& robot, Output info) const override {
    return {pay_for_progress(robot, info)};
  }
};

class Swimmer final : public Runner {
 public:
  explicit Swimmer(Setup& setup) : Runner(setup, 1e-4, 0.1, VelocityNoise::kUniform, 2) {
    declare_state_infos({"x_position", "y_position", "distance_from_origin"});
    declare_step_infos({"y_velocity"});
    declare_progress_infos();
  }
  void describe(const Robot& robot, Output info) const override {
    info.put(robot.qpos[0], robot.qpos[1], distance_from_origin(robot.qpos));
  }
  Outcome score(const Robot& robot, Output info) const override {
    info.put(velocity(robot, 1));
    return {pay_for_progress(robot, info)};
  }
};

// Hopper and Walker2d, which must also stay upright.
class Upright final : public Runner {
 public:
  Upright(Setup& setup, Interval height, Interval angle, Interval state)
      : Runner(setup, 1e-3, 5e-3, VelocityNoise::kUniform, 1, 10.0),
        healthy_reward_(setup.number("healthy_reward", 1)),
        terminates_(setup.flag("terminate_when_unhealthy", true)),
        height_(setup.interval("healthy_z_range", height)),
        angle_(setup.interval("healthy_angle_range", angle)),
        state_(state) {
    setup.require_joints(3);
    rest_height_ = setup.model.qpos0[1];
    declare_state_infos({"x_position", "z_distance_from_origin"});
    declare_progress_infos();
    declare_reward_infos({"reward_survive"});
  }

  void describe(const Robot& robot, Output info) const override {
    info.put(robot.qpos[0], robot.qpos[1] - rest_height_);
  }

  Outcome score(const Robot& robot, Output info) const override {
    const auto moderate = [&](double value) { return strictly_within(value, state_); };
    const bool healthy = strictly_within(robot.qpos[1], height_) &&
                         strictly_within(robot.qpos[2], angle_) &&
                         std::ranges::all_of(robot.qpos.subspan(2), moderate) &&
                         std::ranges::all_of(robot.qvel, moderate);
    const double survive = healthy ? healthy_reward_ : 0;
    const double reward = pay_for_progress(robot, info, survive);
    info.put(survive);
    return {reward, terminates_ && !healthy};
  }

 private:
  double healthy_reward_;
  bool terminates_;
  Interval height_, angle_, state_;
  double rest_height_;
};

}  // namespace

std::unique_ptr<Task> make_half_cheetah(Setup& setup) {
  return std::make_unique<HalfCheetah>(setup);
}

std::unique_ptr<Task> make_swimmer(Setup& setup) { return std::make_unique<Swimmer>(setup); }

std::unique_ptr<Task> make_hopper(Setup& setup) {
  return std::make_unique<Upright>(setup, Interval{0.7, kUnbounded}, Interval{-0.2, 0.2},
                                   setup.interval("healthy_state_range", {-100, 100}));
}

std::unique_ptr<Task> make_walker(Setup& setup) {
  return std::make_unique<Upright>(setup, Interval{0.8, 2}, Interval{-1, 1},
                                   Interval{-kUnbounded, kUnbounded});
}

}  // namespace abreast::gymnasium
