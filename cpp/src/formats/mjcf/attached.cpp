#include "formats/mjcf/attached.h"

#include <algorithm>
#include <functional>

#include "formats/locating.h"
#include "formats/text.h"
#include "model/stages.h"

namespace abreast {
namespace {

// MuJoCo keeps these apart for each body, and we have one set for the whole model.
void check_same_compiler(const Attributes& child, const Attributes& parent, const Source& user) {
  constexpr std::pair<const char*, const char*> kDefaults[] = {
      {"inertiafromgeom", "auto"}, {"inertiagrouprange", "0 5"}, {"boundmass", "0"},
      {"boundinertia", "0"},       {"balanceinertia", "false"},  {"alignfree", "false"},
      {"fitaabb", "false"}};
  for (const auto& [name, fallback] : kDefaults) {
    if (child.text(name, fallback) == parent.text(name, fallback)) continue;
    user.refuse("attaching a model with another <compiler " + std::string(name) +
                ">; give both the same, or load mujoco.MjSpec.from_file(path)");
  }
}

// `factor` takes the model's unit of angle to its parent's. Joints get their angles from defaults
// that slides may share, so each joint states its own.
void restate_angles(const MjcfContext& context, XmlElement& element, double factor, bool in_tree) {
  if (element.find("euler") != nullptr || element.find("axisangle") != nullptr) {
    const Quaternion rotation = context.pose(Attributes(element)).rotation;
    element.erase("euler");
    element.erase("axisangle");
    element.set("quat", rotation);
  }
  if (in_tree && element.name == "joint" && factor != 1) {
    const Attributes joint = context.with_defaults(element, "joint");
    for (const char* name : {"range", "ref", "springref"}) {
      if (!joint.has(name) || joint.text("type") == "slide") continue;
      std::vector<double> angles = joint.list(name);
      for (double& angle : angles) angle *= factor;
      element.set(name, angles);
    }
  }
  for (XmlElement& child : element.children) restate_angles(context, child, factor, in_tree);
}

void restate_paths(const MjcfContext& context, XmlElement& asset, const Path& folder,
                   FileReader& reader) {
  const Attributes& compiler = context.compiler();
  const std::string name = asset_name(asset);
  if (!name.empty()) asset.set("name", name);
  const std::string given =
      compiler.text(asset.name == "texture" ? "texturedir" : "meshdir", compiler.text("assetdir"));
  const Path assets = named_folder(reader, given, asset.source);
  const Path beside = (reader.folder() / asset.source.file).parent_path();
  for (auto& [attribute, file] : asset.attributes) {
    if (!attribute.starts_with("file") || file.empty()) continue;
    if (compiler.flag("strippath", false)) file = path_from(file, asset.source).filename();
    file = locate_file(reader, file, {folder / assets, beside, beside / assets}, asset.source)
               .found.value_or(folder / assets / file);
  }
}

// One element's part of one of a keyframe's vectors.
struct Share {
  XmlElement* element;
  const char* vector;
  std::vector<double> values;  // where the keyframe gives none
};

// The bodies in MuJoCo's order, each with its joints.
using BodyElements = std::vector<std::pair<XmlElement*, std::vector<XmlElement*>>>;

void list_bodies(XmlElement& element, std::size_t body, BodyElements& bodies) {
  if (element.name == "joint" || element.name == "freejoint")
    bodies[body].second.push_back(&element);
  if (element.name == "body") {
    body = bodies.size();
    bodies.push_back({&element, {}});
  }
  for (XmlElement& child : element.children) list_bodies(child, body, bodies);
}

std::vector<Share> list_shares(XmlElement& root) {
  const MjcfContext context(root);
  Description description;
  read_bodies(context, description);
  read_actuators(context, root, description);
  BodyElements bodies(1);
  std::vector<Share> shares;
  auto actuator = description.actuators.begin();
  for (XmlElement& section : root.children) {
    if (section.name == "worldbody") list_bodies(section, 0, bodies);
    if (section.name != "actuator") continue;
    for (XmlElement& entry : section.children) {
      shares.push_back({&entry, "ctrl", {0}});
      if (actuator++->dynamics != Dynamics::kNone) shares.push_back({&entry, "act", {0}});
    }
  }
  for (std::size_t i = 1; i < bodies.size(); ++i) {
    const BodySpec& body = description.bodies[i];
    const auto [x, y, z] = body.pose.position;
    const auto [qw, qx, qy, qz] = body.pose.rotation;
    if (body.mocap) shares.push_back({bodies[i].first, "mpos", {x, y, z}});
    if (body.mocap) shares.push_back({bodies[i].first, "mquat", {qw, qx, qy, qz}});
    for (std::size_t k = 0; k < body.joints.size(); ++k) {
      const JointSpec& joint = body.joints[k];
      std::vector<double> qpos0{joint.reference};
      if (joint.type == JointType::kBall) qpos0 = {1, 0, 0, 0};
      if (joint.type == JointType::kFree) qpos0 = {x, y, z, qw, qx, qy, qz};
      shares.push_back({bodies[i].second[k], "qpos", qpos0});
      shares.push_back({bodies[i].second[k], "qvel", std::vector<double>(dof_count(joint.type))});
    }
  }
  return shares;
}

constexpr const char* kVectors[] = {"qpos", "qvel", "act", "ctrl", "mpos", "mquat"};

// With a space in it, so no file has an attribute of this name.
std::string share_name(const XmlElement& key, const char* vector) {
  return *key.find("label") + " " + vector;
}

template <class Visit>
void for_each_keyframe(XmlElement& root, Visit visit) {
  for (XmlElement& section : root.children) {
    if (section.name == "keyframe") std::ranges::for_each(section.children, std::ref(visit));
  }
}

}  // namespace

void adapt_to_parent(XmlElement& child, const Path& folder, const XmlElement& parent,
                     FileReader& reader, const Source& user) {
  const MjcfContext context(child);
  const MjcfContext outer(parent);
  check_same_compiler(context.compiler(), outer.compiler(), user);
  const double factor = context.radians(1) / outer.radians(1);
  for (XmlElement& section : child.children) {
    restate_angles(context, section, factor, section.name == "worldbody");
    if (section.name != "asset") continue;
    for (XmlElement& asset : section.children) restate_paths(context, asset, folder, reader);
  }
}

void share_out_keyframes(XmlElement& root, const std::string& label) {
  std::vector<Share> shares;
  int number = 0;
  for_each_keyframe(root, [&](XmlElement& key) {
    if (number == 0) shares = list_shares(root);
    key.set("label", label + std::to_string(number++));
    for (const char* vector : kVectors) {
      const std::vector<double> given = Attributes(key).list(vector);
      std::size_t next = 0;
      for (Share share : shares) {
        if (share.vector != std::string_view(vector) || next == given.size()) continue;
        for (double& value : share.values) value = next < given.size() ? given[next++] : value;
        share.element->set(share_name(key, vector), share.values);
      }
      if (next < given.size()) Attributes(key).fail(vector, "it has more numbers than the model");
    }
  });
}

void gather_keyframes(XmlElement& root) {
  std::vector<Share> shares;
  for_each_keyframe(root, [&](XmlElement& key) {
    if (key.find("label") == nullptr) return;
    if (shares.empty()) shares = list_shares(root);
    for (const char* vector : kVectors) {
      std::string text;
      for (const Share& share : shares) {
        if (share.vector != std::string_view(vector)) continue;
        const std::string* own = share.element->find(share_name(key, vector));
        text.append(text.empty() ? "" : " ").append(own != nullptr ? *own : to_text(share.values));
      }
      key.erase(vector);
      if (!text.empty()) key.set(vector, text);
    }
    key.erase("label");
  });
  forget_keyframes(root);
}

void forget_keyframes(XmlElement& element) {
  std::erase_if(element.attributes, [](const auto& attribute) {
    return attribute.first.find(' ') != std::string::npos;
  });
  for (XmlElement& child : element.children) forget_keyframes(child);
}

}  // namespace abreast
