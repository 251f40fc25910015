// Where a swinging foot should land, by the linear inverted pendulum.
#pragma once

#include "tasks/embodiment/embodiment.h"

namespace abreast::tasks {

// For each foot, its level distance from that place, as a share of the standing height.
Values footstep_errors(View& view, const Embodiment& robot);

}  // namespace abreast::tasks
