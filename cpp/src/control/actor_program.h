// Makes, checks and completes the programs that a robot runs on either side of its network.
#pragma once

#include <set>

#include "abreast/policy.h"
#include "control/drive.h"

namespace abreast::control {

inline constexpr std::string_view kTermPort = "term.", kSuppliedPort = "supplied.";

// What a task adds to the built-in terms of its control settings.
struct OwnActor {
  // Changes the task's state, as its reset and update do in simulation.
  std::function<void(View&)> advance_state{};
  std::set<std::string> unknowable{};  // variables that are also set by something else
  std::vector<Term> terms{};
};

// `variables` are the task's. A term that depends on any that a robot lacks is left to be supplied.
ActorProgram make_actor_program(Variables variables, const ControlSettings& settings,
                                const Drive& drive, const OwnActor& own);
// The same for settings alone. Throws std::invalid_argument if they are not valid.
ActorProgram make_actor_program(const ControlSettings& settings);
Program make_observe_program(const ControlSettings& settings);

// Throws std::invalid_argument unless a Controller with these settings can run it safely.
void check_actor_program(const ActorProgram& program, const ControlSettings& settings);

struct ActorTerm {
  TermSettings settings;
  std::size_t width;  // of one tick
  bool supplied;      // the program does not compute it
};
std::vector<ActorTerm> actor_terms(const Program& observe, const ControlSettings& settings);

// `observe`, followed by each term's scale, clip and history, with the output "observation". The
// terms named in `supplied` come from ports of their own.
Program complete_observation(const Program& observe, const ControlSettings& settings,
                             const std::vector<std::string>& supplied);

}  // namespace abreast::control
