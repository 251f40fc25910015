// The inverse weights that scale soft constraints.
#include <algorithm>
#include <span>

#include "abreast/model.h"
#include "model/inverse_inertia.h"
#include "model/moments.h"
#include "model/spatial.h"
#include "model/stages.h"

namespace abreast {
namespace {

// A lone body, centred on its frame, that only slides along that frame's axes. MuJoCo weighs it
// by its mass alone, whatever its armature and however few its joints.
bool is_plain_slider(const ModelData& model, int index) {
  const Body& body = model.bodies[index];
  const auto is_zero = [](double value) { return std::abs(value) < 1e-6; };
  const bool has_child =
      index + 1 < std::ssize(model.bodies) && model.bodies[index + 1].parent == index;
  const Body& parent = model.bodies[body.parent];
  const bool near_world = body.parent == 0 || (parent.parent == 0 && parent.joint_count == 0);
  if (!body.may_be_simple || body.joint_count == 0 || has_child || !near_world) return false;
  if (!std::ranges::all_of(body.inertial.position, is_zero)) return false;
  if (!std::ranges::all_of(std::span(body.inertial.rotation).subspan(1), is_zero)) return false;
  return std::ranges::all_of(
      std::span(model.joints).subspan(body.first_joint, body.joint_count), [&](const Joint& joint) {
        return joint.type == JointType::kSlide && std::ranges::all_of(joint.anchor, is_zero) &&
               std::ranges::count_if(joint.axis, [](double x) { return std::abs(x) > 1e-14; }) == 1;
      });
}

}  // namespace

std::size_t derive_constants_bytes(const ModelData& model) {
  const std::size_t rows = model.tendons.size() + std::ranges::count_if(model.actuators, is_muscle);
  return 256 * (model.bodies.size() + 1) + (1024 + 128 * rows) * model.dofs.size();
}

void derive_constants(ModelData& model, std::pmr::memory_resource* memory) {
  const InverseInertia inverse(model, memory);
  if (const int dof = inverse.singular_dof(); dof >= 0) {
    const int joint = model.dofs[dof].joint;
    throw ModelError("joint " + std::to_string(joint) + " " + quote(model.joints[joint].name) +
                     " moves no mass");
  }
  for (int i = 0; i < std::ssize(model.bodies); ++i) {
    Body& body = model.bodies[i];
    body.invweight0 =
        is_plain_slider(model, i) ? std::array{1 / body.mass, 0.0} : inverse.of_body(i);
  }
  for (int i = 0; i < std::ssize(model.dofs); ++i) {
    const Joint& joint = model.joints[model.dofs[i].joint];
    double& weight = model.dofs[i].invweight0;
    if (is_plain_slider(model, joint.body)) {
      weight = model.bodies[joint.body].invweight0[0];
    } else if (is_scalar(joint.type)) {
      weight = inverse.of_dof(i);
    } else {  // the mean of its three translations, or of its three rotations
      const int first = i - (i - joint.dof_address) % 3;
      weight = (inverse.of_dof(first) + inverse.of_dof(first + 1) + inverse.of_dof(first + 2)) / 3;
    }
  }
  std::pmr::vector<double> moments(model.dofs.size(), memory);
  for (Tendon& tendon : model.tendons) {
    std::ranges::fill(moments, 0);
    tendon.length0 = measure_tendon(model, tendon, model.qpos0, moments);
    tendon.invweight0 = inverse.along(moments);
  }
  for (Actuator& actuator : model.actuators) {
    if (!is_muscle(actuator)) continue;
    std::ranges::fill(moments, 0);
    find_moments(model, actuator, moments);
    actuator.acc0 = inverse.response(moments);
  }
}

}  // namespace abreast
