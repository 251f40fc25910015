// The stages between a robot's sensors and its motors. Training runs this code, and so does the
// robot. Settings are plain data. A stage is immutable, and keeps what it remembers of one robot in
// numbers that the caller owns. Only constructors allocate or throw (std::invalid_argument).
//
// Results are the same bits on every machine: all arithmetic is correctly rounded, and none fused.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace abreast {

// Stands for "no limit", since JSON has no infinity.
inline constexpr double kUnlimited = 1e30;

// Units are rad and N m, or m and N for a sliding joint.
struct JointControl {
  std::string name;
  double default_position = 0;
  double scale = 1;  // of an action: the change of target, or the effort, that 1 stands for
  double stiffness = 0;
  double damping = 0;
  double effort_limit = kUnlimited;
  double speed_limit = kUnlimited;
  double low = -kUnlimited;
  double high = kUnlimited;
  // The effort that speeds the joint up is also at most stall_effort (1 - speed / no_load_speed).
  double stall_effort = kUnlimited;
  double no_load_speed = kUnlimited;
  // A wheel's position is not observed. In position mode its target is a speed, which `damping`
  // holds, and its stiffness must be zero.
  bool wheel = false;
};

// Each value is multiplied by `scale`, then clipped to +-clip. `history` ticks are kept.
struct TermSettings {
  std::string name;
  double scale = 1;
  double clip = kUnlimited;
  int history = 1;
};

enum class ActionMode { kPosition, kTorque };

struct ControlSettings {
  // Versioned, and exact.
  std::string to_json() const;
  static ControlSettings from_json(std::string_view text);

  double period = 0.02;  // s
  ActionMode mode = ActionMode::kPosition;
  double action_clip = 1;
  double limit_margin = 0;  // kept clear at each end of a joint's range
  std::vector<JointControl> joints;

  std::vector<std::string> feet;
  double contact_force = 1;  // N: a foot that bears more is in contact
  int scan_size = 0;
  double gait_frequency = 2;      // Hz
  double filter_gain = 1;         // 1/s: Mahony's proportional gain
  double filter_bias_gain = 0.1;  // 1/s^2: and his integral gain
  std::vector<TermSettings> terms;
  // The IMU's orientation (w, x, y, z) in a level robot, which is where the filter starts.
  std::array<double, 4> imu_mounting{1, 0, 0, 0};
};

// What is known at one tick. Joints and feet are in the settings' order. A stage reads only the
// members that it needs, and trusts their sizes.
struct Readings {
  std::span<const double> orientation;       // w, x, y, z: the IMU's frame in the world, z up
  std::span<const double> angular_velocity;  // rad/s, in the IMU's frame
  std::span<const double> acceleration;      // m/s^2, in the IMU's frame; at rest it points up
  std::span<const double> joint_positions, joint_velocities, joint_efforts;
  std::span<const double> foot_forces;  // N
  std::span<const double> command;      // forward and left in m/s, and turning in rad/s
  std::span<const double> last_action;  // as ActionStage clipped it

  // Privileged: only a simulation has them.
  std::span<const double> base_velocity, base_height, height_scan, foot_heights, air_times;

  // The values of the terms that a Controller was told of as `inputs`, in that order.
  std::span<const std::span<const double>> inputs{};
};

namespace control {
struct Drive;
Drive joint_drive(const ControlSettings& settings);  // for the library's own modules
}  // namespace control

// Turns an action into a command for each motor: a target position, a wheel's speed, or an effort.
class ActionStage {
 public:
  explicit ActionStage(const ControlSettings& settings);

  std::size_t size() const noexcept { return joints_.size(); }

  // The commands before the first action: stay where you are, or apply no effort.
  void hold(std::span<const double> joint_positions, std::span<double> commands) const noexcept;
  // `commands` come in as the last tick's. Only torque actions read the joints' readings.
  void apply(std::span<const double> action, const Readings& readings, std::span<double> clipped,
             std::span<double> commands) const noexcept;
  // What the motors then do, at any rate that the drive runs at.
  void efforts(std::span<const double> commands, const Readings& readings,
               std::span<double> result) const noexcept;

 private:
  friend control::Drive control::joint_drive(const ControlSettings& settings);

  struct Joint {
    double offset, scale, low, high, most_change;
    double stiffness, damping, effort_limit, speed_limit, stall_effort, no_load_speed;
    bool wheel;
  };

  ActionMode mode_;
  double clip_;
  std::vector<Joint> joints_;
};

// Turns readings into an observation: the terms in order, each with its history, oldest first.
class Observer {
 public:
  struct Term {
    TermSettings settings;
    std::size_t width;      // of one tick
    std::string_view unit;  // before scaling
    bool privileged;
    int kind;
  };

  explicit Observer(const ControlSettings& settings);

  const std::vector<Term>& terms() const noexcept { return terms_; }
  // Whether some term depends on this member of Readings.
  bool needs(std::span<const double> Readings::* reading) const noexcept;
  std::size_t size() const noexcept { return size_; }
  std::size_t state_size() const noexcept { return state_size_; }

  // The first tick: forgets everything, and fills each history with these readings.
  void start(const Readings& readings, std::span<double> state) const noexcept;
  void update(const Readings& readings, std::span<double> state) const noexcept;
  std::span<const double> observation(std::span<const double> state) const noexcept {
    return state.subspan(1, size_);
  }
  // The gait clock, from 0 up to 1.
  static double phase(std::span<const double> state) noexcept { return state[0]; }

 private:
  struct Parts;

  void run(const Readings& readings, bool first, std::span<double> state) const noexcept;

  std::vector<Term> terms_;
  std::size_t size_ = 0, state_size_ = 0;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace abreast
