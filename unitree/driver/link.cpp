#include "driver/link.h"

#include <algorithm>
#include <chrono>

namespace abreast::unitree {
namespace {

// All in seconds.
constexpr double kSearchTime = 5;
constexpr double kListeningTime = 1;  // for other programs, once the robot is heard
constexpr double kPatience = 0.004;   // two of the robot's periods
constexpr double kLockstepPatience = 0.1;

}  // namespace

const char* const kRivalAdvice =
    "another program is commanding the motors, on rt/lowcmd. Stop it first. If it is Unitree's own "
    "controller, lay the robot down or hang it up, since it will go limp, and release that: on "
    "Go2, "
    "turn off the motion service (sport_mode or mcf) in Unitree's app; on G1, enter debug mode "
    "with "
    "the remote, by L2+R2 from damping; or on either, call ReleaseMode() of MotionSwitcherClient "
    "in "
    "Unitree's SDK";

double wall_time() noexcept {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Link::Link(const Robot& robot, const Options& options)
    : robot_(robot),
      options_(options),
      bus_(options.interface, options.domain),
      states_(bus_, state_codec(robot.kind)),
      rivals_(bus_, command_codec(robot.kind)) {
  bool damaged = false;
  for (const double end = wall_time() + kSearchTime; !heard_ && wall_time() < end;)
    damaged |= receive(kPatience) == Received::kBadChecksum;
  if (!heard_ && damaged) {
    throw std::runtime_error(
        "every state has a wrong checksum; if the sender leaves it out, use --ignore-checksum");
  }
  if (!heard_) {
    throw std::runtime_error("no " + robot.name + " is heard on " + options.interface +
                             ", in domain " + std::to_string(options.domain) +
                             ": check the cable, the address and the firewall");
  }
  for (const double end = wall_time() + kListeningTime; wall_time() < end; receive(kPatience))
    if (hears_rival()) throw std::runtime_error(kRivalAdvice);
  commands_.emplace(bus_, command_codec(robot.kind));
}

Received Link::receive(double patience) noexcept {
  State state;
  const Received received = states_.take(state, patience);
  if (received == Received::kNothing) return received;
  if (received == Received::kBadChecksum && !options_.ignore_checksum) return received;
  // A state whose clock stands still is a repeat, and says nothing of the present. Its buttons may
  // still be new.
  state_.remote = state.remote;
  if (heard_ && state.tick == state_.tick) return Received::kNothing;
  state_ = state;
  heard_ = true;
  read_at_ = now();
  // We command pitch and roll. Until the robot reports those too, these are not the joints' angles.
  if (state_.modes.linked_motors) state_.positions.fill(NAN);
  if (const auto& sensor = options_.foot_sensor) {
    std::ranges::transform(state_.foot_counts, foot_forces_.begin(), [&](double count) {
      return std::max(count - sensor->zero, 0.0) * sensor->newtons_per_count;
    });
  }
  return Received::kGood;
}

void Link::wait() noexcept {
  const double end = wall_time() + (options_.lockstep ? kLockstepPatience : kPatience);
  while (receive(end - wall_time()) != Received::kGood && wall_time() < end) {
  }
}

double Link::now() const noexcept { return options_.lockstep ? state_.tick / 1e3 : wall_time(); }

Readings Link::readings() const noexcept {
  const std::size_t joints = robot_.joints.size();
  Readings readings;
  readings.orientation = state_.orientation;
  readings.angular_velocity = state_.angular_velocity;
  readings.acceleration = state_.acceleration;
  readings.joint_positions = {state_.positions.data(), joints};
  readings.joint_velocities = {state_.velocities.data(), joints};
  readings.joint_efforts = {state_.efforts.data(), joints};
  if (options_.foot_sensor) readings.foot_forces = {foot_forces_.data(), robot_.feet.size()};
  return readings;
}

bool Link::hears_rival() const noexcept {
  Command command;
  return rivals_.take(command) != Received::kNothing;
}

void Link::send(const Supervisor& supervisor) const noexcept {
  using Mode = Supervisor::Mode;
  const bool powered = supervisor.mode() == Mode::kStanding || supervisor.mode() == Mode::kPolicy;
  Command command{.modes = {.machine = state_.modes.machine}};
  for (std::size_t i = 0; i < robot_.joints.size(); ++i) {
    const MotorCommand& wanted = supervisor.commands()[i];
    // The message has no limit of effort. So the feedforward takes away whatever the drive's own
    // law would apply beyond the policy's limit, and otherwise is the policy's own.
    const double law = wanted.stiffness * (wanted.position - state_.positions[i]) -
                       wanted.damping * state_.velocities[i];
    command.motors[i] = {.enabled = true,
                         .position = wanted.position,
                         .stiffness = wanted.stiffness,
                         .damping = wanted.damping,
                         .feedforward = powered ? wanted.effort - law : 0};
  }
  if (commands_) commands_->write(command);
}

}  // namespace abreast::unitree
