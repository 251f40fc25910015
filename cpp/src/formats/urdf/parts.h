// The parts of the translation from URDF to MJCF.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/attributes.h"
#include "formats/urdf/urdf.h"

namespace abreast {

// Fails on unexpanded xacro, and notes whatever URDF does not define.
void check_urdf_names(const XmlElement& robot, std::vector<std::string>& notes);

// In the order of kJointTypes.
enum class UrdfJointType {
  kFixed,
  kRevolute,
  kContinuous,
  kPrismatic,
  kFloating,
  kPlanar,
  kSpherical
};
constexpr std::string_view kJointTypes =
    "fixed revolute continuous prismatic floating planar spherical";

// A link, with the joint to its parent.
struct UrdfLink {
  std::string name;
  const XmlElement* element = nullptr;
  const XmlElement* joint = nullptr;  // null for the root
  UrdfJointType type = UrdfJointType::kFixed;
  int parent = -1;
  std::vector<int> children{};
};

struct UrdfTree {
  std::vector<UrdfLink> links;  // in the order of the file
  int root = 0;
};

// Fails unless the links and joints form one tree.
UrdfTree read_urdf_tree(const XmlElement& robot);

Pose read_origin(const XmlElement& parent);
Vector3 read_axis(const XmlElement& joint);
void set_pose(XmlElement& element, const Pose& pose);

// Adds the link's <inertial>, repaired if need be, to its body.
void add_inertial(const UrdfLink& link, XmlElement& body, std::vector<std::string>& notes);

// Turns each link's <collision> and <visual> into geoms, and gathers their meshes.
class UrdfShapes {
 public:
  UrdfShapes(const XmlElement& robot, FileReader& reader, MjcfDocument& document);
  void add_geoms(const UrdfLink& link, XmlElement& body);
  XmlElement release_assets() { return std::move(assets_); }

 private:
  std::optional<XmlElement> make_geom(const XmlElement& shape, bool collides);  // none if empty
  std::string add_mesh(const XmlElement& mesh, bool collides);
  Search locate(const std::string& filename, const Source& source);
  void paint(const XmlElement& visual, XmlElement& geom) const;

  FileReader& reader_;
  MjcfDocument& document_;
  XmlElement assets_;
  Path mesh_folder_;                                  // from a <mujoco> block
  std::map<std::string, const XmlElement*> colours_;  // by material
  std::map<std::string, std::string> mesh_names_;     // by file, scale and purpose
  std::set<Path> guessed_folders_;
  std::size_t geoms_ = 0;
};

// Turns joints into MJCF's, and gathers their motors and couplings.
class UrdfJoints {
 public:
  UrdfJoints(const UrdfTree& tree, MjcfDocument& document);
  void add_joints(const UrdfLink& link, XmlElement& body);
  XmlElement release_motors() { return std::move(motors_); }
  XmlElement release_couplings() { return std::move(couplings_); }

 private:
  void set_range(const XmlElement& origin, XmlElement& joint);
  const UrdfLink& leader_of(const XmlElement& mimic) const;
  void add_motor(const XmlElement& joint, const std::string& name);
  void add_coupling(const XmlElement& mimic, const std::string& name);

  MjcfDocument& document_;
  std::map<std::string, const UrdfLink*> by_joint_;
  XmlElement motors_;
  XmlElement couplings_;
};

}  // namespace abreast
