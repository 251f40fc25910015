// URDF has no schema, and every vendor adds to it, so an unknown name is a note and not an error.
#include <set>

#include "formats/text.h"
#include "formats/urdf/parts.h"

namespace abreast {
namespace {

struct NameRule {
  std::string_view parents;
  std::string_view tags;
  std::string_view attributes;
};

constexpr NameRule kNameRules[] = {
    {"robot", "link joint", "name type"},
    {"robot visual collision", "material", "name"},
    {"material", "color", "rgba"},
    {"material", "texture", "filename"},
    {"link", "inertial", ""},
    {"link", "visual collision", "name"},
    {"inertial visual collision joint", "origin", "xyz rpy quat_xyzw"},
    {"inertial", "mass", "value"},
    {"inertial", "inertia", "ixx ixy ixz iyy iyz izz"},
    {"visual collision", "geometry", "name"},
    {"geometry", "box", "size"},
    {"geometry", "cylinder capsule", "radius length"},
    {"geometry", "sphere", "radius"},
    {"geometry", "mesh", "filename scale"},
    {"joint", "parent child", "link"},
    {"joint", "axis", "xyz"},
    {"joint", "limit", "lower upper effort velocity"},
    {"joint", "dynamics", "damping friction"},
    {"joint", "mimic", "joint multiplier offset"},
};

constexpr std::string_view kForOtherPrograms =
    "gazebo transmission ros2_control sensor calibration safety_controller contact";

class NameChecker {
 public:
  explicit NameChecker(std::vector<std::string>& notes) : notes_(notes) {}

  void check_children(const XmlElement& parent) {
    for (const XmlElement& element : parent.children) {
      if (element.name.starts_with("xacro:")) element.source.fail(kXacro);
      std::string allowed;
      if (const NameRule* rule = find_rule(parent, element, allowed)) {
        check_attributes(element, rule->attributes);
        check_children(element);
      } else if (element.name == "mujoco") {
        const bool is_read = &element == parent.child("mujoco") && parent.name == "robot";
        note(is_read ? "mujoco" : "other mujoco", element.source,
             is_read ? "only the meshdir of its <compiler> is used"
                     : "ignored: only a robot's first is read");
      } else if (word_index(kForOtherPrograms, element.name) >= 0) {
        note(element.name, element.source, "ignored: it is for other programs");
      } else {
        const Suggestion nearest = nearest_word(allowed, element.name);
        note(parent.name + "/" + element.name, element.source,
             "ignored: URDF has no such element here" + (nearest.is_close() ? nearest.text() : ""));
      }
    }
  }

 private:
  static constexpr std::string_view kXacro =
      "unexpanded xacro: run `xacro` on the file and load its output";

  static const NameRule* find_rule(const XmlElement& parent, const XmlElement& element,
                                   std::string& allowed) {
    for (const NameRule& rule : kNameRules) {
      if (word_index(rule.parents, parent.name) < 0) continue;
      if (word_index(rule.tags, element.name) >= 0) return &rule;
      allowed.append(rule.tags).append(" ");
    }
    return nullptr;
  }

  void check_attributes(const XmlElement& element, std::string_view allowed) {
    for (const auto& [name, value] : element.attributes) {
      if (value.find("${") != std::string::npos || value.find("$(") != std::string::npos) {
        element.source_of(name).fail(kXacro);
      }
      if (word_index(allowed, name) >= 0 || name.starts_with("xmlns")) continue;
      note(element.name + " " + name, element.source_of(name),
           "ignored: unknown attribute " + quote(name) + nearest_word(allowed, name).text());
    }
  }

  // Once for each kind.
  void note(const std::string& kind, const Source& source, const std::string& text) {
    if (noted_.insert(kind).second) notes_.push_back(source.message(text));
  }

  std::vector<std::string>& notes_;
  std::set<std::string> noted_;
};

}  // namespace

void check_urdf_names(const XmlElement& robot, std::vector<std::string>& notes) {
  NameChecker(notes).check_children(robot);
}

}  // namespace abreast
