// The locomotion task: a legged robot follows velocity commands. docs/locomotion.md defines every
// setting and term. Here each optional effect is off unless set; task files have tuned defaults.
#pragma once

#include <functional>

#include "abreast/control.h"
#include "abreast/environment.h"
#include "abreast/terms.h"

namespace abreast {

struct LocomotionSettings {
  using Range = std::array<double, 2>;  // drawn uniformly

  // Versioned, and exact.
  static LocomotionSettings from_json(std::string_view text);

  struct Robot {
    std::string imu;    // a site or a body that is fixed to the base; empty: the base
    double height = 0;  // of the base over the ground when it stands
    std::map<std::string, double> pose;       // of joints that have no motor
    std::map<std::string, double> armature;   // in place of the model's
    std::map<std::string, double> damping{};  // likewise: the passive damping of joints
  };
  struct Physics {
    double timestep = 0.004;
    std::string integrator = "implicitfast";  // as MJCF spells it
  };
  struct Terrain {
    double roughness = 0;  // 0: the model's own ground, or a plane
    double size = 50, spacing = 0.25;
    std::uint64_t seed = 0;
    // If there are any, the ground is a row of tiles for each, from the easiest level to the
    // hardest, and a curriculum moves each robot along its row. `size` is then not used.
    std::vector<std::string> kinds{};
    int levels = 7;
    double tile = 6.4, step_depth = 0.3;
    double step_height = 0.14, slope = 0.35, gap = 0.15;  // at the hardest level, as is `roughness`
  };
  struct Commands {
    Range forward{}, sideways{}, turning{}, interval{5, 10};
    double standing = 0;
  };
  struct Rewards {
    std::map<std::string, double> weights;
    double tracking_width = 0.5, air_time = 0.25, soft_limit = 0.9, floor = -kUnlimited;
    std::vector<double> gait_offsets;  // one for each foot, or none
    // Further settings of terms, by their keys in a task file. One left out has its default.
    std::map<std::string, double> settings{};
  };
  struct Terminations {
    double tilt = kUnlimited, height = -kUnlimited;
    double joint_overshoot = kUnlimited, joint_speed = kUnlimited;
    std::vector<std::string> contacts;
    double grace = 0;
  };
  // Each is the most by which a start state departs from standing.
  struct Start {
    double position = 0, yaw = 0, tilt = 0, velocity = 0, angular_velocity = 0;
    double joint_positions = 0, joint_velocities = 0;
    double drop = 0;  // always added to the height
  };
  struct Randomisation {
    Range mass{1, 1}, inertia{1, 1}, payload{};
    Range damping{1, 1}, armature{1, 1}, joint_friction{1, 1};
    Range stiffness_gain{1, 1}, damping_gain{1, 1}, motor_strength{1, 1};
    Range friction{};  // zeros: the model's
    double center_of_mass = 0, gravity = 0;
    Range actuator_delay{}, sensor_delay{};
    Range push_interval{5, 10};
    double push_velocity = 0;
    Range added_damping{}, added_friction{}, backlash{}, voltage{1, 1};
  };
  // Each is the half-width of a uniform error.
  struct SensorErrors {
    double orientation = 0, angular_velocity = 0, acceleration = 0;
    double joint_positions = 0, joint_velocities = 0, joint_efforts = 0, foot_forces = 0;
  };

  ControlSettings control;  // its terms are the actor's
  std::vector<TermSettings> critic_terms;
  std::vector<std::array<double, 2>> scan_points;  // forward and left of the base
  Robot robot;
  Physics physics;
  Terrain terrain;
  Commands commands;
  Rewards rewards;
  Terminations terminations;
  Start start;
  Randomisation randomisation;
  SensorErrors noise, bias;
  // From 2 on, a contact in any physics step counts, and a foot's first touch is no landing.
  int version = 1;
};

// One robot as it truly is, after a control step or at an episode's start.
struct LocomotionState {
  std::span<const double> qpos, qvel;
  Readings readings;
  std::array<double, 3> base_gravity, base_angular_velocity;  // in the base's frame
  std::span<const double> previous_action;                    // the one before last_action
  std::span<const double> foot_velocities;                    // three each, in the world
  int unwanted_contacts;
  double time;  // since the episode began
};

// A program's own terms. They are called from many threads at once, and must not throw.
struct LocomotionTerms {
  struct Reward {
    std::string name;
    double weight;
    std::function<double(const LocomotionState&)> value;
  };
  // It comes after the built-in terms of its group.
  struct Observation {
    std::string name;
    std::size_t size;
    std::function<void(const LocomotionState&, std::span<double>)> write;
  };

  std::vector<Reward> rewards;
  std::vector<std::function<bool(const LocomotionState&)>> terminations;
  std::vector<Observation> observations, critic_observations;
  // Terms that become part of the task's program, and so are faster and can run on the robot. They
  // are computed once for each call of step(), on the state that it ended in, and neither the grace
  // period nor the floor applies. There is no reset or update among them.
  TaskTerms recorded{};
};

// The model with a floating base and a floor, if it lacks them.
Model stand_on_ground(const Model& model);

// The simulator's model is `robot` in the task's scene, with one actuator for each joint of the
// settings. Throws std::invalid_argument for settings that are not valid or do not suit the robot.
Environment make_locomotion(const Model& robot, const LocomotionSettings& settings,
                            const EnvironmentOptions& options = {}, LocomotionTerms terms = {});

}  // namespace abreast
