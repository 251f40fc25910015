#include "wire/robots.h"

#include <algorithm>
#include <stdexcept>

namespace abreast::unitree {
namespace {

Robot go2() {
  Robot robot{Robot::kGo2, "Go2"};
  for (const std::string leg : {"FR_", "FL_", "RR_", "RL_"}) {
    for (const char* part : {"hip", "thigh", "calf"}) robot.joints.push_back(leg + part + "_joint");
    robot.feet.push_back(leg + "foot");
  }
  return robot;
}

// A G1 with fewer than 29 joints keeps these places, and leaves some of them idle.
Robot g1() {
  Robot robot{Robot::kG1, "G1"};
  const auto add = [&](const std::string& limb, std::initializer_list<const char*> parts) {
    for (const char* part : parts) robot.joints.push_back(limb + part + "_joint");
  };
  for (const char* side : {"left_", "right_"})
    add(side, {"hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll"});
  add("waist_", {"yaw", "roll", "pitch"});
  for (const char* side : {"left_", "right_"}) {
    add(side, {"shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll",
               "wrist_pitch", "wrist_yaw"});
  }
  return robot;
}

}  // namespace

Robot Robot::with_joints(const std::vector<std::string>& names) {
  for (const Robot& robot : {go2(), g1()})
    if (std::ranges::find_first_of(names, robot.joints) != names.end()) return robot;
  throw std::invalid_argument(
      "no joint is named as on a Go2, such as 'FR_hip_joint', or as on a G1, such as "
      "'left_hip_pitch_joint'");
}

}  // namespace abreast::unitree
