// Numbers the bodies and what they carry, and checks that they form a tree that can be simulated.
#include <algorithm>

#include "model/limits.h"
#include "model/stages.h"

namespace abreast {
namespace {

void check_joints(const BodySpec& body) {
  bool after_ball = false;
  int dofs = 0;
  for (const JointSpec& joint : body.joints) {
    if (joint.type == JointType::kFree && (body.parent != 0 || body.joints.size() > 1)) {
      joint.source.fail("a free joint must be the only joint of a child of the world");
    }
    if (after_ball && joint.type != JointType::kSlide) {
      joint.source.fail("no rotation may follow a ball joint in the same body");
    }
    after_ball |= joint.type == JointType::kBall;
    dofs += dof_count(joint.type);
  }
  if (dofs > 6) body.source.fail("a body has at most 6 degrees of freedom");
  if (body.mocap && (body.parent != 0 || dofs > 0)) {
    body.source.fail("a mocap body must be a child of the world and have no joint");
  }
}

void append_positions(std::vector<double>& qpos, JointType type, const Pose& pose, double value) {
  if (type == JointType::kFree) {
    qpos.insert(qpos.end(), pose.position.begin(), pose.position.end());
    qpos.insert(qpos.end(), pose.rotation.begin(), pose.rotation.end());
  } else if (type == JointType::kBall) {
    qpos.insert(qpos.end(), {1, 0, 0, 0});
  } else {
    qpos.push_back(value);
  }
}

// `last_dof` is the nearest degree of freedom on the way from the world, and is kept so.
void add_joint(const JointSpec& spec, int body, int& last_dof, ModelData& model) {
  Joint joint = spec;
  joint.body = body;
  joint.qpos_address = static_cast<int>(model.qpos0.size());
  joint.dof_address = static_cast<int>(model.dofs.size());
  append_positions(model.qpos0, spec.type, model.bodies[body].pose, spec.reference);
  append_positions(model.qpos_spring, spec.type, model.bodies[body].pose, spec.spring_reference);
  for (int i = 0; i < dof_count(spec.type); ++i) {
    Dof& dof = model.dofs.emplace_back(spec.dof);
    dof.joint = static_cast<int>(model.joints.size());
    dof.parent = std::exchange(last_dof, joint.dof_address + i);
  }
  spec.source.check_limit(model.dofs.size(), limits::kDofs, "degrees of freedom");
  model.joints.push_back(std::move(joint));
}

void add_body(const BodySpec& spec, ModelData& model) {
  const int index = static_cast<int>(model.bodies.size());
  Body& body = model.bodies.emplace_back();
  body.name = spec.name;
  body.parent = spec.parent;
  body.root = spec.parent == 0 ? index : model.bodies[spec.parent].root;
  body.weld = spec.mocap || !spec.joints.empty() ? index : model.bodies[spec.parent].weld;
  body.mocap = spec.mocap ? model.nmocap++ : -1;
  body.first_joint = static_cast<int>(model.joints.size());
  body.joint_count = static_cast<int>(spec.joints.size());
  body.pose = spec.pose;
  body.inertial = spec.inertial.frame;
  body.mass = spec.inertial.mass;
  body.inertia = spec.inertial.moments;
  body.gravcomp = spec.gravcomp;
  body.may_be_simple = spec.may_be_simple;
  for (const GeomSpec& geom : spec.geoms) model.geoms.emplace_back(geom).body = index;
  for (const SiteSpec& site : spec.sites) model.sites.emplace_back(site).body = index;
  for (const SiteSpec& camera : spec.cameras) model.cameras.emplace_back(camera).body = index;
}

void check_moving_bodies_have_mass(const Description& description, const ModelData& model) {
  constexpr double kLeast = 1e-15;
  std::vector<bool> massive(model.bodies.size());
  for (const Body& body : model.bodies) {
    if (body.mass >= kLeast && std::ranges::min(body.inertia) >= kLeast) massive[body.weld] = true;
  }
  for (std::size_t i = 0; i < massive.size(); ++i) {
    if (massive[i] || model.bodies[i].joint_count == 0) continue;
    description.bodies[i].source.fail(
        "it moves, but neither it nor anything fixed to it has mass and inertia; give it an "
        "<inertial> with positive values");
  }
}

}  // namespace

void add_tree(const Description& description, ModelData& model) {
  std::vector<int> last_dofs;
  for (const BodySpec& spec : description.bodies) {
    const int index = static_cast<int>(model.bodies.size());
    check_joints(spec);
    add_body(spec, model);
    int last_dof = index == 0 ? -1 : last_dofs[spec.parent];
    for (const JointSpec& joint : spec.joints) add_joint(joint, index, last_dof, model);
    last_dofs.push_back(last_dof);
    for (const GeomSpec& geom : spec.geoms) {
      if (geom.type == GeomType::kPlane && last_dof >= 0) {
        geom.source.fail("a plane cannot be on a body that moves; use a box");
      }
    }
  }
  model.nq = static_cast<int>(model.qpos0.size());
  check_moving_bodies_have_mass(description, model);
}

}  // namespace abreast
