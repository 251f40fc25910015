// A policy's checks, and its way from observations to actions.
#include "abreast/policy.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <stdexcept>

#include "control/actor_program.h"
#include "control/network.h"

namespace abreast {
namespace {

void require(bool condition, const std::string& message) {
  if (!condition) throw std::invalid_argument(message);
}

// The float nearest to a bound, among those on the side of `inside`.
float within(Number bound, float inside) {
  const auto nearest = static_cast<float>(std::clamp<Number>(bound, -FLT_MAX, FLT_MAX));
  const bool is_outside = inside > 0 ? nearest < bound : nearest > bound;
  return is_outside ? std::nextafter(nearest, inside) : nearest;
}

struct Bounds {
  explicit Bounds(const PolicySettings& settings) : squash(settings.squash) {
    const Leaf& box = settings.actions.leaves()[0];
    for (std::size_t i = 0; i < box.size; ++i) {
      require(!squash || (std::isfinite(box.low(i)) && std::isfinite(box.high(i))),
              "squashed actions need finite bounds");
      low.push_back(within(box.low(i), FLT_MAX));
      high.push_back(within(box.high(i), -FLT_MAX));
    }
  }

  float clip(float value, std::size_t i) const {
    return std::min(std::max(value, low[i]), high[i]);
  }

  template <class Value>
  bool apply(const network::Kernel& kernel, std::span<const float> outputs,
             std::span<Value> actions) const noexcept {
    const std::size_t size = low.size();
    if (outputs.size() != actions.size() || outputs.size() % size != 0) return false;
    if (squash) {
      rescale(kernel, outputs, actions);
      return true;
    }
    for (std::size_t row = 0; row < outputs.size(); row += size) {
      for (std::size_t i = 0; i < size; ++i) actions[row + i] = clip(outputs[row + i], i);
    }
    return true;
  }

  template <class Value>
  void rescale(const network::Kernel& kernel, std::span<const float> outputs,
               std::span<Value> actions) const noexcept {
    constexpr std::size_t kChunk = 4 * network::kPanel;
    float chunk[kChunk] = {};
    for (std::size_t first = 0, i = 0; first < outputs.size(); first += kChunk) {
      const std::size_t count = std::min(kChunk, outputs.size() - first);
      std::copy_n(&outputs[first], count, chunk);
      kernel.tanh(chunk, count);
      for (std::size_t k = 0; k < count; ++k, i = i + 1 == low.size() ? 0 : i + 1) {
        const float centre = low[i] / 2 + high[i] / 2, radius = high[i] / 2 - low[i] / 2;
        actions[first + k] = clip(centre + radius * chunk[k], i);
      }
    }
  }

  bool squash;
  std::vector<float> low, high;
};

// A file has no infinity: a limit is stored as kUnlimited, and nothing else may be infinite.
void make_storable(ControlSettings& control) {
  const auto limit = [](double& value) { value = std::clamp(value, -kUnlimited, kUnlimited); };
  limit(control.action_clip);
  for (TermSettings& term : control.terms) limit(term.clip);
  for (JointControl& joint : control.joints) {
    for (double* value : {&joint.effort_limit, &joint.speed_limit, &joint.low, &joint.high,
                          &joint.stall_effort, &joint.no_load_speed})
      limit(*value);
    require(std::isfinite(joint.stiffness) && std::isfinite(joint.damping),
            "joint '" + joint.name + "' needs finite gains");
    require(joint.stiffness >= 0 && joint.damping >= 0 && joint.effort_limit > 0 &&
                joint.stall_effort > 0 && joint.no_load_speed > 0,
            "joint '" + joint.name + "' needs positive limits and no negative gain");
  }
  for (const double value :
       {control.contact_force, control.filter_gain, control.filter_bias_gain}) {
    require(value >= 0 && std::isfinite(value),
            "the contact force and the filter's gains must be finite and not negative");
  }
}

// The programs that the settings have, or stand for.
std::optional<ActorProgram> checked_program(const PolicySettings& settings) {
  require(settings.control || !settings.program, "a policy's programs need its control settings");
  if (!settings.control) return {};
  const ControlSettings& control = *settings.control;
  if (settings.program) control::check_actor_program(*settings.program, control);
  ActorProgram program =
      settings.program ? *settings.program : control::make_actor_program(control);
  require(control.period == settings.period, "the policy's period is not that of its control");
  std::size_t observed = 0;
  for (const control::ActorTerm& term : control::actor_terms(program.observe, control))
    observed += term.width * term.settings.history;
  if (!settings.python_stages.empty()) return program;
  const Program::Input* action = program.act.input("given_action");
  const std::size_t joints = action == nullptr ? 0 : action->size;
  require(joints == settings.actions.size(),
          "there are " + std::to_string(joints) + " joints for an action of " +
              std::to_string(settings.actions.size()) + " values");
  require(observed == settings.observations.size(),
          "the terms give " + std::to_string(observed) + " values for an observation of " +
              std::to_string(settings.observations.size()));
  return program;
}

PolicySettings checked(PolicySettings settings) {
  for (const Layout* layout : {&settings.observations, &settings.actions}) {
    require(layout->size() >= 1 && layout->size() <= Policy::kMaxWidth,
            "an observation or action must have from 1 to " + std::to_string(Policy::kMaxWidth) +
                " values, not " + std::to_string(layout->size()));
  }
  const Space& actions = settings.actions.space();
  require(actions.kind == Space::Kind::box && is_floating(actions.dtype),
          "the action space must be a Box of floating-point numbers");
  require(settings.epsilon >= 0 && std::isfinite(settings.epsilon),
          "epsilon must be finite and not negative");
  require(settings.observation_clip > 0, "observation_clip must be positive");
  require(settings.period >= 0 && std::isfinite(settings.period) && settings.action_repeat >= 1,
          "the period must be finite and not negative, and action_repeat at least 1");
  settings.observation_clip = std::min(settings.observation_clip, kUnlimited);
  if (settings.control) make_storable(*settings.control);
  return settings;
}

PolicyWeights checked(PolicyWeights weights, std::size_t action_size) {
  require(weights.log_std.empty() || weights.log_std.size() == action_size,
          "log_std has " + std::to_string(weights.log_std.size()) + " values, but the action has " +
              std::to_string(action_size));
  require(std::ranges::all_of(weights.log_std, [](float value) { return std::isfinite(value); }),
          "log_std holds NaN or infinity");
  if (weights.normalizer) weights.normalizer->set_frozen(true);
  return weights;
}

template <class Value>
bool run(const Policy& policy, const network::Network& network, std::span<const Value> observations,
         std::span<float> memory, std::span<float> outputs, std::span<float> scratch) noexcept {
  const std::size_t rows = observations.size() / policy.observation_size();
  if (observations.size() != rows * policy.observation_size() ||
      memory.size() != rows * network.memory_size() ||
      outputs.size() != rows * policy.action_size() || scratch.size() < network.scratch_size()) {
    return false;
  }
  network.run(
      {observations.data(), sizeof(Value) == sizeof(double), memory.data(), outputs.data(), rows},
      scratch);
  return true;
}

}  // namespace

struct Policy::Fixed {
  explicit Fixed(PolicySettings given)
      : settings(checked(std::move(given))), program(checked_program(settings)), bounds(settings) {}

  PolicySettings settings;
  std::optional<ActorProgram> program;
  Bounds bounds;
};

struct Policy::Parts {
  Parts(const PolicySettings& settings, PolicyWeights given)
      : weights(checked(std::move(given), settings.actions.size())), network(settings, weights) {}

  PolicyWeights weights;
  network::Network network;
};

Policy::Policy(PolicySettings settings, PolicyWeights weights)
    : Policy(std::make_shared<const Fixed>(std::move(settings)), std::move(weights)) {}

Policy::Policy(std::shared_ptr<const Fixed> fixed, PolicyWeights weights)
    : fixed_(std::move(fixed)),
      parts_(std::make_shared<const Parts>(fixed_->settings, std::move(weights))) {}

Policy Policy::with_weights(PolicyWeights weights) const { return {fixed_, std::move(weights)}; }

const PolicySettings& Policy::settings() const noexcept { return fixed_->settings; }
const PolicyWeights& Policy::weights() const noexcept { return parts_->weights; }
std::size_t Policy::memory_size() const noexcept { return parts_->network.memory_size(); }
std::size_t Policy::scratch_size() const noexcept { return parts_->network.scratch_size(); }

const ActorProgram* Policy::program() const noexcept {
  return fixed_->program ? &*fixed_->program : nullptr;
}

std::vector<std::string> Policy::simulation_only_stages() const {
  std::vector<std::string> stages;
  const std::optional<ControlSettings>& control = settings().control;
  if (control) {
    for (const control::ActorTerm& term : control::actor_terms(program()->observe, *control)) {
      const std::string named = " term '" + term.settings.name + "'";
      if (term.supplied && std::ranges::count(settings().python_stages, "the Python" + named) == 0)
        stages.push_back("the privileged" + named);
    }
  }
  stages.insert(stages.end(), settings().python_stages.begin(), settings().python_stages.end());
  return stages;
}

bool Policy::evaluate(std::span<const float> observations, std::span<float> memory,
                      std::span<float> outputs, std::span<float> scratch) const noexcept {
  return run(*this, parts_->network, observations, memory, outputs, scratch);
}

bool Policy::evaluate(std::span<const double> observations, std::span<float> memory,
                      std::span<float> outputs, std::span<float> scratch) const noexcept {
  return run(*this, parts_->network, observations, memory, outputs, scratch);
}

bool Policy::to_actions(std::span<const float> outputs, std::span<float> actions) const noexcept {
  return fixed_->bounds.apply(parts_->network.kernel(), outputs, actions);
}

bool Policy::to_actions(std::span<const float> outputs, std::span<double> actions) const noexcept {
  return fixed_->bounds.apply(parts_->network.kernel(), outputs, actions);
}

}  // namespace abreast
