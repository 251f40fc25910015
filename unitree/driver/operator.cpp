#include "driver/operator.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace abreast::unitree {
namespace {

// A stick at rest is rarely at zero. NaN passes, so that the supervisor sees it.
double deflection(double stick) {
  constexpr double kDeadZone = 0.05;
  return std::abs(stick) < kDeadZone ? 0 : std::clamp(stick, -1.0, 1.0);
}

}  // namespace

void Operator::obey(const Remote& remote, Supervisor& supervisor) noexcept {
  using Mode = Supervisor::Mode;
  command_ = {speeds_[0] * deflection(remote.left_y), speeds_[1] * deflection(-remote.left_x),
              speeds_[2] * deflection(-remote.right_x)};

  const unsigned down = remote.buttons, pressed = down & ~std::exchange(held_, down);
  const Mode mode = supervisor.mode();
  const std::size_t policy = supervisor.policy();
  const bool powered = mode == Mode::kStanding || mode == Mode::kPolicy;
  if (down & (button("B") | button("select"))) {
    supervisor.request(Mode::kDamping);
  } else if (pressed & button("start")) {
    supervisor.request(Mode::kStanding, policy);
  } else if (pressed & button("A")) {
    supervisor.request(Mode::kPolicy, policy);
  } else if (powered && (pressed & button("right"))) {
    supervisor.request(mode, (policy + 1) % policies_);
  } else if (powered && (pressed & button("left"))) {
    supervisor.request(mode, (policy + policies_ - 1) % policies_);
  } else if (!powered && (pressed & button("Y"))) {
    supervisor.request(Mode::kPassive, policy);
  }
}

}  // namespace abreast::unitree
