#include "stand_in/body.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace abreast::unitree {
namespace {

// N m s/rad. Many files put the servo's gain in the joint's damping, where the robot has little.
constexpr double kMostOwnDamping = 0.05;
constexpr double kHoistSpeed = 0.2;  // m/s
// The hoist's springs and dampers, for each kilogram of robot.
constexpr double kLiftStiffness = 400, kLiftDamping = 20, kTurnStiffness = 30, kTurnDamping = 1;
constexpr std::array<double, 3> kFoldedLeg{0, 1.2, -2.7};  // Go2's hip, thigh and calf
constexpr double kLyingHeight = 0.13;

mjModel* load(const std::string& scene) {
  std::array<char, 1000> error{};
  mjModel* model = mj_loadXML(scene.c_str(), nullptr, error.data(), error.size());
  if (!model) throw std::invalid_argument(scene + ": " + error.data());
  return model;
}

std::vector<std::string> joint_names(const mjModel* model) {
  std::vector<std::string> names;
  for (int joint = 0; joint < model->njnt; ++joint)
    if (const char* name = mj_id2name(model, mjOBJ_JOINT, joint)) names.emplace_back(name);
  return names;
}

// A file may state it on the joint, on a servo's force, or on a plain motor's control.
double effort_limit(const mjModel* m, int joint) {
  double most = m->jnt_actfrclimited[joint] ? m->jnt_actfrcrange[2 * joint + 1] : INFINITY;
  for (int i = 0; i < m->nactuator; ++i) {
    if (m->actuator_trntype[i] != mjTRN_JOINT || m->actuator_trnid[2 * i] != joint) continue;
    const double gear = std::abs(m->actuator_gear[6 * m->actuator_outadr[i]]);
    const int control = m->actuator_ctrladr[i];
    if (m->actuator_forcelimited[i])
      most = std::min(most, gear * m->actuator_forcerange[2 * i + 1]);
    if (m->actuator_biastype[i] == mjBIAS_NONE && m->actuator_ctrllimited[control]) {
      const double gain = m->actuator_gainprm[mjNGAIN * i];
      most = std::min(most, gear * gain * m->actuator_ctrlrange[2 * control + 1]);
    }
  }
  return most;
}

}  // namespace

Body::Body(const std::string& scene)
    : model_(load(scene), mj_deleteModel),
      data_(mj_makeData(model_.get()), mj_deleteData),
      robot_(Robot::with_joints(joint_names(model_.get()))) {
  mjModel* m = model_.get();
  for (std::size_t place = 0; place < robot_.joints.size(); ++place) {
    const int joint = mj_name2id(m, mjOBJ_JOINT, robot_.joints[place].c_str());
    if (joint >= 0) add_drive(place, joint);
  }
  base_ = m->body_rootid[m->dof_bodyid[drives_[0].dof]];
  const int root = m->body_jntadr[base_];
  if (root < 0 || m->jnt_type[root] != mjJNT_FREE)
    throw std::invalid_argument(scene + ": the robot's base needs a free joint, and a floor");
  base_qpos_ = m->jnt_qposadr[root];
  base_dof_ = m->jnt_dofadr[root];

  substeps_ = static_cast<int>(std::ceil(kPeriod / 1e3 / m->opt.timestep - 1e-9));
  m->opt.timestep = kPeriod / 1e3 / substeps_;
  m->opt.integrator = mjINT_IMPLICITFAST;
  m->opt.disableflags |= mjDSBL_ACTUATION;  // NOLINT(bugprone-signed-bitwise)

  if (m->nkey > 0) mj_resetDataKeyframe(m, data_.get(), 0);
  if (robot_.kind == Robot::kGo2) {
    for (const Drive& drive : drives_) data_->qpos[drive.qpos] = kFoldedLeg[drive.place % 3];
    data_->qpos[base_qpos_ + 2] = kLyingHeight;
  } else {
    hoist(data_->qpos[base_qpos_ + 2] += 0.1);
  }
  mj_forward(m, data_.get());
}

void Body::add_drive(std::size_t place, int joint) {
  const mjModel* m = model_.get();
  if (m->jnt_type[joint] != mjJNT_HINGE)
    throw std::invalid_argument("joint '" + robot_.joints[place] + "' must be a hinge");
  const int dof = m->jnt_dofadr[joint];
  drives_.push_back({place, m->jnt_qposadr[joint], dof,
                     std::min(m->dof_damping[dof], kMostOwnDamping), effort_limit(m, joint)});
}

void Body::step(const Command& command) {
  mjData* d = data_.get();
  for (int substep = 0; substep < substeps_; ++substep) {
    for (Drive& drive : drives_) {
      const Command::Motor& given = command.motors[drive.place];
      const Command::Motor motor = given.enabled ? given : Command::Motor{};
      const double velocity = d->qvel[drive.dof];
      drive.effort = std::clamp(motor.stiffness * (motor.position - d->qpos[drive.qpos]) +
                                    motor.damping * (motor.velocity - velocity) + motor.feedforward,
                                -drive.most_effort, drive.most_effort);
      // A real drive's loop is many times faster than this step. It is as stable here if MuJoCo
      // integrates the damping implicitly, as the joint's own.
      model_->dof_damping[drive.dof] = drive.own_damping + motor.damping;
      d->qfrc_applied[drive.dof] = drive.effort + motor.damping * velocity;
    }
    pull_on_hoist();
    mj_step(model_.get(), d);
  }
}

void Body::hoist(std::optional<double> height) {
  if (!hoist_height_) std::copy_n(position(), 3, hook_.begin());
  hoist_height_ = height;
}

void Body::pull_on_hoist() {
  mjtNum* force = data_->qfrc_applied + base_dof_;
  mju_zero(force, 6);
  if (!hoist_height_) return;
  const double most = kHoistSpeed * model_->opt.timestep, mass = model_->body_subtreemass[base_];
  hook_[2] += std::clamp(*hoist_height_ - hook_[2], -most, most);
  const mjtNum* velocity = data_->qvel + base_dof_;
  const std::array<mjtNum, 4> upright{1, 0, 0, 0};
  std::array<mjtNum, 3> turn{};
  mju_subQuat(turn.data(), upright.data(), position() + 3);
  for (int i = 0; i < 3; ++i) {
    force[i] = mass * (kLiftStiffness * (hook_[i] - position()[i]) - kLiftDamping * velocity[i]);
    force[3 + i] = mass * (kTurnStiffness * turn[i] - kTurnDamping * velocity[3 + i]);
  }
}

void Body::push(double x, double y) {
  data_->qvel[base_dof_] += x;
  data_->qvel[base_dof_ + 1] += y;
}

double Body::tilt() const { return std::acos(std::clamp(data_->xmat[9 * base_ + 8], -1.0, 1.0)); }

// On the last link of the leg, and on all that is fixed to it.
double Body::foot_force(std::size_t foot) const {
  const mjModel* m = model_.get();
  const int calf = mj_name2id(m, mjOBJ_JOINT, robot_.joints[3 * foot + 2].c_str());
  std::array<mjtNum, 3> force{};
  for (int body = 0; calf >= 0 && body < m->nbody; ++body) {
    if (m->body_weldid[body] == m->jnt_bodyid[calf])
      mju_addTo3(force.data(), data_->cfrc_ext + 6 * body + 3);
  }
  return mju_norm3(force.data());
}

void Body::sense(State& state) {
  mjData* d = data_.get();
  mj_rnePostConstraint(model_.get(), d);
  std::array<mjtNum, 6> motion{};
  mj_objectAcceleration(model_.get(), d, mjOBJ_XBODY, base_, motion.data(), 1);
  std::copy_n(position() + 3, 4, state.orientation.begin());
  std::copy_n(d->qvel + base_dof_ + 3, 3, state.angular_velocity.begin());
  std::copy_n(motion.begin() + 3, 3, state.acceleration.begin());
  for (const Drive& drive : drives_) {
    state.positions[drive.place] = d->qpos[drive.qpos];
    state.velocities[drive.place] = d->qvel[drive.dof];
    state.efforts[drive.place] = drive.effort;
  }
  for (std::size_t foot = 0; foot < robot_.feet.size(); ++foot)
    state.foot_counts[foot] = std::min(foot_force(foot), double{INT16_MAX});
}

}  // namespace abreast::unitree
