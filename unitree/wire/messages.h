// A robot's state and its motors' commands, in one form for Go2 and G1, and on the wire.
#pragma once

#include <dds/dds.h>

#include <array>
#include <cstdint>

#include "wire/remote.h"
#include "wire/robots.h"

namespace abreast::unitree {

inline constexpr std::size_t kMostMotors = 35;

// Only G1's messages have these.
struct Modes {
  // Whether ankles and waist are given as their linked motors, and not as pitch and roll.
  bool linked_motors = false;
  std::uint8_t machine = 0;  // which variant of G1 this is; a command must repeat it
};

struct State {
  std::uint32_t tick = 0;  // ms
  Modes modes;
  std::array<double, 4> orientation{};
  std::array<double, 3> angular_velocity{}, acceleration{};
  std::array<double, kMostMotors> positions{}, velocities{}, efforts{};
  std::array<double, 4> foot_counts{};  // Go2's raw readings of the force on each foot
  Remote remote{};
};

// A motor applies stiffness * (position - its own) + damping * (velocity - its own) + feedforward.
struct Command {
  struct Motor {
    bool enabled = false;
    double position = 0, velocity = 0, stiffness = 0, damping = 0, feedforward = 0;
  };

  Modes modes;
  std::array<Motor, kMostMotors> motors{};
};

enum class Received { kNothing, kBadChecksum, kGood };

// How a State or a Command travels to or from one kind of robot.
template <class Content>
struct Codec {
  const char* topic;
  const dds_topic_descriptor_t* type;
  void (*write)(dds_entity_t writer, const Content& content);
  // Fills `content` from the reader's next message, even if its checksum is wrong.
  Received (*take)(dds_entity_t reader, Content& content);
};

Codec<State> state_codec(Robot::Kind kind);
Codec<Command> command_codec(Robot::Kind kind);

}  // namespace abreast::unitree
