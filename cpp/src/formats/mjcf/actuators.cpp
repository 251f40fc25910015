// <actuator>: the general actuator and its shortcuts.
#include <algorithm>
#include <numbers>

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
  std::array<double, 10> time_constants{1};
  bool acts_early = false;
  double inheritrange = 0;
};

ForceLaw read_general(const Attributes& attributes, ForceLaw law) {
  attributes.choice("gaintype", "fixed affine muscle dcmotor pid so3 user", 0);
  attributes.choice("biastype", "none affine muscle dcmotor so3 user", 0);
  attributes.choice("dyntype", "none integrator filter filterexact muscle pid dcmotor user", 0);
  if (attributes.integer("actdim", -1) > 1) attributes.refuse("actdim", "several activations");
  law.tag = "general";
  law.gaintype = attributes.text("gaintype", law.gaintype);
  law.biastype = attributes.text("biastype", law.biastype);
  law.dyntype = attributes.text("dyntype", law.dyntype);
  law.gain = attributes.numbers("gainprm", law.gain, 1);
  law.bias = attributes.numbers("biasprm", law.bias, 1);
  law.time_constants = attributes.numbers("dynprm", law.time_constants, 1);
  law.acts_early = attributes.flag("actearly", law.acts_early);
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
  const double time =
      attributes.non_negative("timeconst", filtered ? inherited.time_constants[0] : 0);
  if (law.tag == "intvelocity") {
    law.dyntype = "integrator";
  } else if (time > 0) {
    law.dyntype = "filterexact";
    law.time_constants[0] = time;
  }
}

void read_cylinder(const Attributes& attributes, const ForceLaw& inherited, ForceLaw& law) {
  law.dyntype = "filter";
  law.biastype = "affine";
  law.time_constants[0] = attributes.number("timeconst", inherited.time_constants[0]);
  const double diameter = attributes.non_negative("diameter", 0);
  law.gain[0] = attributes.has("diameter") ? std::numbers::pi / 4 * diameter * diameter
                                           : attributes.number("area", inherited.gain[0]);
  law.bias = attributes.numbers("bias", inherited.bias, 1);
}

void read_muscle(const Attributes& attributes, const ForceLaw& inherited, ForceLaw& law) {
  law.dyntype = law.biastype = "muscle";
  law.time_constants = {0.01, 0.04};
  law.gain = {0.75, 1.05, -1, 200, 0.5, 1.6, 1.5, 1.3, 1.2};
  // What a <general> leaves at its own defaults would make no muscle.
  const ForceLaw plain;
  for (std::size_t i = 0; i < law.gain.size(); ++i) {
    const bool muscle = inherited.tag == "muscle";
    if (muscle || inherited.gain[i] != plain.gain[i]) law.gain[i] = inherited.gain[i];
    if (muscle || inherited.time_constants[i] != plain.time_constants[i])
      law.time_constants[i] = inherited.time_constants[i];
  }
  const auto [rise, fall] =
      attributes.numbers<2>("timeconst", {law.time_constants[0], law.time_constants[1]});
  law.time_constants = {rise, fall, attributes.non_negative("tausmooth", law.time_constants[2])};
  std::ranges::copy(attributes.numbers<2>("range", {law.gain[0], law.gain[1]}), law.gain.begin());
  double* next = &law.gain[2];
  for (const char* name : {"force", "scale", "lmin", "lmax", "vmax", "fpmax", "fvmax"}) {
    // As in MuJoCo, a negative number leaves the default.
    if (const double given = attributes.number(name, -1); given >= 0) *next = given;
    ++next;
  }
  law.bias = law.gain;
}

// A shortcut takes its parameters from the latest default that is the same shortcut, or that is a
// <general> with its type of gain.
ForceLaw read_shortcut(const Attributes& attributes, const std::vector<ForceLaw>& earlier) {
  ForceLaw law;
  law.tag = attributes.element().name;
  if (law.tag == "damper") law.gaintype = "affine";
  if (law.tag == "muscle" || word_index(kRefusedActuatorTags, law.tag) >= 0) law.gaintype = law.tag;
  const auto found = std::find_if(earlier.rbegin(), earlier.rend(), [&](const ForceLaw& other) {
    return other.tag == law.tag || (other.tag == "general" && other.gaintype == law.gaintype);
  });
  const ForceLaw inherited = found == earlier.rend() ? ForceLaw{} : *found;
  if (law.tag == "position" || law.tag == "intvelocity") read_position(attributes, inherited, law);
  if (law.tag == "cylinder") read_cylinder(attributes, inherited, law);
  if (law.tag == "muscle") read_muscle(attributes, inherited, law);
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
    const std::string range = laws.back().dyntype == "integrator" ? "actrange" : "ctrlrange";
    if (!own.has(range)) continue;
    if (own.number("inheritrange", 0) > 0 && own.bounds(range) != std::array{0.0, 0.0}) {
      layer->source.fail("give " + range + " or inheritrange, not both");
    }
    if (!own.has("inheritrange")) laws.back().inheritrange = 0;
  }
  return laws.back();
}

MuscleNumbers read_curves(const std::array<double, 10>& given, const Source& source) {
  MuscleNumbers numbers{};
  std::copy_n(given.begin(), numbers.size(), numbers.begin());
  const auto [low, high, force, scale, lmin, lmax, vmax, fpmax, fvmax] = numbers;
  if (low >= high || lmin >= 1 || lmax <= 1 || std::min({scale, vmax, fpmax}) <= 0 || fvmax < 1) {
    source.fail(
        "a muscle needs a range from low to high, lmin < 1 < lmax, fvmax of at least 1, and a "
        "positive scale, vmax and fpmax");
  }
  return numbers;
}

void apply_force_law(const ForceLaw& law, ActuatorSpec& actuator) {
  const Source& source = actuator.source;
  const int dynamics = word_index("none integrator filter filterexact muscle", law.dyntype);
  if (dynamics < 0) source.refuse("the actuator dynamics " + quote(law.dyntype));
  if (word_index("fixed affine muscle", law.gaintype) < 0)
    source.refuse("the gain " + quote(law.gaintype));
  if (word_index("none affine muscle", law.biastype) < 0)
    source.refuse("the bias " + quote(law.biastype));
  actuator.dynamics = static_cast<Dynamics>(dynamics);
  actuator.acts_early = law.acts_early;
  std::copy_n(law.time_constants.begin(), 3, actuator.time_constants.begin());
  if (law.gaintype == "muscle") {
    actuator.gain = {};
    actuator.muscle_gain = read_curves(law.gain, source);
  } else {
    std::copy_n(law.gain.begin(), law.gaintype == "affine" ? 3 : 1, actuator.gain.begin());
  }
  if (law.biastype == "muscle") actuator.muscle_bias = read_curves(law.bias, source);
  if (law.biastype != "affine") return;
  std::copy_n(law.bias.begin(), 3, actuator.bias.begin());
  if (law.gain[0] != -law.bias[1]) return;
  actuator.dampratio = law.bias[2];
  if (law.gaintype == "fixed") actuator.inheritrange = law.inheritrange;
}

void read_transmission(const Attributes& attributes, ActuatorSpec& actuator) {
  for (const char* name : {"cranksite", "slidersite", "body"}) {
    if (attributes.has(name))
      attributes.refuse(name, "actuators that act on a slider-crank or a body");
  }
  int targets = 0;
  for (const char* name : {"joint", "jointinparent", "tendon", "site"}) {
    if (!attributes.has(name)) continue;
    actuator.target_name = attributes.text(name);
    ++targets;
  }
  if (targets != 1) actuator.source.fail("name exactly one joint, tendon or site for it to act on");
  actuator.target_type = attributes.has("tendon") ? ObjectType::kTendon : ObjectType::kJoint;
  if (attributes.has("site")) {
    actuator.target_type = ObjectType::kSite;
    if (attributes.has("refsite"))
      actuator.reference = {ObjectType::kSite, attributes.text("refsite")};
  }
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
  } else if (actuator.inheritrange > 0 && actuator.dynamics != Dynamics::kIntegrator) {
    actuator.ctrl_limited = attributes.choice("ctrllimited", "false true auto", 2) != 0;
  } else {
    actuator.ctrl_limited = context.is_limited(attributes, "ctrllimited", "ctrlrange");
  }
  if (actuator.inheritrange > 0 && actuator.dynamics == Dynamics::kIntegrator) {
    // The compiler fills it in.
    if (attributes.choice("actlimited", "false true auto", 2) != 0) actuator.act_range = {0, 0};
  } else if (actuator.dynamics != Dynamics::kNone) {
    actuator.act_range = context.range(attributes, "actlimited", "actrange");
  }
}

// Where a file gives none, MuJoCo finds it by pulling at the muscle in a simulation.
std::array<double, 2> read_length_range(const MjcfContext& context, const Attributes& attributes) {
  const std::array<double, 2> range = attributes.numbers<2>("lengthrange", {});
  if (range[0] >= range[1] ||
      !context.merged(context.entries("compiler")).flag("useexisting", true)) {
    attributes.source().refuse(
        "finding a muscle's lengthrange; give it, or load mujoco.MjSpec.from_file(path)");
  }
  return range;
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
    if (is_muscle(actuator)) actuator.length_range = read_length_range(context, attributes);
  }
}

}  // namespace abreast
