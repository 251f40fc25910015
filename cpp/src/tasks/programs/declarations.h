// The variables that every task of terms has, and the order of those that are its memory.
#pragma once

#include "tasks/programs/recipe.h"

namespace abreast::tasks {

void declare_variables(Recipe& recipe, const TaskStages& stages, const TaskTerms& terms,
                       Engine& engine);
// Once the terms have declared what they remember.
void lay_out_memory(Recipe& recipe, const TaskStages& stages);

// The model's values of the variable "params.NAME".
Values nominal_parameter(const Engine& engine, const std::string& variable);

}  // namespace abreast::tasks
