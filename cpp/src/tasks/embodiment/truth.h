// The robot as it truly is, without noise or delay: the variables whose names begin "truth.".
#pragma once

#include "physics/probe.h"
#include "tasks/embodiment/embodiment.h"

namespace abreast::tasks {

// The gauges whose rows are the variable "probe.NAME". Their samples are "sample.NAME", and their
// sums over a tick "sum.NAME".
using GaugeLists = std::map<std::string, std::vector<Gauge>>;
GaugeLists make_gauges(const Embodiment& robot, const Plan& plan);

// `robot` must outlive the variables.
void define_truth(Variables& variables, const Embodiment& robot);
// Takes over the probe's measurements, after the physics or at an episode's start.
void measure(View& view, const Embodiment& robot, bool stepped);

// One of the sensors' readings, if they were perfect: by its name in Readings, and from the present
// state or from the probe's sample.
Values perfect_reading(View& view, const Embodiment& robot, const std::string& name, bool sampled);

}  // namespace abreast::tasks
