// <worldbody>: bodies and frames, with their joints, geoms, sites and cameras.
#include <algorithm>
#include <set>

#include "formats/mjcf/context.h"
#include "formats/text.h"
#include "model/limits.h"
#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;

constexpr std::string_view kShapes = "plane hfield sphere capsule ellipsoid cylinder box mesh sdf";

// Where an element stands in the tree.
struct Scope {
  int body = 0;
  Pose frame{};  // of the enclosing <frame>s, in the body's
  std::string default_class = "main";
};

// Reads what geoms and sites share: type, size and pose.
template <class Shape>
void read_shape(const MjcfContext& context, const Attributes& attributes, const Scope& scope,
                Shape& shape) {
  shape.source = attributes.source();
  shape.name = attributes.text("name");
  const int type = attributes.choice("type", kShapes, static_cast<int>(GeomType::kSphere));
  if (type > static_cast<int>(GeomType::kMesh)) attributes.refuse("type", "SDF shapes");
  shape.type = static_cast<GeomType>(type);
  shape.size = attributes.numbers("size", shape.size, 1);
  shape.pose = context.pose(attributes);
  if (attributes.has("fromto")) {
    if (shape.type < GeomType::kCapsule || shape.type > GeomType::kBox) {
      attributes.fail("fromto", "only a capsule, cylinder, box or ellipsoid can have it");
    }
    const auto ends = attributes.numbers<6>("fromto", {});
    const Vector3 from{ends[0], ends[1], ends[2]};
    const Vector3 to{ends[3], ends[4], ends[5]};
    const double length = norm(from - to);
    if (length < kTiny) attributes.fail("fromto", "the two ends are the same point");
    shape.pose = {(from + to) / 2, turning_z_to((from - to) / length)};
    shape.size[1] = length / 2;
    if (shape.type == GeomType::kBox || shape.type == GeomType::kEllipsoid) {
      shape.size = {shape.size[0], shape.size[0], length / 2};
    }
  }
  shape.pose = scope.frame * shape.pose;
}

GeomSpec read_geom(const MjcfContext& context, const Attributes& attributes, const Scope& scope) {
  GeomSpec geom;
  read_shape(context, attributes, scope, geom);
  geom.asset = attributes.text(geom.type == GeomType::kHeightField ? "hfield" : "mesh");
  geom.fitscale = attributes.number("fitscale", 1);
  geom.contype = attributes.integer("contype", 1);
  geom.conaffinity = attributes.integer("conaffinity", 1);
  geom.condim = read_condim(attributes);
  geom.priority = attributes.integer("priority", 0);
  geom.friction = attributes.numbers("friction", geom.friction, 1);
  if (std::ranges::min(geom.friction) < 0) attributes.fail("friction", "must not be negative");
  geom.softness = read_softness(attributes, "solref", "solimp");
  geom.margin = attributes.number("margin", 0);
  geom.gap = attributes.number("gap", 0);
  geom.group = attributes.integer("group", 0);
  if (attributes.has("mass")) geom.mass = attributes.non_negative("mass", 0);
  geom.density = attributes.non_negative("density", geom.density);
  geom.shell = attributes.flag("shellinertia", false);
  if (attributes.choice("fluidshape", "none ellipsoid", 0) == 1) {
    attributes.refuse("fluidshape", "the ellipsoid fluid model");
  }
  attributes.refuse_unless_zero("adhesion", "adhesion");
  attributes.refuse_unless_zero("surfacevel", "moving surfaces");
  return geom;
}

SiteSpec read_site(const MjcfContext& context, const Attributes& attributes, const Scope& scope) {
  SiteSpec site;
  site.size = {0.005, 0.005, 0.005};
  read_shape(context, attributes, scope, site);
  if (site.type < GeomType::kSphere) attributes.fail("type", "a site cannot have this type");
  if (site.type == GeomType::kMesh) site.unsupported = "a site of type mesh";
  return site;
}

SiteSpec read_camera(const MjcfContext& context, const Attributes& attributes, const Scope& scope) {
  SiteSpec camera;
  camera.source = attributes.source();
  camera.name = attributes.text("name");
  camera.pose = scope.frame * context.pose(attributes);
  if (attributes.choice("mode", "fixed track trackcom targetbody targetbodycom", 0) != 0) {
    camera.unsupported = "a camera that tracks or targets a body";
  }
  return camera;
}

void read_joint_ranges(const MjcfContext& context, const Attributes& attributes, JointSpec& joint) {
  if (joint.type == JointType::kFree) return;
  const auto in_si = [&](double value) {
    return joint.type == JointType::kSlide ? value : context.radians(value);
  };
  const Range range = context.range(attributes, "limited", "range");
  joint.range = {in_si(range.low), in_si(range.high)};
  if (joint.type == JointType::kBall) {
    if (range.limited() && range.low != 0) attributes.fail("range", "a ball joint's starts at 0");
    return;
  }
  joint.actuator_force_range = context.range(attributes, "actuatorfrclimited", "actuatorfrcrange");
  joint.reference = in_si(attributes.number("ref", 0));
  joint.spring_reference = in_si(attributes.number("springref", 0));
}

JointSpec read_joint(const MjcfContext& context, const Attributes& attributes, const Scope& scope) {
  JointSpec joint;
  joint.source = attributes.source();
  joint.name = attributes.text("name");
  joint.type = static_cast<JointType>(attributes.choice("type", "free ball slide hinge", 3));
  if (joint.type != JointType::kFree) joint.anchor = scope.frame * attributes.numbers<3>("pos", {});
  if (joint.type == JointType::kSlide || joint.type == JointType::kHinge) {
    joint.axis = rotate(scope.frame.rotation, attributes.direction("axis", joint.axis));
  }
  read_joint_ranges(context, attributes, joint);
  joint.margin = attributes.number("margin", 0);
  joint.limit_softness = read_softness(attributes, "solreflimit", "solimplimit");
  joint.stiffness = read_linear(attributes, "stiffness");
  joint.springdamper = attributes.numbers<2>("springdamper", {});
  joint.actuator_gravcomp = attributes.flag("actuatorgravcomp", false);
  joint.align = joint.type == JointType::kFree && context.compiler().flag("alignfree", false);
  joint.dof.armature = attributes.non_negative("armature", 0);
  joint.dof.damping = read_linear(attributes, "damping");
  joint.dof.frictionloss = attributes.non_negative("frictionloss", 0);
  joint.dof.friction_softness = read_softness(attributes, "solreffriction", "solimpfriction");
  attributes.refuse_unless_zero("springyield", "plastic springs");
  return joint;
}

// No defaults apply to it.
JointSpec read_free_joint(const MjcfContext& context, const Attributes& attributes) {
  JointSpec joint;
  joint.source = attributes.source();
  joint.name = attributes.text("name");
  joint.type = JointType::kFree;
  const int align = attributes.choice("align", "false true auto", 2);
  joint.align = align == 2 ? context.compiler().flag("alignfree", false) : align == 1;
  return joint;
}

Inertial read_inertial(const MjcfContext& context, const Attributes& attributes,
                       const Scope& scope) {
  attributes.require("pos");
  attributes.require("mass");
  Inertial inertial{scope.frame * context.pose(attributes), attributes.non_negative("mass", 0),
                    attributes.numbers<3>("diaginertia", {})};
  if (attributes.has("fullinertia")) {
    if (norm(inertial.moments) > 0)
      attributes.source().fail("give diaginertia or fullinertia, not both");
    const PrincipalAxes axes =
        principal_axes(symmetric_matrix(attributes.numbers<6>("fullinertia", {})));
    inertial.frame.rotation = inertial.frame.rotation * axes.rotation;
    inertial.moments = axes.values;
  }
  return inertial;
}

// Colours are only drawn, so a malformed one is no error.
bool is_transparent(const Attributes& attributes) {
  const std::string text = attributes.text("rgba");
  std::string_view rest = text;
  for (int channel = 0; channel < 3; ++channel) take_word(rest);
  const std::string_view alpha = take_word(rest);
  return !alpha.empty() && alpha.find_first_not_of("0.") == std::string_view::npos;
}

class TreeReader {
 public:
  TreeReader(const MjcfContext& context, std::vector<BodySpec>& bodies)
      : context_(context), bodies_(bodies) {
    for (const XmlElement* asset : context.entries("asset")) {
      if (asset->name == "material" && is_transparent(context.with_defaults(*asset, "material")))
        transparent_materials_.insert(Attributes(*asset).text("name"));
    }
  }

  void read(const XmlElement& element, const Scope& scope) {
    if (element.name != "body" && element.name != "frame") return read_part(element, scope);
    const Scope inner =
        element.name == "body" ? enter_body(element, scope) : enter_frame(element, scope);
    for (const XmlElement& child : element.children) read(child, inner);
  }

 private:
  Scope enter_body(const XmlElement& element, const Scope& scope) {
    const Attributes attributes(element);
    BodySpec& body = bodies_.emplace_back();
    element.source.check_limit(bodies_.size(), limits::kBodies, "bodies");
    body.source = element.source;
    body.name = attributes.text("name");
    body.parent = scope.body;
    // MuJoCo gives a body without mass its own offset as its inertial frame, and sensors show it.
    body.inertial.frame = context_.pose(attributes);
    body.pose = scope.frame * body.inertial.frame;
    body.gravcomp = attributes.number("gravcomp", 0);
    body.mocap = attributes.flag("mocap", false);
    body.may_fuse = attributes.choice("fuse", "false auto", 1) == 1;
    body.may_be_simple = attributes.choice("simple", "false auto", 1) == 1;
    return {static_cast<int>(bodies_.size()) - 1,
            {},
            context_.child_class(element, scope.default_class)};
  }

  Scope enter_frame(const XmlElement& element, const Scope& scope) const {
    const Attributes attributes(element);
    for (const double factor : attributes.list("scale")) {
      if (factor != 1) attributes.refuse("scale", "scaled frames");
    }
    const double mass_scale = attributes.number("massscale", 0);
    if (mass_scale != 0 && mass_scale != 1) attributes.refuse("massscale", "scaled frames");
    return {scope.body, scope.frame * context_.pose(attributes),
            context_.child_class(element, scope.default_class)};
  }

  void read_part(const XmlElement& element, const Scope& scope) {
    const std::string& tag = element.name;
    const Attributes attributes = context_.with_defaults(element, tag, scope.default_class);
    BodySpec& body = bodies_[scope.body];
    if (scope.body == 0 && (tag == "joint" || tag == "freejoint" || tag == "inertial")) {
      element.source.fail("the world cannot have this; put it in a <body>");
    }
    if (tag == "geom") {
      element.source.check_limit(++geoms_, limits::kGeoms, "geoms");
      body.geoms.push_back(read_geom(context_, attributes, scope));
      const std::string material = attributes.text("material");
      body.geoms.back().visible = material.empty() ? !is_transparent(attributes)
                                                   : !transparent_materials_.contains(material);
    }
    if (tag == "site") body.sites.push_back(read_site(context_, attributes, scope));
    if (tag == "camera") body.cameras.push_back(read_camera(context_, attributes, scope));
    if (tag == "joint") body.joints.push_back(read_joint(context_, attributes, scope));
    if (tag == "freejoint") body.joints.push_back(read_free_joint(context_, attributes));
    if (tag == "inertial") {
      if (std::exchange(body.inertial_given, true)) element.source.fail("the body has one already");
      body.inertial = read_inertial(context_, attributes, scope);
    }
  }

  const MjcfContext& context_;
  std::vector<BodySpec>& bodies_;
  std::set<std::string> transparent_materials_;
  std::size_t geoms_ = 0;
};

}  // namespace

void read_bodies(const MjcfContext& context, Description& description) {
  BodySpec& world = description.bodies.emplace_back();
  world.source = description.source;
  world.name = "world";
  TreeReader reader(context, description.bodies);
  for (const XmlElement* element : context.entries("worldbody")) reader.read(*element, {});
}

}  // namespace abreast
