// Joins a URDF file's links into a tree, and reads the frames that link them.
#include "formats/urdf/parts.h"
#include "model/limits.h"
#include "model/names.h"
#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;

int find_link(const XmlElement& joint, const char* role, const Names& links) {
  const XmlElement* element = joint.child(role);
  if (element == nullptr) joint.source.fail("it has no <" + std::string(role) + " link=\"...\"/>");
  return links.find(Attributes(*element).required_text("link"), element->source_of("link"));
}

void add_joint(const XmlElement& joint, const Names& links, UrdfTree& tree) {
  const Attributes attributes(joint);
  attributes.require("type");
  const int child = find_link(joint, "child", links);
  UrdfLink& link = tree.links[child];
  if (link.joint != nullptr) {
    joint.source.fail("this closes a loop: " + link.joint->source.element + " on line " +
                      std::to_string(link.joint->source.line) + " already has " + quote(link.name) +
                      " as its child; remove one, or use MJCF and a <connect> equality");
  }
  link.joint = &joint;
  link.type = static_cast<UrdfJointType>(attributes.choice("type", kJointTypes, 0));
  link.parent = find_link(joint, "parent", links);
  tree.links[link.parent].children.push_back(child);
}

// Each link has at most one parent, so the way up ends at a root or goes round.
void check_way_up(const UrdfTree& tree, int start) {
  std::size_t depth = 0;
  for (int link = tree.links[start].parent; link >= 0 && depth <= tree.links.size();
       link = tree.links[link].parent, ++depth) {
    if (link != start) continue;
    tree.links[start].joint->source.fail("this closes a loop: " + quote(tree.links[start].name) +
                                         " is its own ancestor; check its parent and child");
  }
  if (depth > tree.links.size()) return;  // below a loop, whose own links report it
  tree.links[start].element->source.check_limit(depth, limits::kLinkDepth, "links in a chain");
}

}  // namespace

UrdfTree read_urdf_tree(const XmlElement& robot) {
  UrdfTree tree;
  Names links("link");
  for (const XmlElement* link : robot.all("link")) {
    tree.links.push_back({Attributes(*link).required_text("name"), link});
    link->source.check_limit(tree.links.size(), limits::kBodies - 1, "links");
    links.add(tree.links.back().name, link->source);
  }
  if (tree.links.empty()) robot.source.fail("the robot has no <link>");
  Names joints("joint");
  for (const XmlElement* joint : robot.all("joint")) {
    joints.add(Attributes(*joint).required_text("name"), joint->source);
    add_joint(*joint, links, tree);
  }

  tree.root = -1;
  for (int i = 0; i < std::ssize(tree.links); ++i) {
    check_way_up(tree, i);
    if (tree.links[i].parent >= 0) continue;
    if (tree.root >= 0) {
      tree.links[i].element->source.fail("neither it nor " + quote(tree.links[tree.root].name) +
                                         " has a parent; join them with a joint");
    }
    tree.root = i;
  }
  return tree;
}

Pose read_origin(const XmlElement& parent) {
  const XmlElement* origin = parent.child("origin");
  if (origin == nullptr) return {};
  const Attributes attributes(*origin);
  const Vector3 position = attributes.numbers<3>("xyz", {});
  if (attributes.has("quat_xyzw")) {
    const auto [x, y, z, w] = attributes.numbers<4>("quat_xyzw", {0, 0, 0, 1});
    const Quaternion rotation{w, x, y, z};
    if (norm(rotation) < kTiny) attributes.fail("quat_xyzw", "the quaternion is zero");
    return {position, normalized(rotation)};
  }
  const auto [roll, pitch, yaw] = attributes.numbers<3>("rpy", {});
  return {position, about_axis(unit_axis(2), yaw) * about_axis(unit_axis(1), pitch) *
                        about_axis(unit_axis(0), roll)};
}

Vector3 read_axis(const XmlElement& joint) {
  const XmlElement* axis = joint.child("axis");
  return axis == nullptr ? unit_axis(0) : Attributes(*axis).direction("xyz", unit_axis(0));
}

void set_pose(XmlElement& element, const Pose& pose) {
  element.set("pos", pose.position);
  if (pose.rotation != kNoRotation) element.set("quat", pose.rotation);
}

}  // namespace abreast
