// <contact>, <tendon> and <equality>.
#include "formats/mjcf/context.h"
#include "formats/text.h"
#include "model/spatial.h"

namespace abreast {
namespace {

PairSpec read_pair(const Attributes& attributes) {
  PairSpec pair;
  pair.source = attributes.source();
  pair.geoms = {attributes.required_text("geom1"), attributes.required_text("geom2")};
  pair.condim = read_condim(attributes);
  pair.friction = attributes.numbers<5>("friction", {1, 1, 0.005, 0.0001, 0.0001}, 1);
  pair.softness = read_softness(attributes, "solref", "solimp");
  pair.solref_friction = attributes.numbers<2>("solreffriction", {}, 1);
  pair.margin = attributes.number("margin", 0);
  pair.gap = attributes.number("gap", 0);
  attributes.refuse_unless_zero("adhesion", "adhesion");
  return pair;
}

WaypointSpec read_waypoint(const Attributes& attributes) {
  const std::string& tag = attributes.element().name;
  WaypointSpec waypoint;
  waypoint.source = attributes.source();
  attributes.refuse_unless_zero("capstan", "capstan friction");
  if (attributes.has("turns")) attributes.refuse("turns", "spools");
  if (tag == "pulley") {
    attributes.require("divisor");
    waypoint.divisor = attributes.number("divisor", 1);
    if (waypoint.divisor <= 0) attributes.fail("divisor", "must be positive");
    return waypoint;
  }
  waypoint.object = {tag == "site" ? ObjectType::kSite : ObjectType::kGeom,
                     attributes.required_text(tag)};
  if (const std::string side = attributes.text("sidesite"); !side.empty())
    waypoint.side = {ObjectType::kSite, side};
  return waypoint;
}

TendonSpec read_tendon(const MjcfContext& context, const Attributes& attributes) {
  TendonSpec tendon;
  tendon.source = attributes.source();
  tendon.name = attributes.text("name");
  for (const XmlElement& element : attributes.element().children) {
    const Attributes term(element);
    if (element.name != "joint") {
      tendon.waypoints.push_back(read_waypoint(term));
      continue;
    }
    term.require("coef");
    tendon.joints.push_back(term.required_text("joint"));
    tendon.terms.push_back({0, term.number("coef", 0)});
  }
  tendon.stiffness = read_linear(attributes, "stiffness");
  tendon.spring_length = attributes.numbers<2>("springlength", {-1, -1}, 1);
  if (attributes.list("springlength").size() == 1)
    tendon.spring_length[1] = tendon.spring_length[0];
  tendon.rests_at_qpos_spring = tendon.spring_length == std::array{-1.0, -1.0};
  tendon.damping = read_linear(attributes, "damping");
  tendon.frictionloss = attributes.non_negative("frictionloss", 0);
  tendon.friction_softness = read_softness(attributes, "solreffriction", "solimpfriction");
  tendon.range = context.range(attributes, "limited", "range");
  tendon.margin = attributes.number("margin", 0);
  tendon.limit_softness = read_softness(attributes, "solreflimit", "solimplimit");
  tendon.actuator_force_range = context.range(attributes, "actuatorfrclimited", "actuatorfrcrange");
  attributes.refuse_unless_zero("armature", "armature on a tendon");
  attributes.refuse_unless_zero("springyield", "plastic springs");
  return tendon;
}

// The attributes `stem`1, which is required, and `stem`2.
std::array<Reference, 2> read_objects(const Attributes& attributes, const std::string& stem,
                                      ObjectType type) {
  const std::string second = attributes.text(stem + "2");
  return {Reference{type, attributes.required_text(stem + "1")},
          Reference{second.empty() ? ObjectType::kNone : type, second}};
}

void read_frames(const Attributes& attributes, EqualitySpec& equality) {
  equality.torquescale = attributes.number("torquescale", 1);
  if (attributes.has("site1") || attributes.has("site2")) {
    for (const char* name : {"body1", "body2", "anchor", "relpose"}) {
      if (attributes.has(name)) attributes.fail(name, "join two bodies or two sites, not both");
    }
    attributes.require("site2");
    equality.objects = read_objects(attributes, "site", ObjectType::kSite);
    return;
  }
  equality.objects = read_objects(attributes, "body", ObjectType::kBody);
  if (equality.type == EqualityType::kConnect) {
    attributes.require("anchor");
    equality.frame1.position = attributes.numbers<3>("anchor", {});
    return;
  }
  equality.frame2.position = attributes.numbers<3>("anchor", {});
  const auto given = attributes.numbers<7>("relpose", {});
  const Quaternion rotation{given[3], given[4], given[5], given[6]};
  equality.both_frames_given = spatial::norm(rotation) > spatial::kTiny;
  if (equality.both_frames_given) {
    equality.frame1 = {{given[0], given[1], given[2]}, spatial::normalized(rotation)};
  }
}

EqualitySpec read_equality(const Attributes& attributes) {
  const std::string& tag = attributes.element().name;
  EqualitySpec equality;
  equality.source = attributes.source();
  equality.name = attributes.text("name");
  equality.type = static_cast<EqualityType>(word_index("connect weld joint tendon", tag));
  equality.active = attributes.flag("active", true);
  equality.softness = read_softness(attributes, "solref", "solimp");
  if (tag == "connect" || tag == "weld") {
    read_frames(attributes, equality);
  } else {
    equality.objects =
        read_objects(attributes, tag, tag == "joint" ? ObjectType::kJoint : ObjectType::kTendon);
    equality.polynomial = attributes.numbers("polycoef", equality.polynomial, 1);
  }
  return equality;
}

}  // namespace

void read_constraints(const MjcfContext& context, Description& description) {
  for (const XmlElement* element : context.entries("contact")) {
    const Attributes attributes = context.with_defaults(*element, element->name);
    if (element->name == "pair") {
      description.pairs.push_back(read_pair(attributes));
    } else {
      description.excludes.push_back(
          {element->source,
           {attributes.required_text("body1"), attributes.required_text("body2")}});
    }
  }
  for (const XmlElement* element : context.entries("tendon")) {
    description.tendons.push_back(read_tendon(context, context.with_defaults(*element, "tendon")));
  }
  for (const XmlElement* element : context.entries("equality")) {
    description.equalities.push_back(read_equality(context.with_defaults(*element, "equality")));
  }
}

}  // namespace abreast
