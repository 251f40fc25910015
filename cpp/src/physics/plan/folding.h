// Folds a model's masses, gains and frictions into the kernel's flat array of parameters.
#pragma once

#include "model/data.h"
#include "physics/plan/plan.h"

namespace abreast {

int explicit_pair_count(const ModelData& model);

ParameterLayout lay_out_parameters(const ModelData& model, const Plan& plan);

// The axis of the capsule that holds a geom.
int long_axis(const Geom& geom);

// These two write plan.parameters.size numbers between them, over zeros or what they wrote before.
// `model` may differ from the `original`, which was planned, in its parameters. The first comes
// first, and need not run again while geom_size, body_pos and qpos0 stay the same.
void fold_shape(const ModelData& model, const ModelData& original, const Plan& plan,
                double* numbers);
void fold_parameters(const ModelData& model, const Plan& plan, double* numbers);

}  // namespace abreast
