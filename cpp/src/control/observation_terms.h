// The built-in observation terms, and the stages that turn a group of them into an observation.
#pragma once

#include "abreast/control.h"
#include "control/variables.h"

namespace abreast::control {

// The actor's terms see the sensors' readings, and the critic's see the truth.
enum class Group { kActor, kCritic };

// The name of one of a group's variables, such as "actor.phase".
std::string in_group(Group group, std::string_view name);

// What a term is written against.
struct Observed {
  // By the names of Readings' members.
  Values operator[](const std::string& reading) const;

  View& view;
  const ControlSettings& settings;
  Group group;
};

struct ObservationKind {
  // A width that the settings give.
  enum Width : int { kJoints = -1, kFeet = -2, kScan = -3 };
  std::size_t size(const ControlSettings& settings) const;

  std::string_view name;
  int width;
  std::string_view unit;
  std::string_view meaning;
  Values (*value)(const Observed&);
  bool privileged = false;  // a robot has no sensor for it
};

// Forward, left and turning. Throws std::invalid_argument if the task's command is shorter.
Values velocity_command(View& view);
Value asked_to_move(View& view);

std::span<const ObservationKind> observation_kinds();
// Throws std::invalid_argument for an unknown name, or a bad scale, clip or history.
const ObservationKind& observation_kind(const TermSettings& term);

// Offers each term under its group's name, and declares the group's gait clock and attitude filter.
void define_observation_terms(Variables& variables, const ControlSettings& settings);
// Takes the clock and the filter one tick further, or starts them where view["first"] holds.
void advance_clock_and_filter(const Observed& observed);
// Scales and clips a term's values, and adds them to the history in the variable of this name.
Values with_history(View& view, const std::string& name, const TermSettings& term,
                    const Values& values);

}  // namespace abreast::control
