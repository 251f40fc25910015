// Which joint is at each place in a robot's messages.
#pragma once

#include <string>
#include <vector>

namespace abreast::unitree {

struct Robot {
  enum Kind { kGo2, kG1 };

  // The robot that has a joint of one of these names. Throws std::invalid_argument if none does.
  static Robot with_joints(const std::vector<std::string>& names);

  Kind kind;
  std::string name;
  // As Unitree's own URDF and MJCF files name them.
  std::vector<std::string> joints{}, feet{};
};

}  // namespace abreast::unitree
