#include "supervisor/bound_policy.h"

#include <algorithm>
#include <stdexcept>

namespace abreast::supervisor {
namespace {

const JointControl* find_joint(const Policy& policy, const std::string& name) {
  const std::optional<ControlSettings>& control = policy.settings().control;
  if (!control) return nullptr;
  const auto found = std::ranges::find(control->joints, name, &JointControl::name);
  return found == control->joints.end() ? nullptr : &*found;
}

std::vector<std::string> driven_by(const Policy& policy, std::vector<std::string> names) {
  std::erase_if(names, [&](const std::string& name) { return !find_joint(policy, name); });
  return names;
}

std::vector<std::string> terms_of(const Policy& policy, std::vector<std::string> names) {
  std::erase_if(names, [&](const std::string& name) {
    return !policy.program() || !policy.program()->observe.output("term." + name);
  });
  return names;
}

}  // namespace

BoundPolicy::BoundPolicy(const Policy& policy, const std::vector<std::string>& joint_names,
                         const std::vector<std::string>& foot_names,
                         const SupervisorSettings& settings)
    : input_names_(terms_of(policy, settings.inputs)),
      controller_(policy, driven_by(policy, joint_names), foot_names, input_names_),
      positions_(controller_.commands().size()),
      velocities_(positions_),
      efforts_(positions_),
      inputs_(input_names_.size()) {
  for (const std::string& name : input_names_)
    input_places_.push_back(std::ranges::find(settings.inputs, name) - settings.inputs.begin());
  std::size_t driven = 0;
  for (const std::string& name : joint_names) {
    JointControl joint{.name = name};
    const JointControl* own = find_joint(policy, name);
    if (own) {
      joint = *own;
    } else if (settings.held_positions.contains(name)) {
      joint.default_position = settings.held_positions.at(name);
    }
    if (!joint.wheel) joint.stiffness = std::max(joint.stiffness, settings.min_stiffness);
    joint.damping = std::max(joint.damping, settings.min_damping);
    const bool is_limp = joint.stiffness == 0 && !joint.wheel;
    if (is_limp || joint.damping == 0) {
      throw std::invalid_argument("the policy gives joint '" + name + "' no " +
                                  (is_limp ? "stiffness to stand with: set min_stiffness"
                                           : "damping to stop with: set min_damping"));
    }
    joints_.push_back(joint);
    slots_.push_back(own ? driven++ : kNotDriven);
  }
}

TickStatus BoundPolicy::tick(const Readings& readings) noexcept {
  // A reading of the wrong size becomes an empty one, which the controller refuses if it needs it.
  const auto gather = [&](std::span<const double> all, std::span<double> own) {
    if (all.size() != slots_.size()) return std::span<double>();
    for (std::size_t joint = 0; joint < slots_.size(); ++joint)
      if (drives(joint)) own[slots_[joint]] = all[joint];
    return own;
  };
  Readings own = readings;
  own.joint_positions = gather(readings.joint_positions, positions_);
  own.joint_velocities = gather(readings.joint_velocities, velocities_);
  own.joint_efforts = gather(readings.joint_efforts, efforts_);
  std::ranges::transform(input_places_, inputs_.begin(), [&](std::size_t place) {
    return place < readings.inputs.size() ? readings.inputs[place] : std::span<const double>();
  });
  own.inputs = inputs_;
  return controller_.tick(own);
}

}  // namespace abreast::supervisor
