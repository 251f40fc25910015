// Generates ground: evenly rough, or tiles of several kinds at graded levels.
#pragma once

#include "abreast/locomotion.h"

namespace abreast::tasks {

// A height field as MJCF gives one.
struct HeightMap {
  int rows = 0, columns = 0;
  double length = 0, width = 0;    // m along x, and along y
  double lowest = 0, highest = 0;  // m over the plane that it replaces
  std::vector<int> heights{};      // in any unit, by rows from the greatest y
  bool is_centred = false;         // on the world's origin, wherever that plane was
};

// Levels run along x, and kinds along y. Throws std::invalid_argument for settings that are not
// valid.
HeightMap make_terrain(const LocomotionSettings::Terrain& terrain);

}  // namespace abreast::tasks
