// The built-in reward terms.
#pragma once

#include "tasks/embodiment/embodiment.h"

namespace abreast::tasks {

// Offers each term as "reward.NAME", without its weight. `robot` must outlive the variables.
void define_reward_terms(Variables& variables, const Embodiment& robot);

}  // namespace abreast::tasks
