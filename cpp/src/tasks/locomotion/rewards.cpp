#include "tasks/locomotion/rewards.h"

#include "control/geometry.h"
#include "model/source.h"
#include "tasks/locomotion/anatomy.h"

namespace abreast::locomotion {

enum class Judge::Term : int {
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

namespace {

// In the order of Term.
constexpr std::string_view kNames[] = {"velocity_tracking", "turn_tracking", "vertical_velocity",
                                       "rocking",           "height",        "orientation",
                                       "posture",           "torque",        "power",
                                       "action_rate",       "joint_limits",  "air_time",
                                       "foot_slip",         "foot_impact",   "gait",
                                       "unwanted_contact",  "survival",      "termination"};

constexpr double kLeastCommand = 0.1;  // below this size, a command means "stand"

double square(double x) { return x * x; }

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

}  // namespace

Judge::Judge(const LocomotionSettings& settings)
    : settings_(settings),
      most_gravity_z_(settings.terminations.tilt < std::numbers::pi
                          ? -std::cos(settings.terminations.tilt)
                          : kUnlimited) {
  const LocomotionSettings::Rewards& rewards = settings.rewards;
  for (const auto& [name, weight] : rewards.weights) {
    const std::string_view* found = std::ranges::find(kNames, name);
    require(found != std::end(kNames), "there is no reward term " + quote(name));
    if (weight != 0) weights_.emplace_back(static_cast<Term>(found - kNames), weight);
  }
  std::ranges::sort(weights_);
  const bool paced = std::ranges::count(weights_, Term::kGait, &std::pair<Term, double>::first) > 0;
  require(!paced || rewards.gait_offsets.size() == settings.control.feet.size(),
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
  names.reserve(weights_.size());
  for (const auto& entry : weights_) names.emplace_back(kNames[static_cast<int>(entry.first)]);
  return names;
}

inline double Judge::foot_value(Term term, const LocomotionState& state,
                                const Stride& stride) const {
  const Readings& now = state.readings;
  const std::size_t feet = now.foot_forces.size();
  // Factors of 0 or 1, since a branch on a contact is mispredicted half the time.
  const auto touches = [&](std::size_t i) { return static_cast<double>(now.air_times[i] == 0); };
  const auto lands = [&](std::size_t i) {
    return touches(i) * static_cast<double>(stride.earlier_air_times[i] > 0);
  };
  const auto moving = [&] {
    return sum(3, [&](std::size_t i) { return square(now.command[i]); }) > square(kLeastCommand);
  };
  switch (term) {
    case Term::kAirTime:
      return !moving() ? 0 : sum(feet, [&](std::size_t i) {
        const double aim = settings_.rewards.air_time;
        return lands(i) * (std::min(stride.earlier_air_times[i], 2 * aim) - aim);
      });
    case Term::kFootSlip:
      return sum(feet, [&](std::size_t i) {
        const double* velocity = &state.foot_velocities[3 * i];
        return touches(i) * (square(velocity[0]) + square(velocity[1]));
      });
    case Term::kFootImpact:
      return sum(feet, [&](std::size_t i) {
        return lands(i) * square(std::min(stride.earlier_climbs[i], 0.0));
      });
    default: {
      const bool walks = moving();
      const double agreeing = sum(feet, [&](std::size_t i) {
        const double phase = control::fraction(stride.phase + settings_.rewards.gait_offsets[i]);
        return !walks || phase < 0.5 ? touches(i) : 1 - touches(i);
      });
      return agreeing / static_cast<double>(feet);
    }
  }
}

inline double Judge::value(Term term, const LocomotionState& state, const Stride& stride) const {
  const Readings& now = state.readings;
  const std::size_t joints = defaults_.size();
  const auto tracking = [&](double squared_error) {
    return std::exp(-squared_error / square(settings_.rewards.tracking_width));
  };
  switch (term) {
    case Term::kVelocityTracking:
      return tracking(square(now.command[0] - now.base_velocity[0]) +
                      square(now.command[1] - now.base_velocity[1]));
    case Term::kTurnTracking:
      return tracking(square(now.command[2] - state.base_angular_velocity[2]));
    case Term::kVerticalVelocity:
      return square(now.base_velocity[2]);
    case Term::kRocking:
      return square(state.base_angular_velocity[0]) + square(state.base_angular_velocity[1]);
    case Term::kHeight:
      return square(now.base_height[0] / settings_.robot.height - 1);
    case Term::kOrientation:
      return square(state.base_gravity[0]) + square(state.base_gravity[1]);
    case Term::kPosture:
      return sum(joints,
                 [&](std::size_t i) { return square(now.joint_positions[i] - defaults_[i]); });
    case Term::kTorque:
      return sum(joints, [&](std::size_t i) { return square(now.joint_efforts[i]); });
    case Term::kPower:
      return sum(joints, [&](std::size_t i) {
        return std::abs(now.joint_efforts[i] * now.joint_velocities[i]);
      });
    case Term::kActionRate:
      return sum(joints, [&](std::size_t i) {
        return square(now.last_action[i] - state.previous_action[i]);
      });
    case Term::kJointLimits:
      return sum(joints, [&](std::size_t i) {
        const double position = now.joint_positions[i];
        return std::abs(position - control::clip(position, soft_low_[i], soft_high_[i]));
      });
    case Term::kUnwantedContact:
      return state.unwanted_contacts;
    case Term::kSurvival:
      return stride.terminated ? 0 : 1;
    case Term::kTermination:
      return stride.terminated ? 1 : 0;
    default:
      return foot_value(term, state, stride);
  }
}

double Judge::reward(const LocomotionState& state, const Stride& stride, double* terms) const {
  double total = 0;
  for (const auto& [term, weight] : weights_)
    total += * terms++ = weight * value(term, state, stride);
  return total;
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
