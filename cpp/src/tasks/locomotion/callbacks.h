// LocomotionTerms' functions of one robot, as calls between the task's programs.
#pragma once

#include "tasks/programs/recipe.h"

namespace abreast::tasks {

// Whether any termination holds, and then each reward times its weight. It ends the routine's
// present program.
Values call_scoring_terms(RoutineBuilder& routine, const Embodiment& robot,
                          const LocomotionTerms& terms);

// Has the stages compute and observe the observation terms.
void add_observation_callbacks(TaskStages& stages, const LocomotionTerms& terms);

}  // namespace abreast::tasks
