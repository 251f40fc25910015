// A link's mass and inertia, with the least repair that makes them those of a real body.
#include <algorithm>

#include "formats/urdf/parts.h"
#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;

constexpr double kLeastMoment = 1e-14;  // MuJoCo refuses a moving body with no inertia at all
constexpr double kBallRadius = 0.01;

Inertial read_inertial(const XmlElement& element) {
  const XmlElement* mass = element.child("mass");
  if (mass == nullptr) element.source.fail("it has no <mass value=\"...\"/>");
  Attributes(*mass).require("value");
  Inertial inertial{read_origin(element), Attributes(*mass).non_negative("value", 0)};
  if (const XmlElement* tensor = element.child("inertia")) {
    const auto entry = [&](const char* name) { return Attributes(*tensor).number(name, 0); };
    const PrincipalAxes axes = principal_axes(symmetric_matrix(
        {entry("ixx"), entry("iyy"), entry("izz"), entry("ixy"), entry("ixz"), entry("iyz")}));
    inertial.frame.rotation = inertial.frame.rotation * axes.rotation;
    inertial.moments = axes.values;
  }
  return inertial;
}

// No moment is negative, and none exceeds the sum of the others. They are in falling order.
Vector3 made_possible(Vector3 moments) {
  for (double& moment : moments) moment = std::max(moment, 0.0);
  const double excess = moments[0] - moments[1] - moments[2];
  if (excess <= -kTiny * moments[0]) return moments;
  // Slightly more than needed, so that rounding cannot make MuJoCo refuse the result.
  const double added = excess / 2 + kTiny * moments[0];
  return {moments[0], moments[1] + added, moments[2] + added};
}

// Whether the link is the last of its chain, and its joint can turn it against no inertia.
bool spins_freely(const UrdfLink& link, const Inertial& inertial) {
  using enum UrdfJointType;
  if (!link.children.empty() || link.type == kFixed || link.type == kPrismatic) return false;
  if (link.type == kFloating || link.type == kSpherical) return inertial.moments[2] <= kLeastMoment;
  const Vector3 axis = read_axis(*link.joint);
  const Vector3 arm = cross(axis, inertial.frame.position);
  const Vector3 own = rotate(inverse(inertial.frame.rotation), axis);
  double moment = inertial.mass * dot(arm, arm);
  for (int i = 0; i < 3; ++i) moment += inertial.moments[i] * own[i] * own[i];
  return moment <= kLeastMoment;
}

}  // namespace

void add_inertial(const UrdfLink& link, XmlElement& body, std::vector<std::string>& notes) {
  const XmlElement* element = link.element->child("inertial");
  Inertial inertial = element == nullptr ? Inertial{} : read_inertial(*element);
  const Source& source = link.element->source;
  const Vector3 given = inertial.moments;
  inertial.moments = made_possible(given);
  if (norm(inertial.moments - given) > 1e-9 * norm(given)) {
    notes.push_back(
        source.message("no real body has its inertia; the smaller principal moments were raised"));
  }
  if (inertial.mass > 0 && spins_freely(link, inertial)) {
    const double ball = 0.4 * inertial.mass * kBallRadius * kBallRadius;
    inertial.moments = inertial.moments + Vector3{ball, ball, ball};
    notes.push_back(source.message(
        "it turns against no inertia, so it was given that of a ball of radius 1 cm"));
  } else if (inertial.mass > 0 && inertial.moments[2] < kLeastMoment) {
    inertial.moments = inertial.moments + Vector3{kLeastMoment, kLeastMoment, kLeastMoment};
  }
  XmlElement& result = body.add("inertial", source);
  set_pose(result, inertial.frame);
  result.set("mass", inertial.mass).set("diaginertia", inertial.moments);
}

}  // namespace abreast
