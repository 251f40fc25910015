// Folds a model's masses, gains and frictions into the kernel's flat array of parameters.
#pragma once

#include "model/data.h"
#include "physics/plan/plan.h"

namespace abreast {

int explicit_pair_count(const ModelData& model);

ParameterLayout lay_out_parameters(const ModelData& model, const Plan& plan);

// `model` may differ from the planned one in its parameters. Writes plan.parameters.size numbers.
void fold_parameters(const ModelData& model, const Plan& plan, double* numbers);

}  // namespace abreast
