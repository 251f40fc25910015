// Checks a locomotion task's settings, and lays out its memory and its outputs.
#include <set>

#include "model/source.h"
#include "tasks/episodes.h"
#include "tasks/locomotion/locomotion.h"
#include "tasks/locomotion/scene.h"

namespace abreast {
namespace locomotion {
namespace {

using Range = LocomotionSettings::Range;

constexpr int kMostSteps = 1000;  // in a control period, or in a delay

void check_range(const Range& range, double least, const char* name) {
  require(least <= range[0] && range[0] <= range[1] && range[1] < kUnlimited,
          std::string("the range of ") + name + " must have its lower end first, and at least " +
              std::to_string(least));
}

void check(const LocomotionSettings& settings) {
  const double steps = settings.control.period / settings.physics.timestep;
  require(steps > 0.5 && steps <= kMostSteps && std::abs(steps - std::round(steps)) < 1e-6,
          "the control period must be from 1 to 1000 whole physics steps");
  require(!settings.control.joints.empty(), "there are no joints to control");
  require(!settings.control.feet.empty(), "there are no feet");
  require(settings.robot.height > 0, "the robot's standing height must be positive");
  require(settings.rewards.tracking_width > 0, "the tracking width must be positive");
  const LocomotionSettings::Randomisation& ranges = settings.randomisation;
  check_range(ranges.mass, 0.01, "mass");
  check_range(ranges.inertia, 0.01, "inertia");
  check_range(ranges.armature, 0.01, "armature");
  check_range(ranges.payload, -1, "payload");
  check_range(ranges.friction, 0, "friction");
  check_range(ranges.damping, 0, "damping");
  check_range(ranges.joint_friction, 0, "joint friction");
  for (const Range& delay : {ranges.actuator_delay, ranges.sensor_delay}) {
    check_range(delay, 0, "a delay");
    require(delay[1] <= kMostSteps * settings.physics.timestep,
            "a delay must be at most 1000 physics steps");
  }
}

ControlSettings observing(const LocomotionSettings& settings, std::vector<TermSettings> terms) {
  ControlSettings control = settings.control;
  control.terms = std::move(terms);
  control.scan_size = static_cast<int>(settings.scan_points.size());
  return control;
}

// Returns the size of the program's own terms.
std::size_t declare(const Observer& observer, const std::vector<LocomotionTerms::Observation>& own,
                    std::vector<ObservationTerm>& terms) {
  for (const Observer::Term& term : observer.terms()) {
    terms.push_back({term.settings.name, term.width * term.settings.history, std::string(term.unit),
                     term.privileged});
  }
  std::size_t size = 0;
  for (const LocomotionTerms::Observation& term : own) {
    terms.push_back({term.name, term.size, "", true});
    size += term.size;
  }
  std::set<std::string> names;
  for (const ObservationTerm& term : terms)
    require(names.insert(term.name).second, "two observation terms are called " + quote(term.name));
  return size;
}

}  // namespace

Locomotion::Locomotion(Model scene, LocomotionSettings settings, LocomotionTerms own,
                       bool fixed_horizon)
    : scene_(std::move(scene)),
      settings_(std::move(settings)),
      own_(std::move(own)),
      fixed_horizon_(fixed_horizon),
      anatomy_(scene_.data(), settings_),
      ground_(scene_.data()),
      action_stage_(settings_.control),
      actor_(observing(settings_, settings_.control.terms)),
      critic_(observing(settings_, settings_.critic_terms)),
      sensors_(anatomy_, settings_, actor_),
      judge_(settings_),
      joints_(action_stage_.size()),
      feet_(anatomy_.foot_geoms.size()),
      sample_size_(scene_.nq() + scene_.nv() + 3 + joints_ + feet_),
      scans_(actor_.needs(&Readings::height_scan) || critic_.needs(&Readings::height_scan)) {
  name = "Locomotion-v0";
  frame_skip = steps_in(settings_.control.period);
  is_bulky = true;
  redraws_parameters = changes_parameters(settings_.randomisation);
  action_bounds.assign(joints_, {-settings_.control.action_clip, settings_.control.action_clip});
  most_actuator_delay_ = steps_in(settings_.randomisation.actuator_delay[1]);
  most_sensor_delay_ = steps_in(settings_.randomisation.sensor_delay[1]);
  motor_ticks_ = 1 + (most_actuator_delay_ + frame_skip - 1) / frame_skip;
  sensor_ticks_ = most_sensor_delay_ < frame_skip ? 0 : 1 + most_sensor_delay_ / frame_skip;
  declare_outputs();
  lay_out_memory();
}

int Locomotion::steps_in(double seconds) const {
  return static_cast<int>(std::lround(seconds / settings_.physics.timestep));
}

void Locomotion::declare_outputs() {
  actor_size_ = actor_.size() + declare(actor_, own_.observations, terms);
  critic_size_ = critic_.size() + declare(critic_, own_.critic_observations, critic_terms);
  require(actor_size_ > 0, "the actor has no observation terms");
  infos.push_back({"command", {3}, true, false});
  declare_step_infos({"velocity_error"});
  std::vector<std::string> names = judge_.names();
  reward_count_ = names.size();
  for (const LocomotionTerms::Reward& reward : own_.rewards) {
    require(std::ranges::count(names, reward.name) == 0,
            "two reward terms are called " + quote(reward.name));
    names.push_back(reward.name);
  }
  for (const std::string& name : names) infos.push_back({"reward_" + name, {}, false, true});
}

void Locomotion::lay_out_memory() {
  std::size_t used = 0;
  const auto take = [&](std::size_t size) { return (used += size) - size; };
  at_ = {.action = take(joints_),
         .last_action = take(joints_),
         .previous_action = take(joints_),
         .motor_line = take(motor_ticks_ * joints_),
         .command = take(3),
         .command_time_left = take(1),
         .push_time_left = take(1),
         .ticks = take(1),
         .actuator_delay = take(1),
         .sensor_delay = take(1),
         .air_times = take(feet_),
         .climbs = take(feet_),
         .biases = take(sensors_.bias_size()),
         .sensor_line = take(sensor_ticks_ * sensors_.frame_size()),
         .sensed = take(sensors_.frame_size()),
         .actor = take(actor_.state_size() - actor_.size() + actor_size_),
         .critic = take(critic_.state_size() - critic_.size() + critic_size_)};
  memory_size = static_cast<int>(used);
  states = {{"command", at_.command, 3, true},
            {"command_time_left", at_.command_time_left, 1, true},
            {"last_action", at_.last_action, joints_, false},
            {"actuator_delay_steps", at_.actuator_delay, 1, false},
            {"sensor_delay_steps", at_.sensor_delay, 1, false},
            {"readings", at_.sensed, sensors_.frame_size(), false}};
}

std::unique_ptr<Scratch> Locomotion::make_scratch(const Plan& plan) const {
  auto bench = std::make_unique<Workbench>();
  bench->feet = anatomy_.foot_frames(plan);
  bench->seen.resize(Probe::kEfforts + joints_ + feet_ * Probe::kFootRows);
  bench->samples.resize(kMaxLanes * sample_size_);
  Probe& probe = bench->own_probe;
  bench->probe = &probe;
  probe.imu = anatomy_.imu_frame(plan);
  probe.feet = {bench->feet.data(), static_cast<int>(feet_)};
  probe.roles = {anatomy_.roles.data(), static_cast<int>(anatomy_.roles.size())};
  probe.least_force = settings_.control.contact_force;
  probe.samples_forces = actor_.needs(&Readings::acceleration) ||
                         actor_.needs(&Readings::joint_efforts) ||
                         actor_.needs(&Readings::foot_forces);
  probe.seen = bench->seen.data();
  for (int lane = 0; lane < kMaxLanes; ++lane)
    probe.sample[lane] = bench->samples.data() + lane * sample_size_;

  const auto sized = [](std::vector<double>& values, std::size_t size) {
    values.resize(size);
    return std::span<const double>(values);
  };
  Readings& truth = bench->state.readings;
  sensors_.attach(sized(bench->frame, sensors_.frame_size()).data(), truth);
  truth.base_velocity = bench->base_velocity;
  truth.base_height = {&bench->base_height, 1};
  truth.height_scan = sized(bench->scan, scans_ ? settings_.scan_points.size() : 0);
  truth.foot_heights = sized(bench->foot_heights, feet_);
  truth.air_times = sized(bench->air_times, feet_);
  bench->state.foot_velocities = sized(bench->foot_velocities, 3 * feet_);
  return bench;
}

}  // namespace locomotion

Environment make_locomotion(const Model& robot, const LocomotionSettings& settings,
                            const EnvironmentOptions& options, LocomotionTerms terms) {
  locomotion::check(settings);
  const Model scene = locomotion::make_scene(robot, settings);
  auto task = std::make_unique<locomotion::Locomotion>(scene, settings, std::move(terms),
                                                       options.fixed_horizon);
  return Environment(std::make_unique<Episodes>(std::move(task), scene, options));
}

}  // namespace abreast
