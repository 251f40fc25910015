// A task of your own, for any model. docs/tasks.md is the guide.
#pragma once

#include "abreast/locomotion.h"
#include "abreast/policy.h"

namespace abreast {

struct TaskDefinition {
  int frame_skip = 1;
  std::map<std::string, std::size_t> state{};  // View has each as "state.NAME"
  TaskTerms terms{};

  // Its joints and feet are those that have sensors; no joints stand for the actuated ones. Its
  // period and terms are not read.
  ControlSettings control{};
  // Whether each of those joints gets a motor as in the locomotion task, in place of the model's
  // actuators. Otherwise actions from -1 to 1 span each actuator's control range.
  bool own_motors = false;
  std::string imu{};  // a site or a body; empty: the floating base, if there is one
  LocomotionSettings::SensorErrors noise{}, bias{};
  LocomotionSettings::Range actuator_delay{}, sensor_delay{};  // s
  std::vector<std::array<double, 2>> scan_points{};
  std::vector<double> gait_offsets{};
};

// Throws std::invalid_argument for a definition that is not valid or does not suit the model.
Environment make_task(const Model& model, const TaskDefinition& definition,
                      const EnvironmentOptions& options = {});

// Gives the settings the environment's `control` and `program`, if a robot can run its actions.
void describe_actor(const Environment& environment, PolicySettings& settings);

// For the library's own bindings. It may change in any release.
namespace detail {

// Of what a View of this task has under the name.
std::vector<std::size_t> shape_in_view(const Environment& environment, const std::string& name);
// The names that `reset` and `update` may set.
std::vector<std::string> settable_names(const Environment& environment);

// A program's outputs for many robots. `inputs` has an array of rows for each of its input ports.
std::vector<std::vector<double>> evaluate(const Program& program, std::size_t robots,
                                          const std::vector<std::span<const double>>& inputs);

}  // namespace detail

}  // namespace abreast
