#include "stand_in/stand_in.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace abreast::unitree {
namespace {

constexpr std::uint8_t kMachine = 5;  // as a G1 with 29 joints reports
constexpr double kPressTime = 0.1;    // s for which a button is down, and then up

const char* effect_of(const Command& command) {
  bool damps = false;
  for (const Command::Motor& motor : command.motors) {
    if (motor.enabled && (motor.stiffness != 0 || motor.feedforward != 0)) return "driven";
    damps |= motor.enabled && motor.damping != 0;
  }
  return damps ? "damping" : "limp";
}

bool is_sound(const Command::Motor& motor) {
  return std::isfinite(motor.position + motor.velocity + motor.feedforward + motor.stiffness +
                       motor.damping) &&
         motor.stiffness >= 0 && motor.damping >= 0;
}

}  // namespace

StandIn::StandIn(const std::string& scene) : body_(scene) {
  if (robot().kind == Robot::kG1) state_.modes.machine = kMachine;
}

void StandIn::obey(Words line) {
  const std::string verb = line.keyword();
  if (verb == "press") {
    const std::string name = line.text();
    if (button(name) == 0) throw std::invalid_argument("the remote has no button '" + name + "'");
    state_.remote.buttons = button(name);
    wait(kPressTime);
    pressed_until_ = waits_until_;
    wait(2 * kPressTime);
  } else if (verb == "sticks") {
    const std::array<double, 3> sticks{line.number(-1, 1), line.number(-1, 1), line.number(-1, 1)};
    state_.remote.left_y = sticks[0];
    state_.remote.left_x = -sticks[1];
    state_.remote.right_x = -sticks[2];
  } else if (verb == "wait") {
    wait(line.number(0));
  } else if (verb == "hoist") {
    body_.hoist(line.number(0, 10));
  } else if (verb == "release") {
    body_.hoist({});
  } else if (verb == "push") {
    const double x = line.number(-20, 20);
    body_.push(x, line.number(-20, 20));
  } else if (verb == "misread") {
    const std::string name = line.text();
    const auto found = std::ranges::find(robot().joints, name);
    if (found == robot().joints.end()) throw std::invalid_argument("there is no joint " + name);
    misread_[found - robot().joints.begin()] = line.any_number();
  } else if (verb == "unplug") {
    unplugged_ = true;
  } else if (verb == "mend") {
    misread_.clear();
    unplugged_ = false;
  } else if (verb == "report") {
    report();
  } else {
    throw std::invalid_argument("there is no command '" + verb + "'; see --help");
  }
  if (!line.empty()) throw std::invalid_argument(verb + " has no use for '" + line.text() + "'");
}

void StandIn::wait(double seconds) { waits_until_ = state_.tick + std::lround(1e3 * seconds); }

void StandIn::report() const {
  const mjtNum* position = body_.position();
  std::printf(R"({"time": %.3f, "position": [%.3f, %.3f, %.3f], "tilt": %.3f, "motors": "%s", )"
              R"("since": %.3f, "ignored_commands": %zu})"
              "\n",
              state_.tick / 1e3, position[0], position[1], position[2], body_.tilt(), motors_,
              motors_since_ / 1e3, ignored_commands_);
  std::fflush(stdout);
}

void StandIn::receive(const Command& command, Received received) {
  if (received == Received::kNothing) return;
  // The linkages of G1's ankles and waist are not simulated, so only pitch and roll can be served.
  if (received == Received::kBadChecksum || command.modes.machine != state_.modes.machine ||
      command.modes.linked_motors || !std::ranges::all_of(command.motors, is_sound)) {
    ++ignored_commands_;
    return;
  }
  command_ = command;
  if (std::strcmp(motors_, effect_of(command)) != 0) motors_since_ = state_.tick;
  motors_ = effect_of(command);
}

void StandIn::step() {
  body_.step(command_);
  state_.tick += Body::kPeriod;
  if (state_.tick > pressed_until_) state_.remote.buttons = 0;
}

std::optional<State> StandIn::state() {
  if (unplugged_) return {};
  body_.sense(state_);
  for (const auto& [place, value] : misread_) state_.positions[place] = value;
  return state_;
}

}  // namespace abreast::unitree
