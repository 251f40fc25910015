#include "model/inverse_inertia.h"

#include <Eigen/Core>

#include "model/spatial.h"

namespace abreast {
namespace {

using Vector6 = Eigen::Matrix<double, 6, 1>;
using Matrix6 = Eigen::Matrix<double, 6, 6>;

auto view(std::array<double, 6>& values) { return Eigen::Map<Vector6>(values.data()); }
auto view(const std::array<double, 6>& values) { return Eigen::Map<const Vector6>(values.data()); }

std::array<double, 6> stack(const Vector3& angular, const Vector3& linear) {
  return {angular[0], angular[1], angular[2], linear[0], linear[1], linear[2]};
}

// [v]x, which takes u to v x u.
Eigen::Matrix3d cross_matrix(const Vector3& v) {
  return (Eigen::Matrix3d() << 0, -v[2], v[1], v[2], 0, -v[0], -v[1], v[0], 0).finished();
}

void add_inertia(Matrix6& sum, const Body& body, const Pose& frame) {
  const spatial::Matrix3 axes = spatial::axes_of(frame.rotation);
  const Eigen::Matrix3d lever = cross_matrix(frame.position);
  const Eigen::Matrix3d moment = body.mass * lever;
  Eigen::Matrix3d angular = moment * lever.transpose();
  for (int i = 0; i < 3; ++i) {
    const Eigen::Map<const Eigen::Vector3d> axis(axes[i].data());
    angular.noalias() += (body.inertia[i] * axis) * axis.transpose();
  }
  sum.topLeftCorner<3, 3>() += angular;
  sum.topRightCorner<3, 3>() += moment;
  sum.bottomLeftCorner<3, 3>() -= moment;
  sum.diagonal().tail<3>().array() += body.mass;
}

// The motion of a joint's `index`th degree of freedom, its body being at `pose`.
std::array<double, 6> motion_of(const Joint& joint, int index, const Pose& pose) {
  using namespace spatial;
  if (joint.type == JointType::kFree && index < 3) return stack({}, unit_axis(index));
  if (joint.type == JointType::kSlide) return stack({}, rotate(pose.rotation, joint.axis));
  const Vector3 axis =
      rotate(pose.rotation, joint.type == JointType::kHinge ? joint.axis : unit_axis(index % 3));
  return stack(axis, cross(pose * joint.anchor, axis));
}

}  // namespace

InverseInertia::InverseInertia(const ModelData& model, std::pmr::memory_resource* memory)
    : memory_(memory), dofs_(model.dofs.size(), memory), bodies_(model.bodies.size(), memory) {
  const std::pmr::vector<Placement> placements = place(model);
  factorise(model, placements);
  if (singular_dof_ < 0) find_diagonals(placements);
}

std::pmr::vector<InverseInertia::Placement> InverseInertia::place(const ModelData& model) {
  using spatial::operator*;
  std::pmr::vector<Pose> poses(model.bodies.size(), memory_);
  std::pmr::vector<Placement> placements(model.bodies.size(), memory_);
  int dof = 0;
  for (int i = 1; i < std::ssize(model.bodies); ++i) {
    const Body& body = model.bodies[i];
    poses[i] = poses[body.parent] * body.pose;
    placements[i].dof = placements[body.parent].dof;
    if (placements[i].dof < 0) poses[i].position = {};
    for (; dof < std::ssize(dofs_) && model.joints[model.dofs[dof].joint].body == i; ++dof) {
      const Joint& joint = model.joints[model.dofs[dof].joint];
      if (joint.type == JointType::kBall && dof == joint.dof_address)
        poses[i] = spatial::after_joint(model, joint, poses[i], model.qpos0);
      if (joint.type == JointType::kFree && dof == joint.dof_address)
        poses[i].rotation = spatial::after_joint(model, joint, {}, model.qpos0).rotation;
      dofs_[dof].parent = model.dofs[dof].parent;
      dofs_[dof].motion = motion_of(joint, dof - joint.dof_address, poses[i]);
      placements[i].dof = dof;
    }
    placements[i].inertial = poses[i] * body.inertial;
  }
  return placements;
}

void InverseInertia::factorise(const ModelData& model,
                               const std::pmr::vector<Placement>& placements) {
  std::pmr::vector<Matrix6> articulated(dofs_.size(), Matrix6::Zero(), memory_);
  for (std::size_t i = 0; i < placements.size(); ++i) {
    const auto& [frame, dof] = placements[i];
    if (dof >= 0) add_inertia(articulated[dof], model.bodies[i], frame);
  }
  // A bound on the diagonal of each inertia before any cancellation, to tell a pivot from rounding.
  std::pmr::vector<Vector6> scale(dofs_.size(), memory_);
  for (std::size_t i = 0; i < dofs_.size(); ++i) scale[i] = articulated[i].diagonal();

  for (int i = static_cast<int>(dofs_.size()) - 1; i >= 0; --i) {
    Axis& axis = dofs_[i];
    const Vector6 motion = view(axis.motion);
    const Vector6 force = articulated[i] * motion;
    axis.pivot = motion.dot(force) + model.dofs[i].armature;
    if (!(axis.pivot > 1e-14 * scale[i].dot(motion.cwiseAbs2()))) {
      singular_dof_ = i;
      return;
    }
    view(axis.reaction) = force / axis.pivot;
    if (axis.parent < 0) continue;
    articulated[axis.parent] += articulated[i] - view(axis.reaction) * force.transpose();
    scale[axis.parent] += scale[i];
  }
}

// The acceleration that a spatial force gives the link after each degree of freedom is W f, with
// W = L' W_parent L + S S' / D and L = 1 - reaction S'.
void InverseInertia::find_diagonals(const std::pmr::vector<Placement>& placements) {
  std::pmr::vector<Matrix6> mobility(dofs_.size(), Matrix6::Zero(), memory_);
  for (std::size_t i = 0; i < dofs_.size(); ++i) {
    Axis& axis = dofs_[i];
    if (axis.parent >= 0) mobility[i] = mobility[axis.parent];
    const Vector6 motion = view(axis.motion);
    const Vector6 recoil = mobility[i] * view(axis.reaction);
    axis.diagonal = 1 / axis.pivot + view(axis.reaction).dot(recoil);
    mobility[i].noalias() += (axis.diagonal * motion - recoil) * motion.transpose();
    mobility[i].noalias() -= motion * recoil.transpose();
  }
  for (std::size_t i = 0; i < placements.size(); ++i) {
    const auto& [frame, dof] = placements[i];
    if (dof < 0) continue;
    const Matrix6& w = mobility[dof];
    // A unit force along an axis, through the body's centre, has a torque about the other two.
    for (int axis = 0; axis < 3; ++axis) {
      const int a = (axis + 1) % 3;
      const int b = (axis + 2) % 3;
      const int along = 3 + axis;
      const double about_a = frame.position[b];
      const double about_b = -frame.position[a];
      const double response =
          w(along, along) + about_a * (about_a * w(a, a) + 2 * w(a, along)) +
          about_b * (about_b * w(b, b) + 2 * w(b, along) + 2 * about_a * w(a, b));
      bodies_[i][0] += std::max(0.0, response) / 3;
      bodies_[i][1] += w(axis, axis) / 3;
    }
  }
}

std::pmr::vector<double> InverseInertia::pass_up(std::span<const double> forces) const {
  std::pmr::vector<double> row(forces.begin(), forces.end(), memory_);
  std::pmr::vector<Vector6> passed(dofs_.size(), Vector6::Zero(), memory_);
  for (int i = static_cast<int>(dofs_.size()) - 1; i >= 0; --i) {
    const Axis& axis = dofs_[i];
    row[i] -= view(axis.motion).dot(passed[i]);
    if (axis.parent >= 0) passed[axis.parent] += passed[i] + view(axis.reaction) * row[i];
  }
  return row;
}

double InverseInertia::along(std::span<const double> jacobian) const {
  const std::pmr::vector<double> row = pass_up(jacobian);
  double sum = 0;
  for (int i = static_cast<int>(dofs_.size()) - 1; i >= 0; --i)
    sum += row[i] * row[i] / dofs_[i].pivot;
  return sum;
}

double InverseInertia::response(std::span<const double> jacobian) const {
  const std::pmr::vector<double> row = pass_up(jacobian);
  std::pmr::vector<Vector6> accelerations(dofs_.size(), Vector6::Zero(), memory_);
  double sum = 0;
  for (std::size_t i = 0; i < dofs_.size(); ++i) {
    const Axis& axis = dofs_[i];
    if (axis.parent >= 0) accelerations[i] = accelerations[axis.parent];
    const double qacc = row[i] / axis.pivot - view(axis.reaction).dot(accelerations[i]);
    accelerations[i] += view(axis.motion) * qacc;
    sum += qacc * qacc;
  }
  return std::sqrt(sum);
}

}  // namespace abreast
