// The lengths and moment arms of tendons and actuators, for the constants that depend on them. The
// kernel has its own, on lanes. Nothing here allocates.
#pragma once

#include <span>

#include "model/data.h"

namespace abreast {

// Returns the length at `qpos`, and adds its slope along each degree of freedom to `moments`.
double measure_tendon(const ModelData& model, const Tendon& tendon, std::span<const double> qpos,
                      std::span<double> moments);

// Writes the moment arms at qpos0 over zeros.
void find_moments(const ModelData& model, const Actuator& actuator, std::span<double> moments);

}  // namespace abreast
