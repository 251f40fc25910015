// The state in which an episode of locomotion starts.
#pragma once

#include "tasks/programs/routine.h"

namespace abreast::tasks {

// Sets qpos and qvel. `tile` has the x and y of the robot's tile of terrain, or is empty.
void draw_start(RoutineBuilder& routine, const Embodiment& robot, const Values& tile);

}  // namespace abreast::tasks
