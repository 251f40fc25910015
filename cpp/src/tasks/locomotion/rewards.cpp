#include "tasks/locomotion/rewards.h"

#include "control/geometry.h"
#include "model/source.h"
#include "tasks/locomotion/anatomy.h"

namespace abreast::locomotion {
namespace {

enum Term {
  kVelocityTracking,
  kTurnTracking,
  kVerticalVelocity,
  kRocking,
  kHeight,
  kOrientation,
  kPosture,
  kTorque,
  kPower,
  kActionRate,
  kJointLimits,
  kAirTime,
  kFootSlip,
  kFootImpact,
  kGait,
  kUnwantedContact,
  kSurvival,
  kTermination,
};

// In the order of Term.
constexpr std::string_view kNames[] = {"velocity_tracking", "turn_tracking", "vertical_velocity",
                                       "rocking",           "height",        "orientation",
                                       "posture",           "torque",        "power",
                                       "action_rate",       "joint_limits",  "air_time",
                                       "foot_slip",         "foot_impact",   "gait",
                                       "unwanted_contact",  "survival",      "termination"};

constexpr double kLeastCommand = 0.1;  // below this size, a command means "stand"

double square(double x) { return x * x; }
using control::indicator;

// In two halves, so that an addition need not wait for the one before.
template <class Each>
double sum(std::size_t count, Each each) {
  double even = 0;
  double odd = 0;
  std::size_t i = 0;
  for (; i + 1 < count; i += 2) {
    even += each(i);
    odd += each(i + 1);
  }
  return even + odd + (i < count ? each(i) : 0);
}

// Takes the terms in the order of Term. One that has no weight is neither computed nor written.
struct Tally {
  template <class Value>
  void add(Term term, Value value) {
    if (weights[term] != 0) total += * next++ = weights[term] * value();
  }

  const double* weights;
  double* next;
  double total = 0;
};

void add_base_terms(const LocomotionSettings& settings, const LocomotionState& state,
                    Tally& tally) {
  const std::span<const double> command = state.readings.command;
  const std::span<const double> velocity = state.readings.base_velocity;
  const std::array<double, 3>& spin = state.base_angular_velocity;
  const double sharpness = 1 / square(settings.rewards.tracking_width);
  tally.add(kVelocityTracking, [&] {
    return std::exp(-sharpness *
                    (square(command[0] - velocity[0]) + square(command[1] - velocity[1])));
  });
  tally.add(kTurnTracking, [&] { return std::exp(-sharpness * square(command[2] - spin[2])); });
  tally.add(kVerticalVelocity, [&] { return square(velocity[2]); });
  tally.add(kRocking, [&] { return square(spin[0]) + square(spin[1]); });
  tally.add(kHeight,
            [&] { return square(state.readings.base_height[0] / settings.robot.height - 1); });
  tally.add(kOrientation,
            [&] { return square(state.base_gravity[0]) + square(state.base_gravity[1]); });
}

void add_foot_terms(const LocomotionSettings::Rewards& settings, const LocomotionState& state,
                    const Stride& stride, Tally& tally) {
  const Readings& now = state.readings;
  const std::size_t feet = now.air_times.size();
  const bool moving =
      sum(3, [&](std::size_t i) { return square(now.command[i]); }) > square(kLeastCommand);
  double air_time = 0;
  double slip = 0;
  double impact = 0;
  for (std::size_t i = 0; i < feet; ++i) {
    const double touches = indicator(now.air_times[i] <= 0);
    const double lands = touches * indicator(stride.earlier_air_times[i] > 0);
    const double aim = settings.air_time;
    air_time += lands * (std::min(stride.earlier_air_times[i], 2 * aim) - aim);
    slip +=
        touches * (square(state.foot_velocities[3 * i]) + square(state.foot_velocities[3 * i + 1]));
    const double climb = stride.earlier_climbs[i];
    impact += lands * square((climb - std::abs(climb)) / 2);
  }
  tally.add(kAirTime, [&] { return moving ? air_time : 0; });
  tally.add(kFootSlip, [&] { return slip; });
  tally.add(kFootImpact, [&] { return impact; });
  tally.add(kGait, [&] {
    const double agreeing = sum(feet, [&](std::size_t i) {
      const bool stance = control::fraction(stride.phase + settings.gait_offsets[i]) < 0.5;
      return indicator((stance || !moving) == (now.air_times[i] <= 0));
    });
    return agreeing / static_cast<double>(feet);
  });
}

}  // namespace

Judge::Judge(const LocomotionSettings& settings)
    : settings_(settings),
      weights_(std::size(kNames)),
      most_gravity_z_(settings.terminations.tilt < std::numbers::pi
                          ? -std::cos(settings.terminations.tilt)
                          : kUnlimited) {
  const LocomotionSettings::Rewards& rewards = settings.rewards;
  for (const auto& [name, weight] : rewards.weights) {
    const std::string_view* found = std::ranges::find(kNames, name);
    require(found != std::end(kNames), "there is no reward term " + quote(name));
    weights_[found - kNames] = weight;
  }
  require(weights_[kGait] == 0 || rewards.gait_offsets.size() == settings.control.feet.size(),
          "the gait reward needs an offset for each foot");
  for (const JointControl& joint : settings.control.joints) {
    const bool limited = joint.low > -kUnlimited && joint.high < kUnlimited;
    const double inset = limited ? (1 - rewards.soft_limit) * (joint.high - joint.low) / 2 : 0;
    defaults_.push_back(joint.default_position);
    soft_low_.push_back(joint.low + inset);
    soft_high_.push_back(joint.high - inset);
  }
}

std::vector<std::string> Judge::names() const {
  std::vector<std::string> names;
  for (std::size_t term = 0; term < weights_.size(); ++term) {
    if (weights_[term] != 0) names.emplace_back(kNames[term]);
  }
  return names;
}

double Judge::reward(const LocomotionState& state, const Stride& stride, double* terms) const {
  const Readings& now = state.readings;
  Tally tally{weights_.data(), terms};
  add_base_terms(settings_, state, tally);
  const auto add_joints = [&](Term term, auto each) {
    tally.add(term, [&] { return sum(defaults_.size(), each); });
  };
  add_joints(kPosture,
             [&](std::size_t i) { return square(now.joint_positions[i] - defaults_[i]); });
  add_joints(kTorque, [&](std::size_t i) { return square(now.joint_efforts[i]); });
  add_joints(kPower, [&](std::size_t i) {
    return std::abs(now.joint_efforts[i] * now.joint_velocities[i]);
  });
  add_joints(kActionRate,
             [&](std::size_t i) { return square(now.last_action[i] - state.previous_action[i]); });
  add_joints(kJointLimits, [&](std::size_t i) {
    const double position = now.joint_positions[i];
    return std::abs(position - control::clip(position, soft_low_[i], soft_high_[i]));
  });
  add_foot_terms(settings_.rewards, state, stride, tally);
  tally.add(kUnwantedContact, [&] { return state.unwanted_contacts; });
  tally.add(kSurvival, [&] { return indicator(!stride.terminated); });
  tally.add(kTermination, [&] { return indicator(stride.terminated); });
  return tally.total;
}

bool Judge::has_failed(const LocomotionState& state, bool hit_fragile) const {
  const LocomotionSettings::Terminations& limits = settings_.terminations;
  const Readings& now = state.readings;
  if (hit_fragile || state.base_gravity[2] > most_gravity_z_ || now.base_height[0] < limits.height)
    return true;
  if (limits.joint_overshoot >= kUnlimited && limits.joint_speed >= kUnlimited) return false;
  for (std::size_t i = 0; i < defaults_.size(); ++i) {
    const JointControl& joint = settings_.control.joints[i];
    const double position = now.joint_positions[i];
    if (std::max(joint.low - position, position - joint.high) > limits.joint_overshoot ||
        std::abs(now.joint_velocities[i]) > limits.joint_speed * joint.speed_limit)
      return true;
  }
  return false;
}

}  // namespace abreast::locomotion
