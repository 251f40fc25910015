#include "formats/mjcf/schema.h"

#include <algorithm>
#include <string>

#include "formats/text.h"
#include "model/limits.h"

namespace abreast {
namespace {

#define POSE "pos quat axisangle xyaxes zaxis euler "
#define SOFT_LIMITS                                                                              \
  "limited range margin solreflimit solimplimit frictionloss solreffriction solimpfriction "     \
  "stiffness damping armature springyield actuatorfrclimited actuatorfrcrange name class group " \
  "user "
#define ACTUATOR                                                                               \
  "name class group user ctrllimited ctrlrange forcelimited forcerange gear armature damping " \
  "delay interp nsample lengthrange cranklength cranksite joint jointinparent refsite site "   \
  "slidersite tendon "
#define SENSOR "name user cutoff noise delay interp interval nsample "
#define EQUALITY "name class active solimp solref "

constexpr std::string_view kAny = "*";  // for what is only drawn or only stored
constexpr std::string_view kInTree = "worldbody body frame replicate default";

// Each field but the last is a space-separated list.
struct Rule {
  std::string_view parents;
  std::string_view tags;
  std::string_view attributes;
  std::string_view refusal{};
};

constexpr Rule kRules[] = {
    {kInTree, "geom",
     POSE "name class type size fromto contype conaffinity condim priority friction solmix solref "
          "solimp margin gap mass density shellinertia group mesh hfield fitscale material rgba "
          "castshadow fluidshape fluidcoef adhesion surfacevel user"},
    {"worldbody body frame replicate", "body",
     POSE "name childclass gravcomp mocap fuse simple sleep user"},
    {"body frame default", "joint",
     SOFT_LIMITS "type pos axis ref springref springdamper actuatorgravcomp"},
    {"body frame", "freejoint", "name group align"},
    {"body frame", "inertial", POSE "mass diaginertia fullinertia"},
    {"worldbody body frame replicate", "replicate", "count sep offset euler childclass"},
    {"worldbody body frame replicate", "attach", "model body frame prefix"},
    {"asset", "model", "name file content_type"},
    {"worldbody body frame replicate", "frame",
     POSE "name class childclass scale scaling massscale"},
    {kInTree, "site", POSE "name class type size fromto group material mesh rgba user"},
    {kInTree, "camera",
     POSE "name class mode target fovy ipd resolution output projection orthographic distortion "
          "focal focalpixel principal principalpixel sensorsize user"},
    {kInTree, "light",
     "name class type directional active castshadow mode target pos dir ambient diffuse specular "
     "attenuation bulbradius cutoff exponent intensity range softness texture"},

    {"mujoco",
     "worldbody asset contact tendon equality actuator sensor keyframe extension deformable", ""},
    {"mujoco", "size statistic visual custom", kAny},
    {"mujoco default", "default", "class"},
    {"mujoco", "compiler",
     "alignfree angle assetdir autolimits balanceinertia boundinertia boundmass conflict "
     "coordinate discardvisual eulerseq fitaabb fusestatic inertiafromgeom inertiagrouprange "
     "meshdir passthrough savecanonical savecompiled saveinertial settotalmass strippath "
     "texturedir usethread"},
    {"compiler", "lengthrange", kAny},
    {"mujoco", "option",
     "actuatorgroupdisable ccd_iterations ccd_tolerance cone density fricmix gravity impratio "
     "integrator iterations jacobian ls_iterations ls_tolerance magnetic noslip_iterations "
     "noslip_tolerance o_friction o_margin o_solimp o_solref sdf_initpoints sdf_iterations "
     "sleep_tolerance solmix solver timestep tolerance viscosity wind"},
    {"option", "flag",
     "actuation autoreset clampctrl constraint contact damper diagexact energy equality eulerdamp "
     "filterparent frictionloss fwdinv gravity invdiscrete ipc island limit midphase multiccd "
     "nativeccd override primalnoslip refsafe sensor sleep speculative spring warmstart"},

    {"asset default", "mesh",
     "name class file content_type scale refpos refquat inertia maxhullvert vertex face normal "
     "texcoord facetexcoord smoothnormal material builtin params"},
    {"asset", "hfield", "name file content_type nrow ncol size elevation"},
    {"asset default", "material",
     "name class rgba texture texrepeat texuniform emission specular shininess reflectance "
     "metallic roughness"},
    {"material", "layer", "role texture"},
    {"asset default", "texture",
     "name class type file fileback filedown filefront fileleft fileright fileup content_type "
     "builtin colorspace embed gridlayout gridsize width height nchannel hflip vflip mark markrgb "
     "random rgb1 rgb2"},
    {"asset deformable", "skin", kAny},

    {"contact default", "pair",
     "name class geom1 geom2 condim friction solref solreffriction solimp margin gap adhesion"},
    {"contact", "exclude", "name body1 body2"},
    {"tendon", "fixed", SOFT_LIMITS "springlength"},
    {"default", "tendon", SOFT_LIMITS "springlength tensionref material rgba width"},
    {"tendon", "spatial", SOFT_LIMITS "springlength tensionref material rgba width"},
    {"spatial", "site", "site capstan"},
    {"spatial", "geom", "geom sidesite capstan turns"},
    {"spatial", "pulley", "divisor"},
    {"fixed", "joint", "joint coef"},
    {"default", "equality", "active solimp solref"},
    {"equality", "connect", EQUALITY "body1 body2 site1 site2 anchor"},
    {"equality", "weld", EQUALITY "body1 body2 site1 site2 anchor relpose torquescale"},
    {"equality", "joint", EQUALITY "joint1 joint2 polycoef"},
    {"equality", "tendon", EQUALITY "tendon1 tendon2 polycoef"},
    {"keyframe", "key", "name time qpos qvel act ctrl mpos mquat plastic"},

    {"actuator default", "general",
     ACTUATOR "gaintype gainprm biastype biasprm dyntype dynprm actdim actearly actlimited "
              "actrange inheritrange input ffrange velrange body"},
    {"actuator default", "motor", ACTUATOR},
    {"actuator default", "position", ACTUATOR "kp kv dampratio inheritrange timeconst"},
    {"actuator default", "velocity damper", ACTUATOR "kv"},
    {"actuator default", "intvelocity",
     ACTUATOR "kp kv dampratio inheritrange actlimited actrange"},
    {"actuator default", "cylinder", ACTUATOR "timeconst area diameter bias"},
    {"actuator default", "muscle",
     ACTUATOR "timeconst tausmooth range force scale lmin lmax vmax fpmax fvmax"},
    {"default", kRefusedActuatorTags, kAny},
    {"default", "flex", kAny},

    {"sensor", "touch accelerometer velocimeter gyro force torque magnetometer", SENSOR "site"},
    {"sensor",
     "jointpos jointvel jointactuatorfrc ballquat ballangvel jointlimitpos jointlimitvel "
     "jointlimitfrc",
     SENSOR "joint"},
    {"sensor", "tendonpos tendonvel tendonactuatorfrc", SENSOR "tendon"},
    {"sensor", "actuatorpos actuatorvel actuatorfrc", SENSOR "actuator"},
    {"sensor", "framepos framequat framexaxis frameyaxis framezaxis framelinvel frameangvel",
     SENSOR "objtype objname reftype refname"},
    {"sensor", "framelinacc frameangacc", SENSOR "objtype objname"},
    {"sensor", "subtreecom subtreelinvel subtreeangmom", SENSOR "body"},
    {"sensor", "contact", SENSOR "geom1 geom2 body1 body2 subtree1 subtree2 site data num reduce"},
    {"sensor", "clock", SENSOR},
    {"sensor", "rangefinder", SENSOR "site camera data"},

    {"extension worldbody body frame geom mesh actuator sensor", "plugin", "", "plugins"},
    {"worldbody body frame replicate deformable equality", "flex flexcomp flexstrain flexvert", "",
     "flexes"},
    {"worldbody body frame replicate", "composite", "",
     "generated bodies; have MuJoCo save the model, which writes them out"},
    {"actuator", kRefusedActuatorTags, "", "this kind of actuator"},
    {"sensor",
     "camprojection tendonlimitpos tendonlimitvel tendonlimitfrc insidesite distance "
     "normal fromto e_potential e_kinetic tactile user",
     "", "this kind of sensor"},
};

const Rule& find_rule(const XmlElement& parent, const XmlElement& element) {
  std::string allowed;
  for (const Rule& rule : kRules) {
    if (word_index(rule.parents, parent.name) < 0) continue;
    if (word_index(rule.tags, element.name) >= 0) return rule;
    allowed.append(rule.tags).append(" ");
  }
  if (element.name.starts_with("xacro:")) {
    element.source.fail("unexpanded xacro: run `xacro` on the file and load its output");
  }
  const bool known = std::ranges::any_of(
      kRules, [&](const Rule& rule) { return word_index(rule.tags, element.name) >= 0; });
  if (known) element.source.fail("it does not belong in <" + parent.name + ">");
  element.source.fail("unknown element" + nearest_word(allowed, element.name).text());
}

void check_attributes(const XmlElement& element, std::string_view allowed) {
  for (const auto& [name, value] : element.attributes) {
    if (word_index(allowed, name) >= 0 || name.starts_with("xmlns") || name.starts_with("xsi:")) {
      continue;
    }
    element.source_of(name).fail("unknown attribute " + quote(name) +
                                 nearest_word(allowed, name).text());
  }
}

void check_children(const XmlElement& parent) {
  if (word_index("tendon equality actuator sensor", parent.name) >= 0) {  // before any slow work
    parent.source.check_limit(parent.children.size(), limits::kElements, "entries");
  }
  for (const XmlElement& element : parent.children) {
    const Rule& rule = find_rule(parent, element);
    if (!rule.refusal.empty()) element.source.refuse(rule.refusal);
    if (rule.attributes == kAny) continue;
    check_attributes(element, rule.attributes);
    check_children(element);
  }
}

}  // namespace

void check_schema(const XmlElement& root) {
  check_attributes(root, "model");
  check_children(root);
}

}  // namespace abreast
