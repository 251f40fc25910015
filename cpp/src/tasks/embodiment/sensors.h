// The robot's own sensors, with their delay, bias and noise: the variables "readings.NAME".
#pragma once

#include <set>

#include "tasks/embodiment/delays.h"

namespace abreast::tasks {

// A frame is one tick's readings, in the order of Readings from orientation to foot_forces.
class Sensors {
 public:
  // The readings' variables and sizes, in a frame's order.
  static std::vector<std::pair<std::string, std::size_t>> frame_layout(const Embodiment& robot);

  // Only the readings in `in_use` get errors, or have their forces sampled between two ticks.
  Sensors(const Embodiment& robot, Variables& variables, std::set<std::string> in_use);

  // For a new episode.
  void draw(View& view) const;
  // Before the physics.
  void ask_for_sample(View& view) const;
  // Sets the readings, at an episode's start or after the physics.
  void sense(View& view, bool stepped) const;

 private:
  struct Channel {
    std::size_t start, size;  // the orientation's errors are three angles
    double noise, bias;
    bool is_orientation;
  };

  Values perfect_frame(View& view, bool sampled) const;
  Values delayed_frame(View& view) const;
  void add_errors(View& view, Values& frame) const;

  const Embodiment& robot_;
  std::set<std::string> in_use_;
  Delay delay_;
  std::vector<Channel> channels_;
};

}  // namespace abreast::tasks
