#include "wire/messages.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "g1.h"
#include "go2.h"

namespace abreast::unitree {
namespace {

using Go2State = unitree_go_msg_dds__LowState_;
using Go2Command = unitree_go_msg_dds__LowCmd_;
using G1State = unitree_hg_msg_dds__LowState_;
using G1Command = unitree_hg_msg_dds__LowCmd_;

// The checksum covers a message as it lies in the robot's memory, so ours must lie likewise.
static_assert(sizeof(Go2State) == 1180 && sizeof(Go2Command) == 812);
static_assert(sizeof(G1State) == 2092 && sizeof(G1Command) == 1004);

// CRC-32/MPEG-2 over 32-bit words, each from its highest bit. The last word holds the result.
template <class Message>
std::uint32_t checksum(const Message& message) {
  constexpr std::uint32_t kPolynomial = 0x04C11DB7;
  std::array<std::uint32_t, sizeof message / 4 - 1> words{};
  std::memcpy(words.data(), &message, sizeof words);
  std::uint32_t crc = 0xFFFFFFFF;
  for (const std::uint32_t word : words) {
    crc ^= word;
    for (int bit = 0; bit < 32; ++bit) crc = (crc << 1U) ^ (crc >> 31U) * kPolynomial;
  }
  return crc;
}

template <class Message>
void encode_header(const Modes& modes, Message& message) {
  if constexpr (requires { message.mode_machine; }) {
    message.mode_pr = modes.linked_motors ? 1 : 0;
    message.mode_machine = modes.machine;
  } else {
    // These mark Go2's low-level messages.
    message.head[0] = 0xFE;
    message.head[1] = 0xEF;
    message.level_flag = 0xFF;
  }
}

template <class Message>
Modes decode_modes(const Message& message) {
  if constexpr (requires { message.mode_machine; })
    return {message.mode_pr != 0, message.mode_machine};
  return {};
}

template <class Message>
void encode(const State& state, Message& message) {
  message.tick = state.tick;
  auto& imu = message.imu_state;
  std::ranges::copy(state.orientation, imu.quaternion);
  std::ranges::copy(state.angular_velocity, imu.gyroscope);
  std::ranges::copy(state.acceleration, imu.accelerometer);
  const auto [w, x, y, z] = state.orientation;
  imu.rpy[0] = std::atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y));
  imu.rpy[1] = std::asin(std::clamp(2 * (w * y - x * z), -1.0, 1.0));
  imu.rpy[2] = std::atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z));
  for (std::size_t i = 0; i < std::size(message.motor_state); ++i) {
    auto& motor = message.motor_state[i];
    motor.q = state.positions[i];
    motor.dq = state.velocities[i];
    motor.tau_est = state.efforts[i];
  }
  if constexpr (requires { message.foot_force; })
    std::ranges::copy(state.foot_counts, message.foot_force);
  std::memcpy(message.wireless_remote, &state.remote, sizeof state.remote);
}

template <class Message>
void decode(const Message& message, State& state) {
  state.tick = message.tick;
  std::ranges::copy(message.imu_state.quaternion, state.orientation.begin());
  std::ranges::copy(message.imu_state.gyroscope, state.angular_velocity.begin());
  std::ranges::copy(message.imu_state.accelerometer, state.acceleration.begin());
  for (std::size_t i = 0; i < std::size(message.motor_state); ++i) {
    const auto& motor = message.motor_state[i];
    state.positions[i] = motor.q;
    state.velocities[i] = motor.dq;
    state.efforts[i] = motor.tau_est;
  }
  if constexpr (requires { message.foot_force; })
    std::ranges::copy(message.foot_force, state.foot_counts.begin());
  std::memcpy(&state.remote, message.wireless_remote, sizeof state.remote);
}

template <class Message>
void encode(const Command& command, Message& message) {
  for (std::size_t i = 0; i < std::size(message.motor_cmd); ++i) {
    const Command::Motor& from = command.motors[i];
    auto& motor = message.motor_cmd[i];
    motor.mode = from.enabled ? 1 : 0;
    motor.q = from.position;
    motor.dq = from.velocity;
    motor.kp = from.stiffness;
    motor.kd = from.damping;
    motor.tau = from.feedforward;
  }
}

template <class Message>
void decode(const Message& message, Command& command) {
  for (std::size_t i = 0; i < std::size(message.motor_cmd); ++i) {
    const auto& motor = message.motor_cmd[i];
    command.motors[i] = {motor.mode != 0, motor.q, motor.dq, motor.kp, motor.kd, motor.tau};
  }
}

// Both of these clear the message's padding, which the checksum covers too.

template <class Message, class Content>
void write(dds_entity_t writer, const Content& content) {
  Message message;
  std::memset(&message, 0, sizeof message);
  encode_header(content.modes, message);
  encode(content, message);
  message.crc = checksum(message);
  // Nothing could be done about a failure, and the next message follows within milliseconds.
  dds_write(writer, &message);
}

template <class Message, class Content>
Received take(dds_entity_t reader, Content& content) {
  Message message;
  std::memset(&message, 0, sizeof message);
  void* buffer = &message;
  dds_sample_info_t info;
  if (dds_take(reader, &buffer, &info, 1, 1) != 1 || !info.valid_data) return Received::kNothing;
  content.modes = decode_modes(message);
  decode(message, content);
  return message.crc == checksum(message) ? Received::kGood : Received::kBadChecksum;
}

template <class Message, class Content>
Codec<Content> codec(const char* topic, const dds_topic_descriptor_t& type) {
  return {topic, &type, write<Message, Content>, take<Message, Content>};
}

}  // namespace

Codec<State> state_codec(Robot::Kind kind) {
  const char* topic = "rt/lowstate";
  return kind == Robot::kGo2 ? codec<Go2State, State>(topic, unitree_go_msg_dds__LowState__desc)
                             : codec<G1State, State>(topic, unitree_hg_msg_dds__LowState__desc);
}

Codec<Command> command_codec(Robot::Kind kind) {
  const char* topic = "rt/lowcmd";
  return kind == Robot::kGo2 ? codec<Go2Command, Command>(topic, unitree_go_msg_dds__LowCmd__desc)
                             : codec<G1Command, Command>(topic, unitree_hg_msg_dds__LowCmd__desc);
}

}  // namespace abreast::unitree
