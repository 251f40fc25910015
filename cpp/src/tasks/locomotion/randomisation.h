// What is drawn anew for each episode: the robot's parameters and its start state.
#pragma once

#include "base/random.h"
#include "tasks/locomotion/anatomy.h"
#include "tasks/locomotion/ground.h"

namespace abreast::locomotion {

inline double draw(Random& random, const LocomotionSettings::Range& range) {
  return random.uniform(range[0], range[1]);
}

bool changes_parameters(const LocomotionSettings::Randomisation& ranges);

// Sets, in `model`, the parameters that have a range; each is drawn about `nominal`'s.
void draw_parameters(const LocomotionSettings::Randomisation& ranges, const Anatomy& anatomy,
                     const ModelData& nominal, Random& random, ModelData& model);

void draw_start(const LocomotionSettings& settings, const Anatomy& anatomy, const Ground& ground,
                Random& random, std::span<double> qpos, std::span<double> qvel);

}  // namespace abreast::locomotion
