// <joint>: its degrees of freedom, limits, motor and coupling.
#include <algorithm>

#include "formats/urdf/parts.h"
#include "model/limits.h"
#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;
using enum UrdfJointType;

XmlElement& add_joint(const XmlElement& origin, const std::string& name, const char* type,
                      XmlElement& body) {
  XmlElement& joint = body.add("joint", origin.source).set("name", name).set("type", type);
  if (const XmlElement* dynamics = origin.child("dynamics")) {
    joint.set("damping", Attributes(*dynamics).non_negative("damping", 0));
    joint.set("frictionloss", Attributes(*dynamics).non_negative("friction", 0));
  }
  return joint;
}

bool is_scalar(UrdfJointType type) { return type >= kRevolute && type <= kPrismatic; }

// The joint's <limit> on a quantity that is symmetric; 0 if it gives none.
double magnitude(const XmlElement& joint, const char* name) {
  const XmlElement* limit = joint.child("limit");
  return limit == nullptr ? 0 : std::max(0.0, Attributes(*limit).bound(name, 0));
}

}  // namespace

UrdfJoints::UrdfJoints(const UrdfTree& tree, MjcfDocument& document)
    : document_(document),
      motors_{"actuator", document.root.source},
      couplings_{"equality", document.root.source} {
  for (const UrdfLink& link : tree.links) {
    if (link.joint != nullptr) by_joint_[Attributes(*link.joint).text("name")] = &link;
  }
}

void UrdfJoints::add_joints(const UrdfLink& link, XmlElement& body) {
  if (link.type == kFixed || link.type == kFloating) return;
  const XmlElement& origin = *link.joint;
  const std::string name = Attributes(origin).text("name");
  if (link.type == kSpherical) {
    add_joint(origin, name, "ball", body);
  } else if (link.type == kPlanar) {
    const Matrix3 axes = axes_of(turning_z_to(read_axis(origin)));
    add_joint(origin, name + "_x", "slide", body).set("axis", axes[0]);
    add_joint(origin, name + "_y", "slide", body).set("axis", axes[1]);
    add_joint(origin, name + "_angle", "hinge", body).set("axis", axes[2]);
  } else {
    XmlElement& joint = add_joint(origin, name, link.type == kPrismatic ? "slide" : "hinge", body);
    joint.set("axis", read_axis(origin));
    if (link.type != kContinuous) set_range(origin, joint);
    if (const double speed = magnitude(origin, "velocity"); speed > 0)
      document_.speed_limits[name] = speed;
    const XmlElement* mimic = origin.child("mimic");
    if (mimic != nullptr) add_coupling(*mimic, name);
    if (mimic == nullptr) add_motor(origin, name);
  }
}

void UrdfJoints::set_range(const XmlElement& origin, XmlElement& joint) {
  const XmlElement* limit = origin.child("limit");
  const double lower = limit == nullptr ? 0 : Attributes(*limit).bound("lower", 0);
  const double upper = limit == nullptr ? 0 : Attributes(*limit).bound("upper", 0);
  if (lower < upper) {
    joint.set("range", std::array{lower, upper});
  } else if (lower > upper) {
    document_.notes.push_back(
        origin.source.message("lower is above upper, so as in PyBullet it is not limited"));
  } else {
    document_.notes.push_back(
        origin.source.message("it has no range from lower to upper, so it is not limited"));
  }
}

void UrdfJoints::add_motor(const XmlElement& joint, const std::string& name) {
  XmlElement& motor = motors_.add("motor", joint.source).set("name", name).set("joint", name);
  if (const double effort = magnitude(joint, "effort"); effort > 0) {
    motor.set("ctrlrange", std::array{-effort, effort});
  } else {
    document_.notes.push_back(
        joint.source.message("it has no positive effort limit, so its motor is not limited"));
  }
}

const UrdfLink& UrdfJoints::leader_of(const XmlElement& mimic) const {
  const std::string name = Attributes(mimic).required_text("joint");
  if (const auto found = by_joint_.find(name); found != by_joint_.end()) return *found->second;
  Suggestion suggestion(name);
  for (const auto& entry : by_joint_) suggestion.offer(entry.first);
  mimic.source_of("joint").fail("there is no joint called " + quote(name) + suggestion.text());
}

void UrdfJoints::add_coupling(const XmlElement& mimic, const std::string& name) {
  std::size_t steps = 0;
  for (const XmlElement* next = &mimic; next != nullptr && is_scalar(leader_of(*next).type);
       next = leader_of(*next).joint->child("mimic")) {
    if (++steps > std::min<std::size_t>(by_joint_.size(), limits::kLinkDepth)) {
      mimic.source_of("joint").fail(
          "these joints mimic each other in a loop; let one of them lead");
    }
  }
  const Attributes attributes(mimic);
  XmlElement& coupling = couplings_.add("joint", mimic.source_of("joint")).set("joint1", name);
  if (leader_of(mimic).type != kFixed) coupling.set("joint2", attributes.text("joint"));
  coupling.set("polycoef", std::array<double, 5>{attributes.number("offset", 0),
                                                 attributes.number("multiplier", 1)});
}

}  // namespace abreast
