// Reacher, which brings a fingertip to a target, and Pusher, which pushes a cylinder to one.
// What they must reach slides on the model's last joints.
#include "tasks/gymnasium/common.h"

namespace abreast::gymnasium {
namespace {

constexpr double kVelocityNoise = 0.005;

Vector3 offset_between(const Robot& robot, int from, int to) {
  const double* a = robot[kXpos] + 3 * from;
  const double* b = robot[kXpos] + 3 * to;
  return {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
}

double distance_between(const Robot& robot, int from, int to) {
  return std::sqrt(sum_of_squares(offset_between(robot, from, to)));
}

class Reacher final : public Task {
 public:
  explicit Reacher(Setup& setup)
      : fingertip_(setup.body_named("fingertip")),
        target_(setup.body_named("target")),
        distance_weight_(setup.number("reward_dist_weight", 1)),
        ctrl_weight_(setup.number("reward_control_weight", 1)) {
    setup.require_joints(4);
    readouts = {kXpos};
    terms = {{"cos_angles", 2},
             {"sin_angles", 2},
             {"target", setup.nq - 2},
             {"qvel", 2},
             {"fingertip_offset", 2}};
    declare_reward_infos({"reward_dist", "reward_ctrl"});
  }

  void reset(Random& random, std::span<double> qpos, std::span<double> qvel) const override {
    constexpr double kRadius = 0.2;
    add_uniform(random, qpos, 0.1);
    const std::span<double> target = qpos.last(2);
    do {
      for (double& value : target) value = random.uniform(-kRadius, kRadius);
    } while (distance_from_origin(target) >= kRadius);
    add_uniform(random, qvel.first(qvel.size() - 2), kVelocityNoise);
  }

  void observe(const Robot& robot, Output observation) const override {
    const std::span<const double> q = robot.qpos;
    observation.put(std::cos(q[0]), std::cos(q[1]), std::sin(q[0]), std::sin(q[1]));
    observation.put_all(q.data() + 2, q.size() - 2);
    const Vector3 offset = offset_between(robot, target_, fingertip_);
    observation.put(robot.qvel[0], robot.qvel[1], offset[0], offset[1]);
  }

  Outcome score(const Robot& robot, Output info) const override {
    const double distance = -distance_weight_ * distance_between(robot, target_, fingertip_);
    const double ctrl = -ctrl_weight_ * sum_of_squares(robot.action);
    info.put(distance, ctrl);
    return {distance + ctrl};
  }

 private:
  int fingertip_, target_;
  double distance_weight_, ctrl_weight_;
};

class Pusher final : public Task {
 public:
  explicit Pusher(Setup& setup)
      : tips_(setup.body_named("tips_arm")),
        object_(setup.body_named("object")),
        goal_(setup.body_named("goal")),
        near_weight_(setup.number("reward_near_weight", 0.5)),
        distance_weight_(setup.number("reward_dist_weight", 1)),
        ctrl_weight_(setup.number("reward_control_weight", 0.1)) {
    setup.require_joints(kArmJoints);
    readouts = {kXpos};
    terms = {
        {"qpos", kArmJoints}, {"qvel", kArmJoints}, {"tips_arm", 3}, {"object", 3}, {"goal", 3}};
    declare_reward_infos({"reward_dist", "reward_ctrl", "reward_near"});
  }

  void reset(Random& random, std::span<double> qpos, std::span<double> qvel) const override {
    const std::span<double> object = qpos.last(4).first(2);
    do {
      object[0] = random.uniform(-0.3, 0);
      object[1] = random.uniform(-0.2, 0.2);
    } while (distance_from_origin(object) <= 0.17);
    std::ranges::fill(qpos.last(2), 0);
    add_uniform(random, qvel.first(qvel.size() - 4), kVelocityNoise);
  }

  void observe(const Robot& robot, Output observation) const override {
    observation.put_all(robot.qpos.data(), kArmJoints);
    observation.put_all(robot.qvel.data(), kArmJoints);
    for (const int body : {tips_, object_, goal_}) observation.put_all(robot[kXpos] + 3 * body, 3);
  }

  Outcome score(const Robot& robot, Output info) const override {
    const double distance = -distance_weight_ * distance_between(robot, goal_, object_);
    const double ctrl = -ctrl_weight_ * sum_of_squares(robot.action);
    const double near = -near_weight_ * distance_between(robot, tips_, object_);
    info.put(distance, ctrl, near);
    return {distance + ctrl + near};
  }

 private:
  static constexpr std::size_t kArmJoints = 7;
  int tips_, object_, goal_;
  double near_weight_, distance_weight_, ctrl_weight_;
};

}  // namespace

std::unique_ptr<Task> make_reacher(Setup& setup) { return std::make_unique<Reacher>(setup); }

std::unique_ptr<Task> make_pusher(Setup& setup) { return std::make_unique<Pusher>(setup); }

}  // namespace abreast::gymnasium
