// The model that a locomotion task simulates.
#pragma once

#include "abreast/locomotion.h"

namespace abreast::tasks {

// The robot on its ground, with the task's motors in place of the file's actuators.
Model make_scene(const Model& robot, const LocomotionSettings& settings);
// The model with those motors and no other change, but for the integrator that their damping needs.
Model with_motors(const Model& model, const LocomotionSettings& settings);

}  // namespace abreast::tasks
