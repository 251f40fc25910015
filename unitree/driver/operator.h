// Turns the remote control's buttons into requests, and its sticks into a velocity command.
#pragma once

#include "abreast/supervisor.h"
#include "wire/remote.h"

namespace abreast::unitree {

class Operator {
 public:
  Operator(std::size_t policies, const std::array<double, 3>& speeds)
      : policies_(policies), speeds_(speeds) {}

  void obey(const Remote& remote, Supervisor& supervisor) noexcept;
  std::span<const double> command() const noexcept { return command_; }

 private:
  std::size_t policies_;
  std::array<double, 3> speeds_, command_{};
  // A button that is down from the start must be let go before it counts.
  unsigned held_ = 0xFFFF;
};

}  // namespace abreast::unitree
