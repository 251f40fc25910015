#include "tasks/locomotion/anatomy.h"

#include <algorithm>
#include <stdexcept>

#include "model/source.h"
#include "model/spatial.h"

namespace abreast::locomotion {
namespace {

using namespace spatial;

// -1 if there is none.
template <class Element>
int index_of(const std::vector<Element>& elements, const std::string& name) {
  const auto found = std::ranges::find(elements, name, &Element::name);
  return name.empty() || found == elements.end() ? -1 : static_cast<int>(found - elements.begin());
}

// Whether `body` is `ancestor`, or hangs from it with no joint in between.
bool is_fixed_to(const ModelData& model, int body, int ancestor) {
  while (body > ancestor && model.bodies[body].joint_count == 0) body = model.bodies[body].parent;
  return body == ancestor;
}

}  // namespace

void require(bool holds, const std::string& complaint) {
  if (!holds) throw std::invalid_argument("locomotion: " + complaint);
}

const Joint& scalar_joint(const ModelData& model, const std::string& name) {
  const int index = index_of(model.joints, name);
  require(index >= 0 && model.joints[index].type >= JointType::kSlide,
          "the robot has no hinge or slide called " + quote(name));
  return model.joints[index];
}

Anatomy::Anatomy(const ModelData& model, const LocomotionSettings& settings)
    : dof_count(model.dofs.size()),
      roles(model.geoms.size(), Probe::kScenery),
      standing(model.qpos0) {
  const std::vector<JointControl>& controls = settings.control.joints;
  base = model.bodies[scalar_joint(model, controls.front().name).body].root;
  const Body& root = model.bodies[base];
  require(root.joint_count == 1 && model.joints[root.first_joint].type == JointType::kFree,
          "the robot's base " + quote(root.name) + " needs a free joint");
  base_qpos = model.joints[root.first_joint].qpos_address;
  base_dof = model.joints[root.first_joint].dof_address;
  std::ranges::copy(std::array<double, 7>{0, 0, settings.robot.height, 1, 0, 0, 0},
                    standing.begin() + base_qpos);
  for (const auto& [name, position] : settings.robot.pose)
    standing[scalar_joint(model, name).qpos_address] = position;
  for (const JointControl& control : controls) {
    const Joint& joint = scalar_joint(model, control.name);
    joint_qpos.push_back(joint.qpos_address);
    joint_dofs.push_back(joint.dof_address);
    standing[joint.qpos_address] = control.default_position;
  }

  for (const ContactPair& pair : model.pairs) {
    for (const int geom : {pair.geom1, pair.geom2}) {
      if (model.bodies[model.geoms[geom].body].root == base) roles[geom] = Probe::kBody;
    }
  }
  for (const std::string& name : settings.terminations.contacts) {
    for (const int geom : geoms_called(model, name)) roles[geom] = Probe::kFragile;
  }
  for (const std::string& name : settings.control.feet) add_foot(model, name);
  find_imu(model, settings.robot.imu);
}

// The colliding geoms of a body and of those fixed to it, or else the geom of that name.
std::vector<int> Anatomy::geoms_called(const ModelData& model, const std::string& name) const {
  const int body = index_of(model.bodies, name);
  const int named = index_of(model.geoms, name);
  require(body >= 0 || named >= 0, "the robot has no body or geom called " + quote(name));
  std::vector<int> geoms;
  for (int geom = 0; geom < std::ssize(roles); ++geom) {
    const bool meant = body >= 0 ? is_fixed_to(model, model.geoms[geom].body, body) : geom == named;
    if (meant && roles[geom] != Probe::kScenery) geoms.push_back(geom);
  }
  require(!geoms.empty(), quote(name) + " has no geom of the robot's that collides");
  return geoms;
}

void Anatomy::add_foot(const ModelData& model, const std::string& name) {
  const std::vector<int> geoms = geoms_called(model, name);
  for (const int geom : geoms) {
    require(roles[geom] < 0, "the foot " + quote(name) + " shares a geom with another");
    roles[geom] = static_cast<int>(foot_geoms.size());
  }
  const std::vector<Pose> poses = world_poses(model);
  foot_geoms.push_back(std::ranges::max(geoms, {}, [&](int index) {
    const Geom& geom = model.geoms[index];
    return norm(poses[geom.body] * geom.pose.position -
                poses[model.bodies[geom.body].weld].position);
  }));
}

void Anatomy::find_imu(const ModelData& model, const std::string& name) {
  imu_body = base;
  if (name.empty()) return;
  imu_site = index_of(model.sites, name);
  imu_body = imu_site >= 0 ? model.sites[imu_site].body : index_of(model.bodies, name);
  require(imu_body >= 0 && is_fixed_to(model, imu_body, base),
          "the IMU " + quote(name) + " must be a site or a body that is fixed to the base");
  if (imu_site >= 0) imu_rotation = model.sites[imu_site].pose.rotation;
  for (int body = imu_body; body != base; body = model.bodies[body].parent)
    imu_rotation = model.bodies[body].pose.rotation * imu_rotation;
}

PlanFrame Anatomy::imu_frame(const Plan& plan) const {
  return imu_site >= 0 ? plan.sites[imu_site] : plan.bodies[imu_body].frame;
}

std::vector<PlanFrame> Anatomy::foot_frames(const Plan& plan) const {
  std::vector<PlanFrame> frames;
  for (const int index : foot_geoms) {
    const PlanGeom* geom = std::ranges::find(plan.geoms, index, &PlanGeom::index);
    require(geom != plan.geoms.end(), "the model has contacts switched off");
    frames.push_back(geom->frame);
  }
  return frames;
}

}  // namespace abreast::locomotion
