// <actuator>: the general affine actuator and its shortcuts.
#include <algorithm>

#include "formats/mjcf/context.h"
#include "formats/mjcf/schema.h"
#include "formats/text.h"

namespace abreast {
namespace {

// How an actuator turns control into force, in the terms of <general>.
struct ForceLaw {
  std::string tag = "general";  // of the element that last set it
  std::string gaintype = "fixed";
  std::string biastype = "none";
  std::string dyntype = "none";
  std::array<double, 10> gain{1};
  std::array<double, 10> bias{};  // a servo's positive third term is a damping ratio
  double inheritrange = 0;
};

ForceLaw read_general(const Attributes& attributes, ForceLaw law) {
  attributes.choice("gaintype", "fixed affine muscle dcmotor pid so3 user", 0);
  attributes.choice("biastype", "none affine muscle dcmotor so3 user", 0);
  law.tag = "general";
  law.gaintype = attributes.text("gaintype", law.gaintype);
  law.biastype = attributes.text("biastype", law.biastype);
  law.dyntype = attributes.text("dyntype", law.dyntype);
  law.gain = attributes.numbers("gainprm", law.gain, 1);
  law.bias = attributes.numbers("biasprm", law.bias, 1);
  law.inheritrange = attributes.number("inheritrange", law.inheritrange);
  return law;
}

void read_position(const Attributes& attributes, const ForceLaw& inherited, ForceLaw& law) {
  if (attributes.has("kv") && attributes.has("dampratio")) {
    attributes.source().fail("give kv or dampratio, not both");
  }
  law.biastype = "affine";
  law.gain[0] = attributes.number("kp", inherited.gain[0]);
  law.bias = {0, -law.gain[0], inherited.bias[2]};
  if (attributes.has("kv")) law.bias[2] = -attributes.non_negative("kv", 0);
  if (attributes.has("dampratio")) law.bias[2] = attributes.non_negative("dampratio", 0);
  law.inheritrange = attributes.number("inheritrange", inherited.inheritrange);
  const bool filtered = inherited.dyntype == "filterexact";
  if (attributes.non_negative("timeconst", filtered ? 1 : 0) > 0) law.dyntype = "filterexact";
}

// A shortcut takes its parameters from the latest default that is the same shortcut, or that is a
// <general> with its type of gain.
ForceLaw read_shortcut(const Attributes& attributes, const std::vector<ForceLaw>& earlier) {
  ForceLaw law;
  law.tag = attributes.element().name;
  if (law.tag == "damper") law.gaintype = "affine";
  if (word_index(kRefusedActuatorTags, law.tag) >= 0) law.gaintype = law.tag;
  const auto found = std::find_if(earlier.rbegin(), earlier.rend(), [&](const ForceLaw& other) {
    return other.tag == law.tag || (other.tag == "general" && other.gaintype == law.gaintype);
  });
  const ForceLaw inherited = found == earlier.rend() ? ForceLaw{} : *found;
  if (law.tag == "position") read_position(attributes, inherited, law);
  if (law.tag == "damper") law.gain = {0, 0, -attributes.non_negative("kv", -inherited.gain[2])};
  if (law.tag == "velocity") {
    law.biastype = "affine";
    law.gain[0] = attributes.number("kv", inherited.gain[0]);
    law.bias[2] = -law.gain[0];
  }
  return law;
}

ForceLaw read_force_law(const Attributes& attributes) {
  std::vector<ForceLaw> laws(1);
  for (const XmlElement* layer : attributes.layers()) {
    const Attributes own(*layer);
    laws.push_back(layer->name == "general" ? read_general(own, laws.back())
                                            : read_shortcut(own, laws));
    if (!own.has("ctrlrange")) continue;
    if (own.number("inheritrange", 0) > 0 && own.bounds("ctrlrange") != std::array{0.0, 0.0}) {
      layer->source.fail("give ctrlrange or inheritrange, not both");
    }
    if (!own.has("inheritrange")) laws.back().inheritrange = 0;
  }
  return laws.back();
}

void apply_force_law(const ForceLaw& law, ActuatorSpec& actuator) {
  const Source& source = actuator.source;
  if (law.dyntype != "none")
    source.refuse("actuator dynamics (dyntype " + quote(law.dyntype) + ")");
  if (word_index("fixed affine", law.gaintype) < 0)
    source.refuse("the gain " + quote(law.gaintype));
  if (word_index("none affine", law.biastype) < 0) source.refuse("the bias " + quote(law.biastype));
  std::copy_n(law.gain.begin(), law.gaintype == "affine" ? 3 : 1, actuator.gain.begin());
  if (law.biastype == "none") return;
  std::copy_n(law.bias.begin(), 3, actuator.bias.begin());
  if (law.gain[0] != -law.bias[1]) return;
  actuator.dampratio = law.bias[2];
  if (law.gaintype == "fixed") actuator.inheritrange = law.inheritrange;
}

void read_transmission(const Attributes& attributes, ActuatorSpec& actuator) {
  for (const char* name : {"site", "refsite", "cranksite", "slidersite", "body"}) {
    if (attributes.has(name)) attributes.refuse(name, "actuators that act on a site or a body");
  }
  int targets = 0;
  for (const char* name : {"joint", "jointinparent", "tendon"}) {
    if (!attributes.has(name)) continue;
    actuator.target_name = attributes.text(name);
    ++targets;
  }
  if (targets != 1) actuator.source.fail("name exactly one joint or tendon for it to act on");
  actuator.target_type = attributes.has("tendon") ? ObjectType::kTendon : ObjectType::kJoint;
  actuator.in_parent_frame = attributes.has("jointinparent");
  actuator.gear = attributes.numbers("gear", actuator.gear, 1);
  actuator.armature = attributes.non_negative("armature", 0);
  actuator.damping = read_linear(attributes, "damping");
}

void read_ranges(const MjcfContext& context, const Attributes& attributes, ActuatorSpec& actuator) {
  actuator.force_range = context.range(attributes, "forcelimited", "forcerange");
  actuator.ctrlrange = attributes.bounds("ctrlrange");
  if (attributes.element().name == "damper") {
    const auto [low, high] = actuator.ctrlrange;
    if (low < 0 || low >= high)
      actuator.source.fail("a damper needs a ctrlrange that is not negative");
    actuator.ctrl_limited = true;
  } else if (actuator.inheritrange > 0) {
    actuator.ctrl_limited = attributes.choice("ctrllimited", "false true auto", 2) != 0;
  } else {
    actuator.ctrl_limited = context.is_limited(attributes, "ctrllimited", "ctrlrange");
  }
}

}  // namespace

void read_actuators(const MjcfContext& context, const XmlElement& root, Description& description) {
  std::set<double> disabled;
  for (const XmlElement* option : root.all("option")) {
    for (const double group : Attributes(*option).list("actuatorgroupdisable"))
      disabled.insert(group);
  }
  for (const XmlElement* element : context.entries("actuator")) {
    const Attributes attributes = context.with_defaults(*element, "general");
    ActuatorSpec& actuator = description.actuators.emplace_back();
    actuator.source = element->source;
    actuator.name = attributes.text("name");
    actuator.enabled = !disabled.contains(attributes.integer("group", 0));
    attributes.refuse_unless_zero("delay", "delays in a robot file");
    read_transmission(attributes, actuator);
    apply_force_law(read_force_law(attributes), actuator);
    read_ranges(context, attributes, actuator);
  }
}

}  // namespace abreast
