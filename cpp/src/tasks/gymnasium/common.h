// What Gymnasium's v5 robot tasks share, and the function that makes each. A reward adds its parts
// in Gymnasium's order, so that it equals their sum exactly.
#pragma once

#include <cmath>

#include "tasks/setup.h"

namespace abreast::gymnasium {

inline double sum_of_squares(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += value * value;
  return sum;
}

inline bool strictly_within(double value, Interval range) {
  return range[0] < value && value < range[1];
}

inline double distance_from_origin(std::span<const double> qpos) {
  return std::sqrt(sum_of_squares(qpos.first(2)));
}

inline void add_uniform(Random& random, std::span<double> values, double scale) {
  for (double& value : values) value += random.uniform(-scale, scale);
}

// A task whose episodes start near qpos0, and whose observation starts with qpos and qvel.
class StateTask : public Task {
 public:
  enum class VelocityNoise { kUniform, kNormal };
  enum class Position { kHidden, kShown };

  void reset(Random& random, std::span<double> qpos, std::span<double> qvel) const override {
    add_uniform(random, qpos, noise_);
    if (velocity_noise_ == VelocityNoise::kUniform) return add_uniform(random, qvel, noise_);
    for (double& velocity : qvel) velocity += noise_ * random.normal();
  }

  void observe(const Robot& robot, Output observation) const override {
    observe_state(robot, observation);
  }

 protected:
  // `position` says whether the first `horizontal` entries of qpos are observed by default.
  StateTask(Setup& setup, double noise, VelocityNoise velocity_noise, std::size_t horizontal,
            double greatest_speed = kUnbounded, Position position = Position::kHidden)
      : noise_(setup.number("reset_noise_scale", noise)),
        velocity_noise_(velocity_noise),
        greatest_speed_(greatest_speed) {
    setup.require_joints(horizontal + 1);
    if (horizontal > 0 &&
        setup.flag("exclude_current_positions_from_observation", position == Position::kHidden))
      skipped_ = horizontal;
    terms = {{"qpos", setup.nq - skipped_}, {"qvel", setup.nv}};
  }

  void observe_state(const Robot& robot, Output& observation) const {
    observation.put_all(robot.qpos.data() + skipped_, robot.qpos.size() - skipped_);
    observation.put_clipped(robot.qvel.data(), robot.qvel.size(),
                            {-greatest_speed_, greatest_speed_});
  }

 private:
  double noise_;
  VelocityNoise velocity_noise_;
  double greatest_speed_;
  std::size_t skipped_ = 0;
};

std::unique_ptr<Task> make_ant(Setup& setup);
std::unique_ptr<Task> make_half_cheetah(Setup& setup);
std::unique_ptr<Task> make_hopper(Setup& setup);
std::unique_ptr<Task> make_humanoid(Setup& setup);
std::unique_ptr<Task> make_humanoid_standup(Setup& setup);
std::unique_ptr<Task> make_inverted_pendulum(Setup& setup);
std::unique_ptr<Task> make_inverted_double_pendulum(Setup& setup);
std::unique_ptr<Task> make_pusher(Setup& setup);
std::unique_ptr<Task> make_reacher(Setup& setup);
std::unique_ptr<Task> make_swimmer(Setup& setup);
std::unique_ptr<Task> make_walker(Setup& setup);

}  // namespace abreast::gymnasium
