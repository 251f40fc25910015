// To add an observation term, add an entry to kKinds. Task files, policies, logs and abreast.terms
// all take it from there.
#include "control/observation_terms.h"

#include <numbers>
#include <stdexcept>

#include "control/attitude_filter.h"

namespace abreast::control {
namespace {

using enum ObservationKind::Width;

constexpr int kMostHistory = 1000;
constexpr bool kPrivileged = true;

// Of the two quaternions of a rotation, the one whose w is not negative.
Values canonical(const Values& q) {
  return tabulate(4, [&](std::size_t i) { return select(q[0] < 0, -q[i], q[i]); });
}

Values gravity_in(const Values& q) { return values_of(down_in(rotation_at(q.data()))); }
Values filter_of(const Observed& o) { return o.view[in_group(o.group, "filter")]; }

Values clock_of(const Observed& o) {
  const Value angle = 2 * std::numbers::pi * o.view[in_group(o.group, "phase")][0];
  return {math::sin(angle), math::cos(angle)};
}

constexpr ObservationKind kKinds[] = {
    {"angular_velocity", 3, "rad/s", "the gyroscope, in the IMU's frame",
     [](const Observed& o) { return o["angular_velocity"]; }},
    {"acceleration", 3, "m/s^2", "the accelerometer, in the IMU's frame: 9.81 upwards at rest",
     [](const Observed& o) { return o["acceleration"]; }},
    {"orientation", 4, "1", "the IMU's frame in the world: w, x, y, z with w not negative",
     [](const Observed& o) { return canonical(o["orientation"]); }},
    {"projected_gravity", 3, "1", "the world's (0, 0, -1) in the IMU's frame",
     [](const Observed& o) { return gravity_in(o["orientation"]); }},
    {"filtered_orientation", 4, "1",
     "the orientation from Mahony's filter on gyroscope and accelerometer; its heading starts at 0",
     [](const Observed& o) { return canonical(filter_of(o)); }},
    {"filtered_gravity", 3, "1", "the projected gravity from that filter",
     [](const Observed& o) { return gravity_in(filter_of(o)); }},
    {"joint_positions", kJoints, "rad", "the encoders, less the standing pose; zero for a wheel",
     [](const Observed& o) {
       const Values positions = o["joint_positions"];
       return tabulate(positions.size(), [&](std::size_t i) {
         const JointControl& joint = o.settings.joints[i];
         return joint.wheel ? 0 : positions[i] - joint.default_position;
       });
     }},
    {"joint_velocities", kJoints, "rad/s", "the joints' speeds",
     [](const Observed& o) { return o["joint_velocities"]; }},
    {"joint_efforts", kJoints, "N m", "what the motors apply",
     [](const Observed& o) { return o["joint_efforts"]; }},
    {"foot_contacts", kFeet, "1", "1 if a foot's force is above `contact_force`, else 0",
     [](const Observed& o) {
       const Values forces = o["foot_forces"];
       return tabulate(forces.size(),
                       [&](std::size_t i) { return forces[i] > o.settings.contact_force; });
     }},
    {"foot_forces", kFeet, "N", "the size of each foot's net contact force",
     [](const Observed& o) { return o["foot_forces"]; }},
    {"command", 3, "m/s, m/s, rad/s", "forward, left and turning, in the base's frame",
     [](const Observed& o) { return o.view["state.command"]; }},
    {"last_action", kJoints, "1", "as clipped; zero at the start",
     [](const Observed& o) { return o.view["action"]; }},
    {"gait_clock", 2, "1", "sine and cosine of 2 pi `gait_frequency` time", clock_of},
    {"base_velocity", 3, "m/s", "of the base's origin, in its frame",
     [](const Observed& o) { return o.view["truth.base_velocity"]; }, kPrivileged},
    {"base_height", 1, "m", "over the ground below",
     [](const Observed& o) { return o.view["truth.base_height"]; }, kPrivileged},
    {"height_scan", kScan, "m",
     "the base's height over the ground at level points that turn with its heading",
     [](const Observed& o) { return o.view["truth.height_scan"]; }, kPrivileged},
    {"foot_heights", kFeet, "m", "of the centre of each foot's outermost geom, over the ground",
     [](const Observed& o) { return o.view["truth.foot_heights"]; }, kPrivileged},
    {"air_times", kFeet, "s", "since each foot's last tick in contact",
     [](const Observed& o) { return o.view["truth.air_times"]; }, kPrivileged},
    {"contact_times", kFeet, "s", "for how long each foot was in contact during the last tick",
     [](const Observed& o) { return o.view["truth.contact_times"]; }, kPrivileged},
    {"step_clock", 2, "1", "the gait clock while the robot is asked to move, and else zero",
     [](const Observed& o) {
       const Values clock = clock_of(o);
       return tabulate(2, [&](std::size_t i) { return clock[i] * asked_to_move(o.view); });
     }},
};

}  // namespace

std::string in_group(Group group, std::string_view name) {
  return (group == Group::kActor ? "actor." : "critic.") + std::string(name);
}

Values velocity_command(View& view) {
  Values values = view["state.command"];
  if (values.size() >= 3) return values;
  throw std::invalid_argument("this term needs a command of three values: forward, left, turning");
}

Value asked_to_move(View& view) {
  constexpr double kLeastCommand = 0.1;  // below this size, a command means "stand"
  const Values c = velocity_command(view);
  return c[0] * c[0] + c[1] * c[1] + c[2] * c[2] > kLeastCommand * kLeastCommand;
}

Values Observed::operator[](const std::string& reading) const {
  return view[(group == Group::kActor ? "readings." : "truth.") + reading];
}

std::size_t ObservationKind::size(const ControlSettings& settings) const {
  if (width == kJoints) return settings.joints.size();
  if (width == kFeet) return settings.feet.size();
  return width == kScan ? std::max(0, settings.scan_size) : width;
}

std::span<const ObservationKind> observation_kinds() { return kKinds; }

const ObservationKind& observation_kind(const TermSettings& term) {
  const ObservationKind* kind = std::ranges::find(kKinds, term.name, &ObservationKind::name);
  if (kind == std::end(kKinds))
    throw std::invalid_argument("there is no observation term '" + term.name + "'");
  if (!std::isfinite(term.scale) || !(term.clip > 0) || term.history < 1 ||
      term.history > kMostHistory) {
    throw std::invalid_argument("observation term '" + term.name +
                                "' needs a finite scale, a positive clip and a history from 1 to " +
                                std::to_string(kMostHistory));
  }
  return *kind;
}

void define_observation_terms(Variables& variables, const ControlSettings& settings) {
  if (const double step = settings.period * settings.gait_frequency; !(step >= 0 && step <= 1))
    throw std::invalid_argument("the gait frequency must be from 0 up to the control frequency");
  for (const Group group : {Group::kActor, Group::kCritic}) {
    variables.declare(in_group(group, "phase"), Variable::kMemory, {1});
    variables.declare(in_group(group, "filter"), Variable::kCache, {AttitudeFilter::kSize});
    for (const ObservationKind& kind : kKinds) {
      variables.define(in_group(group, kind.name), [&settings, &kind, group](View& view) {
        return kind.value({view, settings, group});
      });
    }
  }
}

void advance_clock_and_filter(const Observed& observed) {
  const auto& [view, settings, group] = observed;
  const Value first = view["first"][0];
  const Value phase = view[in_group(group, "phase")][0];
  view.set(in_group(group, "phase"),
           {select(first, 0, fraction(phase + settings.period * settings.gait_frequency))});

  if (!view.variables().stored.contains("readings.acceleration")) return;
  const VectorOf<Value> felt = vector_at(observed["acceleration"].data());
  AttitudeFilter filter = AttitudeFilter::from_values(filter_of(observed));
  filter.update(vector_at(observed["angular_velocity"].data()), felt, settings.period,
                settings.filter_gain, settings.filter_bias_gain);
  const Values fresh = AttitudeFilter::starting_from(felt, settings.imu_mounting).to_values(),
               next = filter.to_values();
  view.set(in_group(group, "filter"),
           tabulate(next.size(), [&](std::size_t i) { return select(first, fresh[i], next[i]); }));
}

Values with_history(View& view, const std::string& name, const TermSettings& term,
                    const Values& values) {
  const std::size_t width = values.size(), size = width * term.history;
  const Values newest = tabulate(width, [&](std::size_t i) {
    const Value scaled = values[i] * term.scale;
    return term.clip >= kUnlimited ? scaled : clip(scaled, -term.clip, term.clip);
  });
  view.variables().declare(name, Variable::kCache, {size});
  const Values earlier = view[name];
  const Value first = view["first"][0];
  Values history = tabulate(size - width, [&](std::size_t i) {
    return select(first, newest[i % width], earlier[i + width]);
  });
  append(history, newest);
  view.set(name, history);
  return history;
}

}  // namespace abreast::control
