#include <stdexcept>

#include "abreast/control.h"
#include "control/attitude_filter.h"

namespace abreast {
namespace {

using namespace control;
using Reading = std::span<const double> Readings::*;

constexpr int kMostHistory = 1000;
constexpr std::size_t kFilterAt = 1;  // in the state, after the phase

// How a term is made from its reading.
enum class Rule {
  kCopy,
  kOrientation,
  kGravity,
  kAttitude,
  kFilteredGravity,
  kOffset,
  kContact,
  kClock
};
// A width that the settings give.
enum Width : int { kJoints = -1, kFeet = -2, kScan = -3 };

struct Kind {
  std::string_view name;
  int width;
  std::string_view unit;
  Reading reading;
  Rule rule = Rule::kCopy;
  bool privileged = false;
};

constexpr Kind kKinds[] = {
    {"angular_velocity", 3, "rad/s", &Readings::angular_velocity},
    {"acceleration", 3, "m/s^2", &Readings::acceleration},
    {"orientation", 4, "1", &Readings::orientation, Rule::kOrientation},
    {"projected_gravity", 3, "1", &Readings::orientation, Rule::kGravity},
    {"filtered_orientation", 4, "1", nullptr, Rule::kAttitude},
    {"filtered_gravity", 3, "1", nullptr, Rule::kFilteredGravity},
    {"joint_positions", kJoints, "rad", &Readings::joint_positions, Rule::kOffset},
    {"joint_velocities", kJoints, "rad/s", &Readings::joint_velocities},
    {"joint_efforts", kJoints, "N m", &Readings::joint_efforts},
    {"foot_contacts", kFeet, "1", &Readings::foot_forces, Rule::kContact},
    {"foot_forces", kFeet, "N", &Readings::foot_forces},
    {"command", 3, "m/s, m/s, rad/s", &Readings::command},
    {"last_action", kJoints, "1", &Readings::last_action},
    {"gait_clock", 2, "1", nullptr, Rule::kClock},
    {"base_velocity", 3, "m/s", &Readings::base_velocity, Rule::kCopy, true},
    {"base_height", 1, "m", &Readings::base_height, Rule::kCopy, true},
    {"height_scan", kScan, "m", &Readings::height_scan, Rule::kCopy, true},
    {"foot_heights", kFeet, "m", &Readings::foot_heights, Rule::kCopy, true},
    {"air_times", kFeet, "s", &Readings::air_times, Rule::kCopy, true},
};

std::size_t width_of(const Kind& kind, const ControlSettings& settings) {
  if (kind.width == kJoints) return settings.joints.size();
  if (kind.width == kFeet) return settings.feet.size();
  return kind.width == kScan ? std::max(0, settings.scan_size) : kind.width;
}

Observer::Term make_term(const TermSettings& term, const ControlSettings& settings) {
  const Kind* kind = std::ranges::find(kKinds, term.name, &Kind::name);
  if (kind == std::end(kKinds)) {
    throw std::invalid_argument("there is no observation term '" + term.name + "'");
  }
  if (!std::isfinite(term.scale) || !(term.clip > 0) || term.history < 1 ||
      term.history > kMostHistory) {
    throw std::invalid_argument("observation term '" + term.name +
                                "' needs a finite scale, a positive clip and a history from 1 to " +
                                std::to_string(kMostHistory));
  }
  return {term, width_of(*kind, settings), kind->unit, kind->privileged,
          static_cast<int>(kind - kKinds)};
}

// Of the two quaternions of a rotation, the one whose w is not negative.
Rotation canonical(const Rotation& q) {
  return q[0] < 0 ? Rotation{-q[0], -q[1], -q[2], -q[3]} : q;
}

}  // namespace

Observer::Observer(const ControlSettings& settings)
    : period_(settings.period),
      contact_force_(settings.contact_force),
      phase_step_(settings.period * settings.gait_frequency),
      filter_gain_(settings.filter_gain),
      filter_bias_gain_(settings.filter_bias_gain) {
  if (!(phase_step_ >= 0 && phase_step_ <= 1)) {
    throw std::invalid_argument("the gait frequency must be from 0 up to the control frequency");
  }
  for (const JointControl& joint : settings.joints)
    default_positions_.push_back(joint.default_position);
  for (const TermSettings& wanted : settings.terms) {
    const Term& term = terms_.emplace_back(make_term(wanted, settings));
    size_ += term.width * wanted.history;
    const Rule rule = kKinds[term.kind].rule;
    filters_ = filters_ || rule == Rule::kAttitude || rule == Rule::kFilteredGravity;
  }
}

bool Observer::needs(Reading reading) const noexcept {
  if (filters_ && (reading == &Readings::angular_velocity || reading == &Readings::acceleration))
    return true;
  return std::ranges::any_of(
      terms_, [&](const Term& term) { return kKinds[term.kind].reading == reading; });
}

[[gnu::always_inline]] inline void Observer::measure(const Term& term, const Readings& readings,
                                                     const double* state,
                                                     double* __restrict values) const noexcept {
  const Kind& kind = kKinds[term.kind];
  const double* read = kind.reading == nullptr ? nullptr : (readings.*kind.reading).data();
  const double scale = term.settings.scale;
  const double most = term.settings.clip;
  const auto put = [&](std::size_t count, auto value) {
    for (std::size_t i = 0; i < count; ++i) values[i] = clip(value(i) * scale, -most, most);
  };
  const auto put_all = [&](const auto& array) {
    put(array.size(), [&](std::size_t i) { return array[i]; });
  };
  switch (kind.rule) {
    case Rule::kCopy:
      return put(term.width, [&](std::size_t i) { return read[i]; });
    case Rule::kOffset:
      return put(term.width, [&](std::size_t i) { return read[i] - default_positions_[i]; });
    case Rule::kContact:
      return put(term.width, [&](std::size_t i) { return indicator(read[i] > contact_force_); });
    case Rule::kOrientation:
      return put_all(canonical(rotation_at(read)));
    case Rule::kGravity:
      return put_all(down_in(rotation_at(read)));
    case Rule::kAttitude:
      return put_all(canonical(rotation_at(state + kFilterAt)));
    case Rule::kFilteredGravity:
      return put_all(down_in(rotation_at(state + kFilterAt)));
    case Rule::kClock:
      return put_all(on_circle(state[0]));
  }
}

void Observer::start(const Readings& readings, std::span<double> state) const noexcept {
  state[0] = 0;
  (filters_ ? AttitudeFilter::starting_from(vector_at(readings.acceleration.data()))
            : AttitudeFilter{})
      .store(&state[kFilterAt]);
  double* next = state.data() + kOwnSize;
  for (const Term& term : terms_) {
    const double* first = next;
    measure(term, readings, state.data(), next);
    next += term.width;
    for (int i = 1; i < term.settings.history; ++i) next = std::copy_n(first, term.width, next);
  }
}

void Observer::update(const Readings& readings, std::span<double> state) const noexcept {
  state[0] = fraction(state[0] + phase_step_);
  if (filters_) {
    AttitudeFilter filter = AttitudeFilter::load(&state[kFilterAt]);
    filter.update(vector_at(readings.angular_velocity.data()),
                  vector_at(readings.acceleration.data()), period_, filter_gain_,
                  filter_bias_gain_);
    filter.store(&state[kFilterAt]);
  }
  double* next = state.data() + kOwnSize;
  for (const Term& term : terms_) {
    if (term.settings.history > 1)
      next = std::copy(next + term.width, next + term.width * term.settings.history, next);
    measure(term, readings, state.data(), next);
    next += term.width;
  }
}

}  // namespace abreast
