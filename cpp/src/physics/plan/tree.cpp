// Turns bodies and joints into links. All is worked out in the world's frame at qpos0.
#include <algorithm>
#include <utility>

#include "model/spatial.h"
#include "physics/plan/planner.h"

namespace abreast {
namespace {

using namespace spatial;

// Differences this small are rounding from composing the poses.
constexpr double kNegligible = 1e-14;

void assign_axes(Constant* columns, const Quaternion& rotation) {
  const Matrix3 axes = axes_of(rotation);
  for (int i = 0; i < 3; ++i) assign(columns + 3 * i, axes[i]);
}

// The least turn of `frame` that puts its z axis along `axis`. Parallel hinges so share their axes.
Quaternion with_z_along(const Quaternion& frame, const Vector3& axis) {
  Vector3 local = rotate(inverse(frame), axis);
  Quaternion start = frame;
  // The least turn is ill-conditioned near a half turn, so take that half turn first.
  if (local[2] < 0) {
    start = frame * Quaternion{0, 1, 0, 0};
    local = {local[0], -local[1], -local[2]};
  }
  return start * normalized({1 + local[2], -local[1], local[0], 0});
}

}  // namespace

void Planner::plan_link(LinkKind kind, int parent, int qpos, const Pose& pose,
                        const Vector3& axis) {
  const int index = static_cast<int>(links_.size());
  const bool rooted =
      parent == plan_.world || (parent < plan_.nv && links_[parent].kind == LinkKind::kShift);
  const Pose local = inverse(link_poses_[parent]) * pose;
  const Quaternion& turn = local.rotation;
  PlanLink link;
  link.kind = kind == LinkKind::kSlide && rooted ? LinkKind::kShift : kind;
  link.parent = parent;
  link.qpos = qpos;
  link.rooted = rooted;
  link.displaced = !rooted && (kind == LinkKind::kSlide || norm(local.position) > kNegligible);
  link.turned = norm(Vector3{turn[1], turn[2], turn[3]}) > kNegligible;
  assign(link.offset, local.position);
  assign(link.axis, rotate(inverse(link_poses_[parent].rotation), axis));
  assign_axes(link.turn, turn);
  assign(link.turn_quat, turn);
  link.reference = model_.qpos0[qpos];
  link.spring_reference = model_.qpos_spring[qpos];
  links_.push_back(link);
  link_poses_[index] = pose;
  if (rooted) rooted_links_.push_back(index);
}

void Planner::plan_joint(const Joint& joint, const Pose& body, int parent) {
  const Vector3 anchor = joint.type == JointType::kFree ? body.position : body * joint.anchor;
  const Vector3 axis = rotate(body.rotation, joint.axis);
  const Quaternion parent_axes = link_poses_[parent].rotation;
  int qpos = joint.qpos_address;
  if (joint.type == JointType::kSlide) {
    return plan_link(LinkKind::kSlide, parent, qpos, {body.position, parent_axes}, axis);
  }
  if (joint.type == JointType::kHinge) {
    plan_link(LinkKind::kHinge, parent, qpos, {anchor, with_z_along(parent_axes, axis)}, {});
    links_.back().winds = !joint.range.limited();
    return;
  }

  const auto last = [&] { return static_cast<int>(links_.size()) - 1; };
  for (int i = 0; joint.type == JointType::kFree && i < 3; ++i) {
    plan_link(LinkKind::kSlide, parent, qpos++, {anchor, kNoRotation}, unit_axis(i));
    parent = last();
  }
  const Pose pose{anchor, body.rotation};
  plan_link(LinkKind::kBall, parent, qpos, pose, {});
  if (joint.type == JointType::kFree) {
    // A free joint's quaternion is the whole orientation, not a turn from the one at rest.
    links_.back().turned = false;
    assign(links_.back().turn_quat, kNoRotation);
  }
  PlanBall& ball = balls_.emplace_back();
  ball.dof = last();
  ball.qpos = qpos;
  assign(ball.spring_reference, std::span(model_.qpos_spring).subspan(qpos, 4));
  for (int i = 0; i < 2; ++i) plan_link(LinkKind::kBallAxis, last(), qpos, pose, {});
}

void Planner::plan_links() {
  body_poses_ = world_poses(model_);
  link_poses_.resize(plan_.nv + 1 + plan_.nmocap);
  body_links_.assign(model_.bodies.size(), plan_.world);
  for (std::size_t i = 1; i < model_.bodies.size(); ++i) {
    const Body& body = model_.bodies[i];
    int link = body_links_[body.parent];
    if (body.mocap >= 0) {
      link = plan_.world + 1 + body.mocap;
      link_poses_[link] = body_poses_[i];
    }
    for (int k = 0; k < body.joint_count; ++k) {
      plan_joint(model_.joints[body.first_joint + k], body_poses_[i], link);
      link = static_cast<int>(links_.size()) - 1;
    }
    body_links_[i] = link;
    if (link < plan_.nv) links_[link].massive = true;
  }
  mark_branches();
  find_plane();

  // The first link that turns, or the last of the shifts above it.
  plan_.origin_link = plan_.world;
  for (int i = 0; i < plan_.nv && links_[i].rooted && (i == 0 || links_[i].parent == i - 1); ++i) {
    plan_.origin_link = i;
  }
  for (const Joint& joint : model_.joints) {
    if (joint.type == JointType::kFree && links_[joint.dof_address + 5].leaf) {
      lone_bodies_.push_back(joint.dof_address);
    }
  }
}

void Planner::mark_branches() {
  for (int i = plan_.nv - 1; i >= 0; --i) {
    if (links_[i].parent >= plan_.nv) continue;
    PlanLink& parent = links_[links_[i].parent];
    links_[i].last_child = parent.leaf;
    parent.forks = !parent.leaf;
    parent.leaf = false;
  }
  for (int i = 0; i < plan_.nv; ++i) {
    const int parent = links_[i].parent;
    if (parent >= plan_.nv) {
      chains_.push_back({i, i});
    } else if (links_[parent].forks) {
      const int above = links_[parent].chain;
      const int sibling =
          std::exchange(chains_[above].last_child, static_cast<int>(chains_.size()));
      chains_.push_back({.first = i, .last = i, .parent = above, .previous_sibling = sibling});
    }
    chains_.back().last = i;
    links_[i].chain = static_cast<int>(chains_.size()) - 1;
  }
}

// A mocap body could tilt the plane, and a fluid's implicit drag is only written for three
// dimensions.
void Planner::find_plane() {
  if (plan_.nmocap > 0 || (plan_.fluid && plan_.integrator == Integrator::kImplicitFast)) return;
  for (int normal = 0; normal < 3; ++normal) {
    const auto keeps_to_plane = [&](const Joint& joint) {
      const Vector3 axis = rotate(body_poses_[joint.body].rotation, joint.axis);
      if (joint.type == JointType::kSlide) return std::abs(axis[normal]) <= kNegligible;
      return joint.type == JointType::kHinge && norm(cross(axis, unit_axis(normal))) <= kNegligible;
    };
    if (std::ranges::all_of(model_.joints, keeps_to_plane)) plan_.plane_normal = normal;
  }
}

PlanFrame Planner::frame_on(int body, const Pose& pose) const {
  PlanFrame frame;
  frame.link = body_links_[body];
  frame.body = body;
  const Pose local = inverse(link_poses_[frame.link]) * body_poses_[body] * pose;
  assign(frame.position, local.position);
  assign_axes(frame.rotation, local.rotation);
  assign(frame.quat, local.rotation);
  return frame;
}

void Planner::plan_bodies() {
  for (int i = 0; i < static_cast<int>(model_.bodies.size()); ++i) {
    const Body& body = model_.bodies[i];
    bodies_.push_back(
        {frame_on(i, {}), frame_on(i, body.inertial), body.root, i + 1, body.gravcomp});
    for (int above = i; above != 0;) {
      above = model_.bodies[above].parent;
      bodies_[above].subtree_end = i + 1;
    }
  }
  for (const Site& site : model_.sites) sites_.push_back(frame_on(site.body, site.pose));
  for (const Geom& geom : model_.geoms) geom_frames_.push_back(frame_on(geom.body, geom.pose));
}

}  // namespace abreast
