// The driver's end of the wire: the robot's latest readings, and the way to its motors.
#pragma once

#include <optional>

#include "driver/options.h"
#include "wire/bus.h"

namespace abreast::unitree {

// Seconds on a steady clock.
double wall_time() noexcept;

class Link {
 public:
  // Listens until the robot is heard, and then for other programs. It sends no command. Throws
  // std::runtime_error if there is no robot, or something else commands it.
  Link(const Robot& robot, const Options& options);

  // Returns when a new state arrives, or else soon enough for the supervisor to notice the silence.
  void wait() noexcept;
  double now() const noexcept;
  double read_at() const noexcept { return read_at_; }
  // All but the command. They last until the next `wait`.
  Readings readings() const noexcept;
  const Remote& remote() const noexcept { return state_.remote; }
  // Whether another program has commanded the motors since the last call.
  bool hears_rival() const noexcept;

  void send(const Supervisor& supervisor) const noexcept;

 private:
  Received receive(double patience) noexcept;

  const Robot& robot_;
  const Options& options_;
  Bus bus_;
  Reader<State> states_;
  Reader<Command> rivals_;
  std::optional<Writer<Command>> commands_;
  State state_;
  std::array<double, 4> foot_forces_{};
  bool heard_ = false;
  double read_at_ = 0;
};

// Says what to do about another program that commands the motors.
extern const char* const kRivalAdvice;

}  // namespace abreast::unitree
