#include "tasks/locomotion/scene.h"

#include <algorithm>

#include "formats/model_edit.h"
#include "tasks/embodiment/anatomy.h"
#include "tasks/embodiment/ground.h"
#include "tasks/locomotion/terrain.h"

namespace abreast {
namespace {

XmlElement& add(XmlElement& parent, const char* tag) { return parent.add(tag, {}); }

// The element that takes the new attributes and children of those whose `key` is `value`.
XmlElement& edit(XmlElement& model_edit, const char* tag, const char* key,
                 const std::string& value) {
  XmlElement& change = add(model_edit, "edit").set("tag", tag);
  if (!value.empty()) change.set("key", key).set("value", value);
  return add(change, tag);
}

// A plane or a height field anywhere is ground, and so is any fixed shape under the robot.
bool has_ground(const ModelData& model) {
  const auto is_wide = [&](const ContactPair& pair) {
    return model.geoms[pair.geom1].type <= GeomType::kHeightField;
  };
  if (std::ranges::any_of(model.pairs, is_wide)) return true;
  const tasks::Ground ground(model);
  return std::ranges::any_of(model.joints, [&](const Joint& joint) {
    const double* start = &model.qpos0[joint.qpos_address];
    return joint.type == JointType::kFree &&
           ground.column(start[0], start[1], start[2]).has_floor();
  });
}

void add_floor(const ModelData& model, XmlElement& model_edit) {
  std::string name = "floor";
  while (std::ranges::find(model.geoms, name, &Geom::name) != model.geoms.end()) name += '_';
  XmlElement& world = add(model_edit, "worldbody");
  // With every bit of both masks, it meets each geom that meets anything.
  add(world, "geom")
      .set("name", name)
      .set("type", "plane")
      .set("size", "0 0 1")
      .set("pos", "0 0 0")
      .set("contype", "2147483647")
      .set("conaffinity", "2147483647")
      .set("condim", "3")
      .set("group", "0")
      .set("rgba", "0.6 0.62 0.65 1");
  add(world, "light").set("type", "directional").set("pos", "0 0 3");
}

void free_the_base(const ModelData& model, XmlElement& model_edit) {
  tasks::require(!model.joints.empty(), "the robot has no joints");
  const Body& base = model.bodies[model.bodies[model.joints.front().body].root];
  tasks::require(base.joint_count == 0, "the base " + quote(base.name) +
                                            " has joints to the world; give it a <freejoint/> "
                                            "in their place");
  add(edit(model_edit, "body", "name", base.name), "freejoint");
  add(model_edit, "erase").set("tag", "keyframe");
}

void replace_actuators(const ModelData& model, const LocomotionSettings& settings,
                       XmlElement& model_edit) {
  for (const char* tag : {"actuator", "general", "motor", "position", "velocity", "damper",
                          "actuatorpos", "actuatorvel", "actuatorfrc"}) {
    add(model_edit, "erase").set("tag", tag);
  }
  add(model_edit, "strip").set("tag", "key").set("attribute", "ctrl");
  add(model_edit, "strip").set("tag", "option").set("attribute", "actuatorgroupdisable");
  XmlElement motors{"actuator", {}};
  for (const JointControl& control : settings.control.joints) {
    const Dof& dof = model.dofs[tasks::scalar_joint(model, control.name).dof_address];
    // The old actuators may have added to these, and may have had a limit at the joint.
    edit(model_edit, "joint", "name", control.name)
        .set("armature", dof.armature)
        .set("damping", dof.damping)
        .set("actuatorfrclimited", "false");
    XmlElement& motor = add(motors, "general").set("name", control.name).set("joint", control.name);
    if (control.effort_limit < kUnlimited) {
      motor.set("forcelimited", "true")
          .set("forcerange", std::array{-control.effort_limit, control.effort_limit});
    }
    if (settings.control.mode == ActionMode::kTorque) continue;
    motor.set("biastype", "affine")
        .set("gainprm", control.wheel ? control.damping : control.stiffness)
        .set("biasprm", std::array{0.0, -control.stiffness, -control.damping});
  }
  model_edit.children.push_back(std::move(motors));
  const auto set_all = [&](const char* attribute, const std::map<std::string, double>& values) {
    for (const auto& [name, value] : values) {
      tasks::scalar_joint(model, name);
      edit(model_edit, "joint", "name", name).set(attribute, value);
    }
  };
  set_all("armature", settings.robot.armature);
  set_all("damping", settings.robot.damping);
}

// The plane becomes a height field, so that it keeps its name, its looks and its contact pairs.
void add_terrain(const ModelData& model, const tasks::HeightMap& map, XmlElement& model_edit) {
  const auto plane = std::ranges::find(model.geoms, GeomType::kPlane, &Geom::type);
  tasks::require(plane != model.geoms.end(),
                 "terrain needs a plane to roughen, and this scene has ground of its own");
  std::string heights;
  for (const int height : map.heights) heights += std::to_string(height) + " ";
  add(add(model_edit, "asset"), "hfield")
      .set("name", "rough_terrain")
      .set("nrow", map.rows)
      .set("ncol", map.columns)
      .set("size", std::array{map.length / 2, map.width / 2, map.highest - map.lowest, 1.0})
      .set("elevation", std::move(heights));
  const bool named = !plane->name.empty();
  XmlElement& geom =
      edit(model_edit, "geom", named ? "name" : "type", named ? plane->name : "plane")
          .set("type", "hfield")
          .set("hfield", "rough_terrain");
  if (map.is_centred) geom.set("pos", Vector3{0, 0, plane->pose.position[2] + map.lowest});
}

}  // namespace

Model stand_on_ground(const Model& model) {
  const ModelData& data = model.data();
  const bool floats = std::ranges::count(data.joints, JointType::kFree, &Joint::type) > 0;
  XmlElement model_edit{"amendment", {}};
  if (!floats) free_the_base(data, model_edit);
  if (!has_ground(data)) add_floor(data, model_edit);
  return model_edit.children.empty() ? model : edit_model(model, model_edit);
}

Model tasks::with_motors(const Model& model, const LocomotionSettings& settings) {
  XmlElement model_edit{"amendment", {}};
  replace_actuators(model.data(), settings, model_edit);
  const auto is_damped = [](const JointControl& joint) { return joint.damping > 0; };
  if (settings.control.mode == ActionMode::kPosition &&
      std::ranges::any_of(settings.control.joints, is_damped))
    add(model_edit, "option").set("integrator", "implicitfast");
  return edit_model(model, model_edit);
}

Model tasks::make_scene(const Model& robot, const LocomotionSettings& settings) {
  const Model standing = stand_on_ground(robot);
  XmlElement model_edit{"amendment", {}};
  replace_actuators(standing.data(), settings, model_edit);
  add(model_edit, "option")
      .set("timestep", settings.physics.timestep)
      .set("integrator", settings.physics.integrator);
  if (settings.terrain.roughness > 0 || !settings.terrain.kinds.empty())
    add_terrain(standing.data(), make_terrain(settings.terrain), model_edit);
  return edit_model(standing, model_edit);
}

}  // namespace abreast
