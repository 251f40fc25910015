// Gymnasium's v4 robot tasks, except that by default they show their position and never terminate.
// Unlike v5's, they give no infos at a reset, and observe the world's row of each table of bodies.
#include "tasks/gymnasium/common.h"
#include "tasks/seals/seals.h"

namespace abreast::seals {
namespace {

using gymnasium::distance_from_origin;
using gymnasium::strictly_within;
using gymnasium::sum_of_squares;

// Its memory is where the robot was before the step.
class Traveller : public gymnasium::StateTask {
 protected:
  Traveller(Setup& setup, double ctrl_weight, double noise, VelocityNoise velocity_noise,
            std::size_t horizontal, double greatest_speed = kUnbounded)
      : StateTask(setup, noise, velocity_noise, horizontal, greatest_speed, Position::kShown),
        dt_(setup.dt),
        ctrl_weight_(setup.number("ctrl_cost_weight", ctrl_weight)) {
    memory_size = 2;
  }

  double velocity(const Robot& robot, const double* position, int axis) const {
    return (position[axis] - robot.memory[axis]) / dt_;
  }
  double ctrl_reward(const Robot& robot) const {
    return -ctrl_weight_ * sum_of_squares(robot.action);
  }

  void declare_travel_infos() {
    declare_step_infos(
        {"x_position", "y_position", "distance_from_origin", "x_velocity", "y_velocity"});
  }
  void put_travel(const Robot& robot, const double* position, Output& info) const {
    info.put(position[0], position[1], distance_from_origin({position, 2}),
             velocity(robot, position, 0), velocity(robot, position, 1));
  }

 private:
  double dt_, ctrl_weight_;
};

class Survival {
 public:
  Survival(Setup& setup, double bonus)
      : bonus_(setup.number("healthy_reward", bonus)),
        terminates_(setup.flag("terminate_when_unhealthy", false)) {}

  // In v4, the step that ends an episode still earns the bonus.
  double reward(bool healthy) const { return healthy || terminates_ ? bonus_ : 0; }
  bool ends(bool healthy) const { return terminates_ && !healthy; }

 private:
  double bonus_;
  bool terminates_;
};

class Ant final : public Traveller {
 public:
  explicit Ant(Setup& setup)
      : Traveller(setup, 0.5, 0.1, VelocityNoise::kNormal, 2),
        survival_(setup, 1),
        torso_(setup.body_named("torso")),
        wrench_size_(setup.flag("use_contact_forces", false) ? 6 * setup.nbody : 0),
        contact_weight_(setup.number("contact_cost_weight", 5e-4)),
        healthy_height_(setup.interval("healthy_z_range", {0.2, 1})),
        force_range_(setup.interval("contact_force_range", {-1, 1})) {
    readouts = {kXpos};
    if (wrench_size_ > 0) {
      readouts.push_back(kCfrcExt);
      terms.push_back({"cfrc_ext", wrench_size_});
    }
    declare_travel_infos();
    declare_reward_infos({"reward_forward", "forward_reward", "reward_ctrl", "reward_survive"});
  }

  void observe(const Robot& robot, Output observation) const override {
    observe_state(robot, observation);
    if (wrench_size_ > 0) observation.put_clipped(robot[kCfrcExt], wrench_size_, force_range_);
  }

  Outcome score(const Robot& robot, Output info) const override {
    const double* position = robot[kXpos] + 3 * torso_;
    double contact = 0;
    for (std::size_t i = 0; i < wrench_size_; ++i) {
      const double force = std::clamp(robot[kCfrcExt][i], force_range_[0], force_range_[1]);
      contact -= contact_weight_ * force * force;
    }
    const bool healthy = healthy_height_[0] <= robot.qpos[2] && robot.qpos[2] <= healthy_height_[1];
    const double forward = velocity(robot, position, 0);
    const double ctrl = ctrl_reward(robot);
    const double survive = survival_.reward(healthy);
    put_travel(robot, position, info);
    // With contact forces, v4 reports their cost under the name of the control cost.
    info.put(forward, forward, wrench_size_ > 0 ? contact : ctrl, survive);
    return {forward + survive + ctrl + contact, survival_.ends(healthy)};
  }

  void remember(const Robot& robot) const override {
    std::copy_n(robot[kXpos] + 3 * torso_, 2, robot.memory);
  }

 private:
  Survival survival_;
  int torso_;
  std::size_t wrench_size_;  // 0 unless contact forces are used
  double contact_weight_;
  Interval healthy_height_, force_range_;
};

class Humanoid final : public Traveller {
 public:
  explicit Humanoid(Setup& setup)
      : Traveller(setup, 0.1, 0.01, VelocityNoise::kUniform, 2),
        survival_(setup, 5),
        bodies_(setup.nbody),
        forward_weight_(setup.number("forward_reward_weight", 1.25)),
        healthy_height_(setup.interval("healthy_z_range", {1, 2})) {
    readouts = {kCenterOfMass, kCinert, kCvel, kQfrcActuator, kCfrcExt};
    terms.insert(terms.end(), {{"cinert", 10 * bodies_},
                               {"cvel", 6 * bodies_},
                               {"qfrc_actuator", setup.nv},
                               {"cfrc_ext", 6 * bodies_}});
    declare_travel_infos();
    declare_reward_infos({"reward_linvel", "forward_reward", "reward_quadctrl", "reward_alive"});
  }

  void observe(const Robot& robot, Output observation) const override {
    observe_state(robot, observation);
    observation.put_all(robot[kCinert], 10 * bodies_);
    observation.put_all(robot[kCvel], 6 * bodies_);
    observation.put_all(robot[kQfrcActuator], robot.qvel.size());
    observation.put_all(robot[kCfrcExt], 6 * bodies_);
  }

  Outcome score(const Robot& robot, Output info) const override {
    const bool healthy = strictly_within(robot.qpos[2], healthy_height_);
    const double forward = forward_weight_ * velocity(robot, robot[kCenterOfMass], 0);
    const double ctrl = ctrl_reward(robot);
    const double survive = survival_.reward(healthy);
    put_travel(robot, robot[kCenterOfMass], info);
    info.put(forward, forward, ctrl, survive);
    return {forward + survive + ctrl, survival_.ends(healthy)};
  }

  void remember(const Robot& robot) const override {
    std::copy_n(robot[kCenterOfMass], 2, robot.memory);
  }

 private:
  Survival survival_;
  std::size_t bodies_;
  double forward_weight_;
  Interval healthy_height_;
};

// A robot in a plane, whose position is the start of qpos.
class Runner : public Traveller {
 public:
  void before_step(const Robot& robot) const override {
    std::copy_n(robot.qpos.data(), 2, robot.memory);
  }

 protected:
  template <class... Arguments>
  explicit Runner(Setup& setup, Arguments... arguments)
      : Traveller(setup, arguments...), forward_weight_(setup.number("forward_reward_weight", 1)) {}

  double speed(const Robot& robot) const { return velocity(robot, robot.qpos.data(), 0); }
  double forward_reward(const Robot& robot) const { return forward_weight_ * speed(robot); }

 private:
  double forward_weight_;
};

class HalfCheetah final : public Runner {
 public:
  explicit HalfCheetah(Setup& setup) : Runner(setup, 0.1, 0.1, VelocityNoise::kNormal, 1) {
    declare_step_infos({"x_position", "x_velocity"});
    declare_reward_infos({"reward_run", "reward_ctrl"});
  }

  Outcome score(const Robot& robot, Output info) const override {
    const double forward = forward_reward(robot);
    const double ctrl = ctrl_reward(robot);
    info.put(robot.qpos[0], speed(robot), forward, ctrl);
    return {forward + ctrl};
  }
};

class Swimmer final : public Runner {
 public:
  explicit Swimmer(Setup& setup) : Runner(setup, 1e-4, 0.1, VelocityNoise::kUniform, 2) {
    declare_travel_infos();
    declare_reward_infos({"reward_fwd", "forward_reward", "reward_ctrl"});
  }

  Outcome score(const Robot& robot, Output info) const override {
    const double forward = forward_reward(robot);
    const double ctrl = ctrl_reward(robot);
    put_travel(robot, robot.qpos.data(), info);
    info.put(forward, forward, ctrl);
    return {forward + ctrl};
  }
};

// Hopper and Walker2d.
class Upright final : public Runner {
 public:
  Upright(Setup& setup, Interval height, Interval angle, Interval state)
      : Runner(setup, 1e-3, 5e-3, VelocityNoise::kUniform, 1, 10.0),
        survival_(setup, 1),
        height_(setup.interval("healthy_z_range", height)),
        angle_(setup.interval("healthy_angle_range", angle)),
        state_(state) {
    setup.require_joints(3);
    declare_step_infos({"x_position", "x_velocity"});
  }

  Outcome score(const Robot& robot, Output info) const override {
    const auto moderate = [&](double value) { return strictly_within(value, state_); };
    const bool healthy = strictly_within(robot.qpos[1], height_) &&
                         strictly_within(robot.qpos[2], angle_) &&
                         std::ranges::all_of(robot.qpos.subspan(2), moderate) &&
                         std::ranges::all_of(robot.qvel, moderate);
    info.put(robot.qpos[0], speed(robot));
    return {forward_reward(robot) + survival_.reward(healthy) + ctrl_reward(robot),
            survival_.ends(healthy)};
  }

 private:
  Survival survival_;
  Interval height_, angle_, state_;
};

}  // namespace

std::unique_ptr<Task> make_ant(Setup& setup) { return std::make_unique<Ant>(setup); }
std::unique_ptr<Task> make_humanoid(Setup& setup) { return std::make_unique<Humanoid>(setup); }
std::unique_ptr<Task> make_swimmer(Setup& setup) { return std::make_unique<Swimmer>(setup); }

std::unique_ptr<Task> make_half_cheetah(Setup& setup) {
  return std::make_unique<HalfCheetah>(setup);
}

std::unique_ptr<Task> make_hopper(Setup& setup) {
  return std::make_unique<Upright>(setup, Interval{0.7, kUnbounded}, Interval{-0.2, 0.2},
                                   setup.interval("healthy_state_range", {-100, 100}));
}

std::unique_ptr<Task> make_walker(Setup& setup) {
  return std::make_unique<Upright>(setup, Interval{0.8, 2}, Interval{-1, 1},
                                   Interval{-kUnbounded, kUnbounded});
}

}  // namespace abreast::seals
