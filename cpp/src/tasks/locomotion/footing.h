// Finds where a robot can be put down: on the ground, along its slope, and clear of all else.
#pragma once

#include "tasks/embodiment/embodiment.h"

namespace abreast::tasks {

// A plane that lies just above all ground under a robot.
struct Footing {
  double x, y, z;
  double slope_x = 0, slope_y = 0;  // how much it rises for each m
  bool is_fit = true;               // It has no wall, post, gap or low ceiling.
};

class FootingSearch {
 public:
  explicit FootingSearch(const Embodiment& robot);

  // At the wanted point if that is fit, and else nearer to home or around it. If no place is fit,
  // the wanted one is taken as it is.
  Footing find(const std::array<double, 2>& wanted, const std::array<double, 2>& home) const;

 private:
  Footing at(double x, double y) const;

  const Ground& ground_;
  double height_;  // of the standing robot
  double reach_;   // how far to each side the ground is looked at
  double over_;    // The robot's ground is the one below this height.
};

}  // namespace abreast::tasks
