// The robot's parameters, which are drawn anew for each episode. Stored states
// hold only the stream that drew them, so the order of these draws can never change.
#pragma once

#include "tasks/embodiment/embodiment.h"

namespace abreast::tasks {

// Sets the parameters that have a range; each is drawn about the model's.
void draw_parameters(View& view, const Embodiment& robot);

}  // namespace abreast::tasks
