// Takes in a driver's readings: checks them, and puts joints and feet in the policy's order.
#pragma once

#include "abreast/controller.h"

namespace abreast::control {

using Reading = std::span<const double> Readings::*;

// A member of Readings that a robot supplies.
struct Sensor {
  static constexpr int kJoints = -1, kFeet = -2;
  std::size_t size(const ControlSettings& settings) const {
    if (width == kJoints) return settings.joints.size();
    return width == kFeet ? settings.feet.size() : width;
  }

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

class Intake {
 public:
  Intake(const ControlSettings& settings, const Observer& observer,
         const std::vector<std::string>& joint_names, const std::vector<std::string>& foot_names);

  bool needs(Reading reading) const noexcept;
  // For each of the policy's joints, its index in the driver's list.
  std::span<const std::size_t> joint_places() const noexcept { return channels_[0].places; }

  // Points `taken` at copies, which last until the next call.
  TickStatus take(const Readings& given, bool only_encoders, Readings& taken) noexcept;
  const char* faulty_reading() const noexcept { return faulty_; }
  void forget_fault() noexcept { faulty_ = ""; }

 private:
  struct Channel {
    TickStatus take(std::span<const double> given) noexcept;

    const Sensor* sensor;
    std::vector<std::size_t> places;
    std::vector<double> values;
  };

  std::vector<Channel> channels_;
  const char* faulty_ = "";
};

}  // namespace abreast::control
