#include "model/moments.h"

#include <algorithm>

#include "model/spatial.h"
#include "model/stages.h"
#include "model/wrapping.h"

namespace abreast {
namespace {

using namespace spatial;

// In the world.
struct Load {
  Vector3 point, force, torque{};
};

bool is_above(const ModelData& model, int ancestor, int body) {
  while (body > ancestor) body = model.bodies[body].parent;
  return body == ancestor;
}

// Adds the joint forces that amount to a load on a body, but for those joints that also move
// `other`. Returns the body's frame.
Pose add_load(const ModelData& model, std::span<const double> qpos, int index, int other,
              const Load& load, std::span<double> forces) {
  if (is_above(model, index, other)) return pose_at(model, index, qpos);
  const Body& body = model.bodies[index];
  Pose pose = add_load(model, qpos, body.parent, other, load, forces) * body.pose;
  for (const Joint& joint : std::span(model.joints).subspan(body.first_joint, body.joint_count)) {
    pose = after_joint(model, joint, pose, qpos);
    const Vector3 torque = load.torque + cross(load.point - pose * joint.anchor, load.force);
    double* next = &forces[joint.dof_address];
    if (is_scalar(joint.type)) {
      *next += dot(rotate(pose.rotation, joint.axis),
                   joint.type == JointType::kSlide ? load.force : torque);
      continue;
    }
    for (int i = 0; joint.type == JointType::kFree && i < 3; ++i) *next++ += load.force[i];
    for (const Vector3& axis : axes_of(pose.rotation)) *next++ += dot(axis, torque);
  }
  return pose;
}

// A point of a tendon's path, in the world.
struct Waypoint {
  int body;
  Vector3 point;
};

double measure_stretch(const ModelData& model, const TendonStretch& stretch,
                       std::span<const double> qpos, std::span<double> moments) {
  const auto at_site = [&](int index) {
    const Site& site = model.sites[index];
    return Waypoint{site.body, pose_at(model, site.body, qpos) * site.pose.position};
  };
  const auto straight = [&](const Waypoint& from, const Waypoint& to) {
    const double length = norm(to.point - from.point);
    const Vector3 way = length < kTiny ? unit_axis(0) : (to.point - from.point) / length;
    add_load(model, qpos, to.body, from.body, {to.point, way * stretch.share}, moments);
    add_load(model, qpos, from.body, to.body, {from.point, way * -stretch.share}, moments);
    return length;
  };
  const Waypoint from = at_site(stretch.from);
  const Waypoint to = at_site(stretch.to);
  if (stretch.geom < 0) return straight(from, to);

  const Geom& geom = model.geoms[stretch.geom];
  const Pose frame = pose_at(model, geom.body, qpos) * geom.pose;
  Passage passage{geom.type, geom.size[0], {}, {}, stretch.side >= 0, {}};
  std::ranges::copy(inverse(frame) * from.point, passage.from);
  std::ranges::copy(inverse(frame) * to.point, passage.to);
  if (passage.has_side)
    std::ranges::copy(inverse(frame) * at_site(stretch.side).point, passage.side);
  Wrap wrap{};
  if (!find_wrap(passage, wrap)) return straight(from, to);
  const double before = straight(from, {geom.body, frame * std::to_array(wrap.meets)});
  return before + wrap.length + straight({geom.body, frame * std::to_array(wrap.leaves)}, to);
}

// The gear is a force and a torque, in the axes of the reference site if there is one.
void add_site_moments(const ModelData& model, const Actuator& actuator, std::span<double> moments) {
  const bool referred = actuator.reference_site >= 0;
  const Site& site = model.sites[actuator.target];
  const Site& reference = referred ? model.sites[actuator.reference_site] : site;
  const Pose frame = pose_at(model, reference.body, model.qpos0) * reference.pose;
  const auto& gear = actuator.gear;
  const Vector3 force = rotate(frame.rotation, {gear[0], gear[1], gear[2]});
  const Vector3 torque = rotate(frame.rotation, {gear[3], gear[4], gear[5]});
  const Vector3 point = pose_at(model, site.body, model.qpos0) * site.pose.position;
  add_load(model, model.qpos0, site.body, referred ? reference.body : 0, {point, force, torque},
           moments);
  add_load(model, model.qpos0, reference.body, site.body, {frame.position, force * -1, torque * -1},
           moments);
}

}  // namespace

double measure_tendon(const ModelData& model, const Tendon& tendon, std::span<const double> qpos,
                      std::span<double> moments) {
  double length = 0;
  for (const TendonTerm& term : tendon.terms) {
    const Joint& joint = model.joints[term.joint];
    length += term.coefficient * qpos[joint.qpos_address];
    moments[joint.dof_address] += term.coefficient;
  }
  for (const TendonStretch& stretch : tendon.path)
    length += stretch.share * measure_stretch(model, stretch, qpos, moments);
  return length;
}

void find_moments(const ModelData& model, const Actuator& actuator, std::span<double> moments) {
  if (actuator.target_type == ObjectType::kSite) return add_site_moments(model, actuator, moments);
  if (actuator.target_type == ObjectType::kTendon) {
    measure_tendon(model, model.tendons[actuator.target], model.qpos0, moments);
    for (double& moment : moments) moment *= actuator.gear[0];
    return;
  }
  const Joint& joint = model.joints[actuator.target];
  std::copy_n(actuator.gear.begin(), dof_count(joint.type), &moments[joint.dof_address]);
}

}  // namespace abreast
