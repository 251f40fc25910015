// LocomotionSettings from text.
#include "abreast/locomotion.h"
#include "control/json.h"

namespace abreast {

using Settings = LocomotionSettings;

// Version 1 lacks some members of those that have defaults.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Settings::Robot, imu, height, pose, armature,
                                                damping)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings::Physics, timestep, integrator)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Settings::Terrain, roughness, size, spacing, seed,
                                                kinds, levels, tile, step_depth, step_height, slope,
                                                gap)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings::Commands, forward, sideways, turning, interval,
                                   standing)
void from_json(const nlohmann::json& json, Settings::Rewards& rewards) {
  rewards = {json.at("weights"),
             json.at("tracking_width"),
             json.at("air_time"),
             json.at("soft_limit"),
             json.at("floor"),
             json.at("gait_offsets"),
             json.value("settings", rewards.settings)};
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings::Terminations, tilt, height, joint_overshoot,
                                   joint_speed, contacts, grace)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings::Start, position, yaw, tilt, velocity, angular_velocity,
                                   joint_positions, joint_velocities, drop)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Settings::Randomisation, mass, inertia, payload,
                                                damping, armature, joint_friction, stiffness_gain,
                                                damping_gain, motor_strength, friction,
                                                center_of_mass, gravity, actuator_delay,
                                                sensor_delay, push_interval, push_velocity,
                                                added_damping, added_friction, backlash, voltage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings::SensorErrors, orientation, angular_velocity,
                                   acceleration, joint_positions, joint_velocities, joint_efforts,
                                   foot_forces)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, control, critic_terms, scan_points, robot, physics,
                                   terrain, commands, rewards, terminations, start, randomisation,
                                   noise, bias, version)

LocomotionSettings LocomotionSettings::from_json(std::string_view text) {
  return parse_settings<Settings>(text, 2);
}

}  // namespace abreast
