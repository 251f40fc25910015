// The model that a locomotion task simulates.
#pragma once

#include "abreast/locomotion.h"

namespace abreast::locomotion {

// The robot on its ground, with the task's motors in place of the file's actuators.
Model make_scene(const Model& robot, const LocomotionSettings& settings);

}  // namespace abreast::locomotion
