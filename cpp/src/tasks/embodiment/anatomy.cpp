#include "tasks/embodiment/anatomy.h"

#include <algorithm>
#include <stdexcept>

#include "model/source.h"
#include "model/spatial.h"

namespace abreast::tasks {
namespace {

using namespace spatial;

// -1 if there is none.
template <class Element>
int index_of(const std::vector<Element>& elements, const std::string& name) {
  const auto found = std::ranges::find(elements, name, &Element::name);
  return name.empty() || found == elements.end() ? -1 : static_cast<int>(found - elements.begin());
}

GeomSet colliding_geoms(const ModelData& model) {
  GeomSet colliding(model.geoms.size());
  for (const ContactPair& pair : model.pairs) colliding[pair.geom1] = colliding[pair.geom2] = 1;
  return colliding;
}

// The colliding geoms of a body and of those fixed to it, or else the geom of that name.
std::vector<int> geoms_called(const ModelData& model, const std::string& name) {
  const int body = index_of(model.bodies, name);
  const int named = index_of(model.geoms, name);
  require(body >= 0 || named >= 0, "the robot has no body or geom called " + quote(name));
  const GeomSet colliding = colliding_geoms(model);
  std::vector<int> geoms;
  for (int geom = 0; geom < std::ssize(colliding); ++geom) {
    const int owner = model.geoms[geom].body;
    const bool meant = body >= 0 ? is_fixed_to(model, owner, body) : geom == named;
    if (meant && colliding[geom] != 0 && owner != 0) geoms.push_back(geom);
  }
  require(!geoms.empty(), quote(name) + " has no geom of the robot's that collides");
  return geoms;
}

}  // namespace

void require(bool holds, const std::string& complaint) {
  if (!holds) throw std::invalid_argument(complaint);
}

bool is_fixed_to(const ModelData& model, int body, int ancestor) {
  while (body > ancestor && model.bodies[body].joint_count == 0) body = model.bodies[body].parent;
  return body == ancestor;
}

std::string joint_name(const ModelData& model, int joint) {
  const std::string& own = model.joints[joint].name;
  return own.empty() ? "joint" + std::to_string(joint) : own;
}

const Joint& scalar_joint(const ModelData& model, const std::string& name) {
  int index = 0;
  while (index < std::ssize(model.joints) && joint_name(model, index) != name) ++index;
  require(index < std::ssize(model.joints) && model.joints[index].type >= JointType::kSlide,
          "the robot has no hinge or slide called " + quote(name));
  return model.joints[index];
}

Anatomy::Anatomy(const ModelData& model, const LocomotionSettings& settings)
    : robot_geoms(colliding_geoms(model)), fragile_geoms(model.geoms.size()) {
  const std::vector<JointControl>& controls = settings.control.joints;
  for (const JointControl& control : controls) {
    const Joint& joint = scalar_joint(model, control.name);
    joint_qpos.push_back(joint.qpos_address);
    joint_dofs.push_back(joint.dof_address);
  }
  if (!model.joints.empty())
    root = model.bodies[model.joints[controls.empty() ? 0 : model.dofs[joint_dofs[0]].joint].body]
               .root;
  if (const Body& base = model.bodies[root];
      base.joint_count == 1 && model.joints[base.first_joint].type == JointType::kFree) {
    base_qpos = model.joints[base.first_joint].qpos_address;
    base_dof = model.joints[base.first_joint].dof_address;
  }

  for (std::size_t geom = 0; geom < robot_geoms.size(); ++geom) {
    if (model.bodies[model.geoms[geom].body].root != root) robot_geoms[geom] = 0;
  }
  body_geoms = robot_geoms;
  for (const std::string& name : settings.terminations.contacts) {
    for (const int geom : geoms_called(model, name)) fragile_geoms[geom] = 1;
  }
  for (const std::string& name : settings.control.feet) add_foot(model, name);
  find_imu(model, settings.robot.imu);
}

void Anatomy::add_foot(const ModelData& model, const std::string& name) {
  const std::vector<int> geoms = geoms_called(model, name);
  GeomSet members(model.geoms.size());
  for (const int geom : geoms) {
    require(std::ranges::none_of(feet, [&](const GeomSet& other) { return other[geom] != 0; }),
            "the foot " + quote(name) + " shares a geom with another");
    members[geom] = 1;
    body_geoms[geom] = fragile_geoms[geom] = 0;
  }
  feet.push_back(std::move(members));
  const std::vector<Pose> poses = world_poses(model);
  foot_geoms.push_back(std::ranges::max(geoms, {}, [&](int index) {
    const Geom& geom = model.geoms[index];
    return norm(poses[geom.body] * geom.pose.position -
                poses[model.bodies[geom.body].weld].position);
  }));
}

void Anatomy::find_imu(const ModelData& model, const std::string& name) {
  if (base_qpos >= 0) imu_body = root;
  if (name.empty()) return;
  imu_site = index_of(model.sites, name);
  imu_body = imu_site >= 0 ? model.sites[imu_site].body : index_of(model.bodies, name);
  require(imu_body >= 0, "the IMU " + quote(name) + " must be a site or a body");
}

}  // namespace abreast::tasks
