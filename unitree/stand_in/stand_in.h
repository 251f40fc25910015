// The stand-in robot: a body, the firmware's part of the messages, and what a script does to both.
#pragma once

#include <map>

#include "stand_in/body.h"
#include "words.h"

namespace abreast::unitree {

class StandIn {
 public:
  explicit StandIn(const std::string& scene);

  const Robot& robot() const { return body_.robot(); }

  // Carries out one line of the script. Throws std::invalid_argument.
  void obey(Words line);
  // Whether the last line needs more time to pass.
  bool is_waiting() const { return state_.tick < waits_until_; }

  // Keeps to this command until the next, unless a robot would ignore it.
  void receive(const Command& command, Received received);
  void step();
  // None while the cable is out.
  std::optional<State> state();

 private:
  void wait(double seconds);
  void report() const;

  Body body_;
  State state_;
  Command command_;
  std::map<std::size_t, double> misread_;  // by place: what an encoder gives in place of the truth
  std::uint32_t waits_until_ = 0, pressed_until_ = 0;
  bool unplugged_ = false;

  const char* motors_ = "limp";  // or "damping", or "driven"
  std::uint32_t motors_since_ = 0;
  std::size_t ignored_commands_ = 0;
};

}  // namespace abreast::unitree
