// Finds where a robot can be put down: on the ground, along its slope, and clear of all else.
#pragma once

#include "tasks/embodiment/ground.h"

namespace abreast::tasks {

// A plane that lies just above all ground under a robot.
struct Footing {
  double x, y, z;
  double slope_x = 0, slope_y = 0;  // how much it rises for each m
  bool is_fit = true;               // It has no wall, post, gap or low ceiling.
};

class FootingSearch {
 public:
  // The robot reaches `reach` to each side. Its ground is the one below the height `over`.
  FootingSearch(const Ground& ground, double reach, double over)
      : ground_(ground), centres_(ground.centres()), reach_(reach), over_(over) {}

  // At the wanted point if that is fit, and else nearer to home or around it. If no place is fit,
  // the wanted one is taken as it is.
  Footing find(const std::array<double, 2>& wanted, const std::array<double, 2>& home) const;

 private:
  Footing at(double x, double y) const;

  const Ground& ground_;
  std::vector<std::array<double, 2>> centres_;
  double reach_, over_;
};

}  // namespace abreast::tasks
