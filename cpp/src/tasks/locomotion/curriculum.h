// Moves each robot among the levels of generated terrain. It keeps to one kind of tile. It goes up
// a level if it walked off its tile, and down if it fell or made under half the way that it was
// asked.
#pragma once

#include <optional>

#include "tasks/embodiment/embodiment.h"

namespace abreast::tasks {

class Curriculum {
 public:
  // None, unless the terrain has kinds. The settings must outlive it.
  static std::optional<Curriculum> of(const LocomotionSettings& settings);

  // Before a reset draws anything. A seed must fix the whole future, so it clears the past.
  static void restart_if_seeded(View& view);
  // At a reset. Returns the x and y of the tile's centre.
  Values choose_tile(View& view) const;
  // After a tick's terminations. Returns whether the robot is leaving its tile.
  Value follow(View& view, const Embodiment& robot) const;
  // From 0, the easiest.
  static Value level(View& view);

 private:
  explicit Curriculum(const LocomotionSettings::Terrain& terrain) : terrain_(&terrain) {}
  Values centre(View& view) const;

  const LocomotionSettings::Terrain* terrain_;
};

}  // namespace abreast::tasks
