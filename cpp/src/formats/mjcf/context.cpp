#include "formats/mjcf/context.h"

#include "formats/locating.h"

#include <numbers>

#include "formats/mjcf/schema.h"
#include "formats/text.h"
#include "model/limits.h"
#include "model/spatial.h"

namespace abreast {

using namespace spatial;

MjcfContext::MjcfContext(const XmlElement& root)
    : root_(root),
      nothing_{"", root.source},
      compiler_(merged(root.all("compiler"))),
      in_degrees_(compiler_.choice("angle", "radian degree", 1) == 1),
      automatic_limits_(compiler_.flag("autolimits", true)),
      euler_sequence_(compiler_.text("eulerseq", "xyz")),
      classes_{{"main", {}}} {
  if (euler_sequence_.size() != 3 || euler_sequence_.find_first_not_of("xyzXYZ") < 3) {
    compiler_.fail("eulerseq", "must be three of the letters x, y, z, X, Y and Z");
  }
  for (const XmlElement* section : root.all("default")) {
    if (Attributes(*section).text("class", "main") != "main") {
      section->source_of("class").fail(
          "the outermost class is \"main\"; nest this one in a <default>");
    }
    read_class(*section, "main");
  }
}

std::vector<const XmlElement*> MjcfContext::entries(std::string_view section) const {
  std::vector<const XmlElement*> found;
  for (const XmlElement* parent : root_.all(section)) {
    for (const XmlElement& entry : parent->children) found.push_back(&entry);
  }
  return found;
}

Attributes MjcfContext::merged(std::vector<const XmlElement*> elements) const {
  root_.source.check_limit(elements.size(), limits::kIncludes, "repeated sections");
  return Attributes(nothing_, std::move(elements));
}

void MjcfContext::read_class(const XmlElement& element, const std::string& name) {
  Defaults& defaults = classes_[name];
  for (const XmlElement& entry : element.children) {
    if (entry.name == "default") continue;
    const bool is_actuator = word_index(kActuatorTags, entry.name) >= 0 ||
                             word_index(kRefusedActuatorTags, entry.name) >= 0;
    auto& layers = defaults[is_actuator ? "general" : entry.name];
    layers.push_back(&entry);
    entry.source.check_limit(layers.size(), limits::kDefaults, "defaults for one element");
    for (const auto& [attribute, value] : entry.attributes) {
      if (attribute == "name" || attribute == "class") {
        entry.source_of(attribute).fail("a default cannot have this attribute");
      }
      entry.source.check_limit(value.size(), limits::kDefaultBytes, "bytes in a default value");
    }
  }
  for (const XmlElement* nested : element.all("default")) {
    const std::string nested_name = Attributes(*nested).required_text("class");
    if (!classes_.try_emplace(nested_name, defaults).second) {
      nested->source_of("class").fail("duplicate name: this class exists already; rename it");
    }
    nested->source.check_limit(classes_.size(), limits::kElements, "classes");
    read_class(*nested, nested_name);
  }
}

const MjcfContext::Defaults& MjcfContext::find_class(const std::string& name,
                                                     const Source& user) const {
  if (const auto found = classes_.find(name); found != classes_.end()) return found->second;
  Suggestion suggestion(name);
  for (const auto& entry : classes_) suggestion.offer(entry.first);
  user.fail("there is no default class called " + quote(name) + suggestion.text());
}

Attributes MjcfContext::with_defaults(const XmlElement& element, std::string_view kind,
                                      const std::string& enclosing_class) const {
  const std::string* own = element.find("class");
  const Defaults& defaults = find_class(own != nullptr ? *own : enclosing_class, element.source);
  const auto layers = defaults.find(kind);
  return layers == defaults.end() ? Attributes(element) : Attributes(element, layers->second);
}

std::string MjcfContext::child_class(const XmlElement& element,
                                     const std::string& enclosing_class) const {
  // A <frame> may call it "class".
  const Attributes attributes(element);
  std::string name = attributes.text("childclass", attributes.text("class", enclosing_class));
  find_class(name, element.source);
  return name;
}

double MjcfContext::radians(double angle) const {
  return in_degrees_ ? angle / 180 * std::numbers::pi : angle;
}

Quaternion MjcfContext::orientation(const XmlElement& element, std::string_view form) const {
  const Attributes attributes(element);
  if (form == "quat") return read_quaternion(attributes, "quat");
  if (form == "zaxis") return turning_z_to(attributes.direction("zaxis", {0, 0, 1}));
  if (form == "axisangle") {
    const auto [x, y, z, angle] = attributes.numbers<4>(form, {0, 0, 1, 0});
    return about_axis(attributes.unit(form, {x, y, z}), radians(angle));
  }
  if (form == "xyaxes") {
    const auto given = attributes.numbers<6>(form, {1, 0, 0, 0, 1, 0});
    const Vector3 x = attributes.unit(form, {given[0], given[1], given[2]});
    const Vector3 near_y{given[3], given[4], given[5]};
    const Vector3 y = attributes.unit(form, near_y - x * dot(x, near_y));
    return with_axes(x, y, cross(x, y));
  }
  const Vector3 angles = attributes.numbers<3>(form, {});
  Quaternion rotation = kNoRotation;
  for (int i = 0; i < 3; ++i) {
    const char letter = euler_sequence_[i];
    const bool moving_axis = letter >= 'x';
    const Quaternion turn =
        about_axis(unit_axis(letter - (moving_axis ? 'x' : 'X')), radians(angles[i]));
    rotation = moving_axis ? rotation * turn : turn * rotation;
  }
  return normalized(rotation);
}

Pose MjcfContext::pose(const Attributes& attributes) const {
  Pose pose{attributes.numbers<3>("pos", {})};
  for (const XmlElement* layer : attributes.layers()) {
    int forms = 0;
    for (const char* form : {"quat", "axisangle", "xyaxes", "zaxis", "euler"}) {
      if (layer->find(form) == nullptr) continue;
      if (++forms > 1) layer->source.fail("the orientation is given in two ways; keep one");
      pose.rotation = orientation(*layer, form);
    }
  }
  return pose;
}

bool MjcfContext::is_limited(const Attributes& attributes, const char* limited,
                             const char* range) const {
  const auto [low, high] = attributes.bounds(range);
  const int choice = attributes.choice(limited, "false true auto", 2);
  if (choice == 1 && low >= high) {
    attributes.source().fail(quote(limited) + " needs a " + quote(range) + " from low to high");
  }
  if (choice == 2 && !automatic_limits_ && (low != 0 || high != 0)) {
    attributes.fail(range, "without autolimits, " + quote(limited) + " must be given too");
  }
  return choice != 0 && low < high;
}

Range MjcfContext::range(const Attributes& attributes, const char* limited,
                         const char* range) const {
  const auto [low, high] = attributes.bounds(range);
  return is_limited(attributes, limited, range) ? Range{low, high} : Range{};
}

Search MjcfContext::locate(FileReader& reader, const XmlElement& asset, std::string_view attribute,
                           std::string_view folder) const {
  std::string name = Attributes(asset).required_text(attribute);
  if (compiler_.flag("strippath", false)) name = path_from(name, asset.source).filename();
  const Path assets =
      named_folder(reader, compiler_.text(folder, compiler_.text("assetdir")), asset.source);
  const Path beside = (reader.folder() / asset.source.file).parent_path();
  if (beside == reader.folder()) return locate_file(reader, name, {beside / assets}, asset.source);
  return locate_file(reader, name, {reader.folder() / assets, beside, beside / assets},
                     asset.source);
}

Softness read_softness(const Attributes& attributes, const char* solref, const char* solimp) {
  const Softness fallback;
  return {attributes.numbers(solref, fallback.solref, 1),
          attributes.numbers(solimp, fallback.solimp, 1)};
}

Quaternion read_quaternion(const Attributes& attributes, const char* name) {
  const Quaternion given = attributes.numbers(name, kNoRotation);
  if (norm(given) < kTiny)
    attributes.fail(name, "the quaternion is zero; no rotation is \"1 0 0 0\"");
  return normalized(given);
}

int read_condim(const Attributes& attributes) {
  const int condim = attributes.integer("condim", 3);
  if (condim != 1 && condim != 3 && condim != 4 && condim != 6) {
    attributes.fail("condim", "must be 1, 3, 4 or 6");
  }
  return condim;
}

double read_linear(const Attributes& attributes, const char* name) {
  const auto [linear, quadratic, cubic] = attributes.numbers<3>(name, {}, 1);
  if (quadratic != 0 || cubic != 0) attributes.refuse(name, "polynomial springs and dampers");
  return linear;
}

std::string asset_name(const XmlElement& asset) {
  const Attributes attributes(asset);
  const std::string name = attributes.text("name");
  return name.empty() ? path_from(attributes.text("file"), asset.source).stem().string() : name;
}

}  // namespace abreast
