// Reads MJCF's sections in turn.
#include <algorithm>

#include "formats/mjcf/context.h"
#include "model/limits.h"

namespace abreast {
namespace {

void read_keyframes(const MjcfContext& context, const XmlElement& root, Description& description) {
  for (const XmlElement* element : context.entries("keyframe")) {
    const Attributes attributes(*element);
    KeyframeSpec& key = description.keyframes.emplace_back();
    key.source = element->source;
    key.name = attributes.text("name");
    key.time = attributes.number("time", 0);
    key.qpos = attributes.list("qpos");
    key.qvel = attributes.list("qvel");
    key.act = attributes.list("act");
    key.ctrl = attributes.list("ctrl");
    key.mocap_pos = attributes.list("mpos");
    key.mocap_quat = attributes.list("mquat");
    if (!attributes.list("plastic").empty())
      attributes.fail("plastic", "the model has no such state");
  }
  const std::size_t least = std::max(0, context.merged(root.all("size")).integer("nkey", 0));
  root.source.check_limit(least, limits::kKeyframes, "keyframes");
  description.keyframes.resize(std::max(least, description.keyframes.size()));
}

void add_urdf_facts(const MjcfDocument& document, Description& description) {
  for (MeshSpec& mesh : description.meshes) {
    const auto places = document.missing_meshes.find(mesh.name);
    if (places != document.missing_meshes.end()) mesh.missing = places->second;
  }
  for (BodySpec& body : description.bodies) {
    for (JointSpec& joint : body.joints) {
      const auto limit = document.speed_limits.find(joint.name);
      if (limit != document.speed_limits.end()) joint.speed_limit = limit->second;
    }
  }
}

}  // namespace

Description read_mjcf(const MjcfDocument& document, FileReader& reader) {
  const XmlElement& root = document.root;
  const MjcfContext context(root);
  Description description;
  description.source = {root.source.file, 0, ""};
  description.name = Attributes(root).text("model");
  description.notes = document.notes;
  read_options(context, root, description);
  read_bodies(context, description);
  read_constraints(context, description);
  read_actuators(context, root, description);
  read_sensors(context, description);
  read_keyframes(context, root, description);
  read_assets(context, reader, description);
  add_urdf_facts(document, description);
  return description;
}

}  // namespace abreast
