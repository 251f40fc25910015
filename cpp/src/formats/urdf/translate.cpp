// Builds the tree of bodies. A fixed link stays a body, so that it can be found by name.
#include <algorithm>

#include "formats/urdf/parts.h"
#include "model/limits.h"
#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;
using enum UrdfJointType;

class Translator {
 public:
  Translator(const XmlElement& robot, FileReader& reader, MjcfDocument& document)
      : robot_(robot),
        options_(reader.files().options),
        document_(document),
        tree_(read_urdf_tree(robot)),
        shapes_(robot, reader, document),
        joints_(tree_, document),
        world_{"worldbody", robot.source},
        excludes_{"contact", robot.source} {}

  void run() {
    if (options_.floating_base) free_the_base();
    if (options_.ground) add_ground();
    const UrdfLink& root = tree_.links[tree_.root];
    if (root.name == "world") {
      shapes_.add_geoms(root, world_);
      for (const int child : root.children) add_link(child, Pose{}, world_);
    } else {
      add_link(tree_.root, Pose{}, world_);
    }
    std::ranges::move(free_bodies_, std::back_inserter(world_.children));
    if (options_.self_collision) exclude_mounts();

    XmlElement& mujoco = document_.root;
    mujoco.set("model", Attributes(robot_).text("name"));
    mujoco.add("compiler", robot_.source).set("angle", "radian").set("inertiafromgeom", "false");
    for (XmlElement section : {shapes_.release_assets(), std::move(world_), std::move(excludes_),
                               joints_.release_couplings(), joints_.release_motors()}) {
      if (!section.children.empty()) mujoco.children.push_back(std::move(section));
    }
  }

 private:
  // A link called "world" is the world, so the base is what is fixed to it.
  void free_the_base() {
    UrdfLink& root = tree_.links[tree_.root];
    if (std::ranges::any_of(tree_.links,
                            [](const UrdfLink& link) { return link.type == kFloating; })) {
      document_.notes.push_back(
          robot_.source.message("floating_base adds nothing: the file has a floating joint"));
    } else if (root.name != "world") {
      root.type = kFloating;
    } else if (root.children.size() == 1 && tree_.links[root.children[0]].type == kFixed) {
      tree_.links[root.children[0]].type = kFloating;
    } else {
      root.element->source.fail("floating_base needs exactly one link that is fixed to the world");
    }
  }

  void add_ground() {
    world_.add("geom", robot_.source)
        .set("name", "ground")
        .set("type", "plane")
        .set("size", "0 0 1");
    world_.add("light", robot_.source).set("type", "directional").set("pos", "0 0 3");
  }

  // `parent_pose` is where the parent is in the world, if it cannot move.
  void add_link(int index, const std::optional<Pose>& parent_pose, XmlElement& parent) {
    const UrdfLink& link = tree_.links[index];
    if (link.name == "world")
      link.element->source.fail("only the root link may be called \"world\"");
    const Pose origin = link.joint == nullptr ? Pose{} : read_origin(*link.joint);
    XmlElement body{"body", link.element->source};
    body.set("name", link.name);
    add_inertial(link, body, document_.notes);
    joints_.add_joints(link, body);
    if (link.type == kFloating) {
      const XmlElement& source = link.joint == nullptr ? *link.element : *link.joint;
      if (!parent_pose) source.source.refuse("a floating joint on a link that moves");
      const std::string name =
          link.joint == nullptr ? "floating_base" : Attributes(source).text("name");
      body.add("freejoint", source.source).set("name", name);
    }
    set_pose(body, link.type == kFloating && parent_pose ? *parent_pose * origin : origin);
    shapes_.add_geoms(link, body);

    std::optional<Pose> pose;
    if (parent_pose && link.type == kFixed) pose = *parent_pose * origin;
    if (pose && link.element->child("collision") != nullptr) grounded_.push_back(link.name);
    if (parent_pose && link.type != kFixed && link.type != kFloating) mounted_.push_back(index);
    for (const int child : link.children) add_link(child, pose, body);
    // MJCF has free bodies directly in the world.
    (link.type == kFloating ? free_bodies_ : parent.children).push_back(std::move(body));
  }

  // Neighbouring links do not collide, but MuJoCo takes a fixed base for the world, which does.
  void exclude_mounts() {
    while (!mounted_.empty()) {
      const UrdfLink& link = tree_.links[mounted_.back()];
      mounted_.pop_back();
      std::ranges::copy_if(link.children, std::back_inserter(mounted_),
                           [&](int child) { return tree_.links[child].type == kFixed; });
      if (link.element->child("collision") == nullptr) continue;
      for (const std::string& base : grounded_) {
        excludes_.add("exclude", link.element->source).set("body1", base).set("body2", link.name);
      }
      robot_.source.check_limit(excludes_.children.size(), limits::kXmlElements, "excluded pairs");
    }
  }

  const XmlElement& robot_;
  const UrdfOptions& options_;
  MjcfDocument& document_;
  UrdfTree tree_;
  UrdfShapes shapes_;
  UrdfJoints joints_;
  XmlElement world_;
  XmlElement excludes_;
  std::vector<XmlElement> free_bodies_;
  std::vector<std::string> grounded_;  // links that cannot move and that collide
  std::vector<int> mounted_;           // links that move on one that cannot
};

}  // namespace

MjcfDocument translate_urdf(const XmlElement& robot, FileReader& reader) {
  MjcfDocument document{.root = {"mujoco", robot.source}, .from_urdf = true};
  check_urdf_names(robot, document.notes);
  Translator(robot, reader, document).run();
  return document;
}

}  // namespace abreast
