// Takes in a driver's readings: checks them, and puts joints and feet in the policy's order.
#pragma once

#include "abreast/controller.h"
#include "control/port_array.h"

namespace abreast::control {

using Reading = std::span<const double> Readings::*;

// A member of Readings that a robot supplies.
struct Sensor {
  static constexpr int kJoints = -1, kFeet = -2;
  std::size_t size(const ControlSettings& settings) const {
    if (width == kJoints) return settings.joints.size();
    return width == kFeet ? settings.feet.size() : width;
  }
  std::string port() const { return std::string("readings.") + name; }

  const char* name;
  Reading reading;
  int width;
};

// The first two are the encoders, which the motors' PD needs whatever the policy observes.
inline constexpr std::size_t kEncoders = 2;
inline constexpr Sensor kSensors[] = {
    {"joint_positions", &Readings::joint_positions, Sensor::kJoints},
    {"joint_velocities", &Readings::joint_velocities, Sensor::kJoints},
    {"joint_efforts", &Readings::joint_efforts, Sensor::kJoints},
    {"orientation", &Readings::orientation, 4},
    {"angular_velocity", &Readings::angular_velocity, 3},
    {"acceleration", &Readings::acceleration, 3},
    {"foot_forces", &Readings::foot_forces, Sensor::kFeet},
    {"command", &Readings::command, 3}};

class SensorInput {
 public:
  // Adds to `ports` the encoders, the readings that `observe` reads, and the supplied terms.
  SensorInput(const ControlSettings& settings, const Program& observe, PortArray& ports,
              const std::vector<std::string>& joint_names,
              const std::vector<std::string>& foot_names, const std::vector<std::string>& supplied);

  bool needs(Reading reading) const noexcept;
  std::size_t size_of(std::string_view name) const noexcept;
  // For each of the policy's joints, its index in the driver's list.
  std::span<const std::size_t> joint_places() const noexcept { return channels_[0].places; }

  // Copies the readings to their ports in `array`.
  TickStatus take(const Readings& given, bool only_encoders, std::span<double> array) noexcept;
  const char* faulty_reading() const noexcept { return faulty_; }
  void forget_fault() noexcept { faulty_ = ""; }

 private:
  struct Channel {
    TickStatus take(std::span<const double> given, std::span<double> values) const noexcept;

    std::string name;
    Reading reading;  // null for a supplied term
    PortArray::Port port;
    std::vector<std::size_t> places;
  };

  std::vector<Channel> channels_;
  const char* faulty_ = "";
};

}  // namespace abreast::control
