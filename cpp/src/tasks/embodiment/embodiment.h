// A robot in its scene, with its motors and sensors: all of a task but its terms.
#pragma once

#include <optional>

#include "control/drive.h"
#include "tasks/embodiment/anatomy.h"
#include "tasks/embodiment/ground.h"

namespace abreast::tasks {

// A task of the user's own leaves the settings that only locomotion has as they are.
class Embodiment {
 public:
  // Throws std::invalid_argument if the period or a delay does not fit the model's time step.
  Embodiment(Model scene, LocomotionSettings settings, control::Drive drive);

  const ModelData& model() const { return scene.data(); }
  std::size_t joints() const { return anatomy.joint_dofs.size(); }
  std::size_t feet() const { return anatomy.feet.size(); }
  // The standing pose, with a floating base level at the origin.
  std::vector<double> standing_qpos() const;
  // Throws std::invalid_argument if the scene has none.
  const Ground& ground() const;
  // Of the ground below a point.
  Value ground_height(Value x, Value y, Value z) const;

  const Model scene;
  const int frame_skip;
  const Anatomy anatomy;
  const LocomotionSettings settings;
  const control::Drive drive;

 private:
  // Found when a term first asks, which is while the task is being made.
  mutable std::optional<Ground> ground_;
  Program::Function height_;
};

// The model's own actuators, each with an action from -1 to 1 over its control range. It fills in
// the joints' settings, and the joints too if there are none.
control::Drive actuator_drive(const ModelData& model, ControlSettings& settings);

inline Value draw(View& view, const LocomotionSettings::Range& range) {
  return view.uniform(range[0], range[1]);
}
inline Value within(View& view, double most) { return view.uniform(-most, most); }

}  // namespace abreast::tasks
