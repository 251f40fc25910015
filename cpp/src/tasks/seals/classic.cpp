// CartPole and MountainCar with a fixed horizon. Each integrates its own equations in prepare(),
// always in double, and takes no step of the physics.
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "tasks/seals/seals.h"

namespace abreast::seals {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

class Classic : public Task {
 public:
  // The start state is drawn by enter(), which can see the memory.
  void reset(Random& /*random*/, std::span<double> /*qpos*/,
             std::span<double> /*qvel*/) const override {}

 protected:
  // kStartRange is 1, low and high while a caller wants other start states than the usual ones.
  enum Memory { kAction, kStartRange, kOwn = kStartRange + 3, kMemorySize };

  Classic(Setup& setup, std::size_t joints, int actions) : actions_(actions) {
    setup.require(setup.nq == joints && setup.nv == joints,
                  "exactly " + std::to_string(joints) + " slides or hinges");
    if (setup.frame_skip != 1)
      throw std::invalid_argument("CartPole and MountainCar take action_repeat, not frame_skip");
    setup.frame_skip = 0;
    memory_size = kMemorySize;
    action_bounds = {{0, actions - 1.0}};
    states = {{"start_range", kStartRange, 3, true}};
  }

  // The nearest of the actions 0, 1, ...
  double choice(const Robot& robot) const {
    return std::clamp(std::floor(robot.memory[kAction] + 0.5), 0.0, actions_ - 1.0);
  }

  static double draw(const Robot& robot, Interval usual) {
    const double* asked = robot.memory + kStartRange;
    return asked[0] != 0 ? robot.random.uniform(asked[1], asked[2])
                         : robot.random.uniform(usual[0], usual[1]);
  }

 private:
  int actions_;
};

// The frictionless equations of Barto, Sutton and Anderson (1983), by Euler's method. qpos is the
// cart's position in m and the pole's angle from upright in rad.
class CartPole final : public Classic {
 public:
  explicit CartPole(Setup& setup) : Classic(setup, 2, 2) {
    // seals accepts this keyword, and then computes a reward of its own.
    setup.flag("sutton_barto_reward", false);
    terms = {{"position", 1, "m"},
             {"velocity", 1, "m/s"},
             {"angle", 1, "rad"},
             {"angular_velocity", 1, "rad/s"}};
  }

  void after_reset(const Robot& robot) const override {
    for (double& value : robot.qpos) value = draw(robot, {-0.05, 0.05});
    for (double& value : robot.qvel) value = draw(robot, {-0.05, 0.05});
  }

  void before_step(const Robot& robot) const override {
    const double sine = std::sin(robot.qpos[1]);
    const double cosine = std::cos(robot.qpos[1]);
    const double spin = robot.qvel[1];
    const double force = choice(robot) == 1 ? kForce : -kForce;
    const double push = (force + kPoleMoment * (spin * spin) * sine) / kMass;
    const double angular_acceleration =
        (kGravity * sine - cosine * push) /
        (kHalfLength * (4.0 / 3 - kPoleMass * (cosine * cosine) / kMass));
    const double acceleration = push - kPoleMoment * angular_acceleration * cosine / kMass;
    const std::array<double, 4> next = {
        robot.qpos[0] + kPeriod * robot.qvel[0], wrapped(robot.qpos[1] + kPeriod * spin),
        robot.qvel[0] + kPeriod * acceleration, spin + kPeriod * angular_acceleration};
    const bool sound = std::ranges::all_of(
        next, [](double value) { return std::abs(value) <= std::numeric_limits<float>::max(); });
    robot.memory[kDiverged] = sound ? 0 : 1;
    if (!sound) return;
    std::copy_n(next.begin(), 2, robot.qpos.begin());
    std::copy_n(next.begin() + 2, 2, robot.qvel.begin());
  }

  void observe(const Robot& robot, Output observation) const override {
    observation.put(robot.qpos[0], robot.qvel[0], robot.qpos[1], robot.qvel[1]);
  }

  // A reward that is not finite tells the episode loop of a divergence.
  Outcome score(const Robot& robot, Output /*info*/) const override {
    if (robot.memory[kDiverged] != 0) return {kNotANumber};
    const bool balanced = std::abs(robot.qpos[0]) < kTrackEnd && std::abs(robot.qpos[1]) < kTilt;
    return {balanced ? 1.0 : 0.0};
  }

 private:
  static constexpr int kDiverged = kOwn;
  static constexpr double kPeriod = 0.02, kGravity = 9.8, kForce = 10;
  static constexpr double kPoleMass = 0.1, kMass = kPoleMass + 1, kHalfLength = 0.5;
  static constexpr double kPoleMoment = kPoleMass * kHalfLength;
  static constexpr double kTrackEnd = 2.4, kTilt = 12 * kPi / 180;

  // Into [-pi, pi].
  static double wrapped(double angle) {
    const double turned = std::fmod(angle + kPi, 2 * kPi);
    return (turned < 0 ? turned + 2 * kPi : turned) - kPi;
  }
};

// Moore's (1990) car, whose time is counted in steps. The goal leads to an absorbing state.
class MountainCar final : public Classic {
 public:
  explicit MountainCar(Setup& setup)
      : Classic(setup, 1, 3),
        goal_velocity_(setup.number("goal_velocity", 0)),
        absorb_position_(setup.number("absorb_position", kNotANumber)),
        absorb_velocity_(setup.number("absorb_velocity", kNotANumber)) {
    terms = {{"position", 1}, {"velocity", 1}};
  }

  void after_reset(const Robot& robot) const override { robot.qpos[0] = draw(robot, {-0.6, -0.4}); }
  void after_set_state(const Robot& robot) const override { robot.memory[kPhase] = kDriving; }

  void before_step(const Robot& robot) const override {
    double& position = robot.qpos[0];
    double& velocity = robot.qvel[0];
    if (robot.memory[kPhase] != kDriving) {
      robot.memory[kPhase] = kAbsorbed;
      if (!std::isnan(absorb_position_)) position = absorb_position_;
      if (!std::isnan(absorb_velocity_)) velocity = absorb_velocity_;
      return;
    }
    velocity += (choice(robot) - 1) * kForce - kGravity * std::cos(3 * position);
    velocity = std::clamp(velocity, -kTopSpeed, kTopSpeed);
    position = std::clamp(position + velocity, kLeftWall, kRightEnd);
    if (position == kLeftWall && velocity < 0) velocity = 0;
    if (position >= kGoal && velocity >= goal_velocity_) robot.memory[kPhase] = kArriving;
  }

  void observe(const Robot& robot, Output observation) const override {
    observation.put(robot.qpos[0], robot.qvel[0]);
  }

  Outcome score(const Robot& robot, Output /*info*/) const override {
    if (!std::isfinite(robot.qpos[0])) return {kNotANumber};
    return {robot.memory[kPhase] == kAbsorbed ? 0.0 : -1.0};
  }

 private:
  static constexpr int kPhase = kOwn;
  static constexpr double kDriving = 0, kArriving = 1, kAbsorbed = 2;
  static constexpr double kForce = 0.001, kGravity = 0.0025, kTopSpeed = 0.07;
  static constexpr double kLeftWall = -1.2, kGoal = 0.5, kRightEnd = 0.6;

  double goal_velocity_;
  double absorb_position_, absorb_velocity_;  // NaN: as the car arrived
};

}  // namespace

std::unique_ptr<Task> make_cart_pole(Setup& setup) { return std::make_unique<CartPole>(setup); }

std::unique_ptr<Task> make_mountain_car(Setup& setup) {
  return std::make_unique<MountainCar>(setup);
}

}  // namespace abreast::seals
