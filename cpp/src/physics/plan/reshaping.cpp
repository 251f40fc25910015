// Folds the parameters that change a robot's shape: geom_size, body_pos and qpos0.
#include <algorithm>
#include <cmath>

#include "model/spatial.h"
#include "physics/plan/folding.h"
#include "physics/plan/parameters.h"

namespace abreast {
namespace {

using namespace spatial;

GeomParameters<double> fold_geom(const ModelData& original, const Geom& planned, Vector3 size) {
  if (planned.type == GeomType::kMesh) {
    const auto& [x, y, z] = planned.bounds.half;
    return {planned.bounds.capsule_half_length, planned.bounds.capsule_radius, {x, y, z}};
  }
  if (size_count(planned.type) == 0) size = planned.size;
  GeomParameters<double> folded{0, 0, {size[0], size[1], size[2]}};
  if (planned.type == GeomType::kHeightField) {
    folded.radius = original.height_fields[planned.shape]->size[2];
  } else if (planned.type == GeomType::kSphere) {
    folded.radius = size[0];
  } else if (planned.type == GeomType::kCapsule || planned.type == GeomType::kCylinder) {
    folded.radius = size[0];
    folded.half_length = size[1];
  } else if (planned.type != GeomType::kPlane) {
    const int axis = long_axis(planned);
    folded.radius = std::hypot(size[(axis + 1) % 3], size[(axis + 2) % 3]);
    folded.half_length = size[axis];
  }
  return folded;
}

// From a frame's own axes to those of its link.
Vector3 in_link(const PlanFrame& frame, const Vector3& vector) {
  Vector3 turned{};
  for (int i = 0; i < 9; ++i) turned[i % 3] += frame.rotation[i].wide * vector[i / 3];
  return turned;
}

bool is_free(const ModelData& model, const Body& body) {
  return body.joint_count > 0 && model.joints[body.first_joint].type == JointType::kFree;
}

// A body that is welded to its parent moves within their link, and any other takes its link along.
void fold_shifts(const ModelData& model, const ModelData& original, const Plan& plan,
                 const Parameters<double>& out) {
  for (int i = 1; i < plan.bodies.size; ++i) {
    const Body& body = model.bodies[i];
    // As in MuJoCo, it is the state that places these two.
    if (body.mocap >= 0 || is_free(model, body)) continue;
    const Vector3 moved = in_link(plan.bodies[body.parent].frame,
                                  body.pose.position - original.bodies[i].pose.position);
    double* shift = body.joint_count == 0
                        ? out.body_shifts[i].offset
                        : out.link_shifts[model.joints[body.first_joint].dof_address].offset;
    for (int k = 0; k < 3; ++k) shift[k] = out.body_shifts[body.parent].offset[k] + moved[k];
  }
  for (const Joint& joint : model.joints) {
    if (joint.type != JointType::kHinge && joint.type != JointType::kSlide) continue;
    out.link_shifts[joint.dof_address].reference =
        model.qpos0[joint.qpos_address] - original.qpos0[joint.qpos_address];
  }
}

// Where the frame on one side of a connect or weld lies on the other side's body, at qpos0.
Pose closing_frame(const ModelData& model, const Equality& tie) {
  const Pose second_in_first =
      inverse(pose_at(model, tie.object1, model.qpos0)) * pose_at(model, tie.object2, model.qpos0);
  return tie.type == EqualityType::kConnect ? inverse(second_in_first) * tie.frame1
                                            : second_in_first * tie.frame2;
}

TieShift<double> fold_tie(const ModelData& model, const ModelData& original, const Plan& plan,
                          int index) {
  const Equality& tie = model.equalities[index];
  const Pose now = closing_frame(model, tie);
  const Pose planned = closing_frame(original, tie);
  const bool weld = tie.type == EqualityType::kWeld;
  TieShift<double> shift{};
  std::ranges::copy(
      in_link(plan.bodies[weld ? tie.object1 : tie.object2].frame, now.position - planned.position),
      shift.offset[weld ? 0 : 1]);
  if (weld && now.rotation != planned.rotation) {
    std::ranges::copy(inverse(planned.rotation) * now.rotation, shift.turn);
    shift.turn[0] -= 1;
  }
  return shift;
}

}  // namespace

int long_axis(const Geom& geom) {
  const bool any_axis = geom.type == GeomType::kEllipsoid || geom.type >= GeomType::kBox;
  const Vector3& size = geom.type == GeomType::kMesh ? geom.bounds.half : geom.size;
  return any_axis ? static_cast<int>(std::ranges::max_element(size) - size.begin()) : 2;
}

void fold_shape(const ModelData& model, const ModelData& original, const Plan& plan,
                double* numbers) {
  const Parameters<double> out = view_parameters(plan.parameters, numbers);
  for (std::size_t i = 0; i < model.geoms.size(); ++i)
    out.geoms[i] = fold_geom(original, original.geoms[i], model.geoms[i].size);
  fold_shifts(model, original, plan, out);
  // Like mj_setConst, this keeps a connect or weld between two bodies closed at qpos0.
  for (const PlanEquality& tie : plan.equalities) {
    if (model.equalities[tie.index].closed_at_qpos0)
      out.tie_shifts[tie.index] = fold_tie(model, original, plan, tie.index);
  }
}

}  // namespace abreast
