#include "tasks/embodiment/embodiment.h"

#include <algorithm>
#include <cmath>

#include "model/spatial.h"

namespace abreast::tasks {
namespace {

constexpr int kMostSteps = 1000;  // in a control period, or in a delay

int checked_frame_skip(const LocomotionSettings& settings) {
  const double timestep = settings.physics.timestep, steps = settings.control.period / timestep;
  require(steps > 0.5 && steps < kMostSteps + 0.5 && std::abs(steps - std::round(steps)) < 1e-6,
          "the control period must be from 1 to 1000 whole physics steps");
  for (const auto& [least, most] :
       {settings.randomisation.actuator_delay, settings.randomisation.sensor_delay}) {
    require(0 <= least && least <= most,
            "the range of a delay must have its lower end first, and at least 0");
    require(most <= kMostSteps * timestep, "a delay must be at most 1000 physics steps");
  }
  return static_cast<int>(std::lround(steps));
}

LocomotionSettings with_imu_mounting(LocomotionSettings settings, const ModelData& model,
                                     const Anatomy& anatomy) {
  using spatial::operator*;
  if (anatomy.imu_body < 0) return settings;
  Quaternion mounting =
      anatomy.imu_site >= 0 ? model.sites[anatomy.imu_site].pose.rotation : spatial::kNoRotation;
  const int level = anatomy.base_qpos >= 0 ? anatomy.root : 0;
  for (int body = anatomy.imu_body; body != level && body != 0; body = model.bodies[body].parent)
    mounting = model.bodies[body].pose.rotation * mounting;
  settings.control.imu_mounting = mounting;
  return settings;
}

}  // namespace

Embodiment::Embodiment(Model given_scene, LocomotionSettings given, control::Drive given_drive)
    : scene(std::move(given_scene)),
      frame_skip(checked_frame_skip(given)),
      anatomy(model(), given),
      settings(with_imu_mounting(std::move(given), model(), anatomy)),
      drive(std::move(given_drive)),
      height_(std::make_shared<const Program::Function::element_type>(
          [this](double x, double y, double z) { return ground_->height(x, y, z); })) {}

std::vector<double> Embodiment::standing_qpos() const {
  require(anatomy.base_qpos >= 0, "this term needs a robot whose base has a free joint");
  std::vector<double> qpos = model().qpos0;
  std::ranges::copy(std::array{0, 0, 0, 1, 0, 0, 0}, qpos.begin() + anatomy.base_qpos);
  for (const auto& [name, position] : settings.robot.pose)
    qpos[scalar_joint(model(), name).qpos_address] = position;
  for (std::size_t i = 0; i < joints(); ++i)
    qpos[anatomy.joint_qpos[i]] = settings.control.joints[i].default_position;
  return qpos;
}

const Ground& Embodiment::ground() const {
  if (!ground_) ground_.emplace(model());
  require(!ground_->is_empty(),
          "nothing of the robot collides with the ground; give its feet geoms");
  return *ground_;
}

Value Embodiment::ground_height(Value x, Value y, Value z) const {
  return ground().is_level() ? ground().height(0, 0, 0) : Graph::call(height_, x, y, z);
}

}  // namespace abreast::tasks
