#include "formats/mjcf/naming.h"

#include <algorithm>

#include "formats/attributes.h"
#include "formats/text.h"

namespace abreast {
namespace {

std::string own_kind(const XmlElement& element, std::string_view section) {
  if (section != "worldbody" && section != "asset") return std::string(section);
  return element.name == "freejoint" ? "joint" : element.name;
}

// The kind of element that an attribute refers to, or nothing if it is not a name.
std::string referred_kind(const XmlElement& element, std::string attribute) {
  if (attribute == "objname" || attribute == "refname") {
    const std::string type = Attributes(element).text(attribute.substr(0, 3) + "type");
    return type == "xbody" ? "body" : type;
  }
  if (attribute.ends_with('1') || attribute.ends_with('2')) attribute.pop_back();
  if (attribute == "jointinparent") return "joint";
  if (attribute == "subtree" || attribute == "target") return "body";
  if (attribute == "childclass") return "class";
  if (attribute.ends_with("site")) return "site";
  constexpr std::string_view kKinds =
      "body joint geom camera tendon actuator mesh hfield material texture class";
  return word_index(kKinds, attribute) >= 0 ? attribute : "";
}

template <class Visit>
void for_each_user_of_defaults(XmlElement& element, std::string enclosing, Visit& visit) {
  const Attributes attributes(element);
  if (element.name == "body" || element.name == "frame") {
    enclosing = attributes.text("childclass", attributes.text("class", enclosing));
    element.erase("childclass");
    element.erase("class");
  } else if (word_index("geom joint site camera light", element.name) >= 0) {
    visit(element, attributes.text("class", enclosing));
  }
  for (XmlElement& child : element.children) for_each_user_of_defaults(child, enclosing, visit);
}

void pin_classes_as(XmlElement& root, const std::string& main) {
  const auto pin = [&](XmlElement& element, const std::string& name) {
    element.set("class", name == "main" ? main : name);
  };
  for (XmlElement& section : root.children) {
    if (section.name == "worldbody") for_each_user_of_defaults(section, "main", pin);
    for (XmlElement& entry : section.children) {
      if (word_index("tendon equality actuator", section.name) >= 0 ||
          (section.name != "default" && word_index("mesh material pair", entry.name) >= 0)) {
        pin(entry, Attributes(entry).text("class", "main"));
      }
    }
  }
}

}  // namespace

void Renamer::add(const XmlElement& element, std::string_view section) {
  if (const std::string name = Attributes(element).text("name"); !name.empty())
    add(own_kind(element, section), name);
  if (const std::string* name = element.find("class"); name != nullptr && element.name == "default")
    add("class", *name);
  for (const XmlElement& child : element.children) add(child, section);
}

Renamer::References Renamer::references(const XmlElement& element) const {
  References found;
  for (const auto& [attribute, value] : element.attributes) {
    const std::string kind = referred_kind(element, attribute);
    if (word_index("body joint geom site camera tendon actuator", kind) < 0) continue;
    if (value.empty() || (kind == "body" && value == "world")) continue;
    ++(names_.contains({kind, value}) ? found.inside : found.outside);
  }
  for (const XmlElement& child : element.children) {
    const References below = references(child);
    found = {found.inside + below.inside, found.outside + below.outside};
  }
  return found;
}

void Renamer::rename(XmlElement& element, std::string_view section) const {
  for (auto& [attribute, value] : element.attributes) {
    const std::string kind =
        attribute == "name" ? own_kind(element, section) : referred_kind(element, attribute);
    if (names_.contains({kind, value})) value.insert(0, prefix_).append(suffix_);
  }
  for (XmlElement& child : element.children) rename(child, section);
}

void pin_classes(XmlElement& root) { pin_classes_as(root, "main"); }

void enclose_defaults(XmlElement& root, const std::string& name) {
  pin_classes_as(root, name);
  XmlElement outermost{"default", root.source};
  XmlElement& enclosed = outermost.add("default", root.source).set("class", name);
  for (XmlElement& section : root.children) {
    if (section.name == "default")
      std::ranges::move(section.children, std::back_inserter(enclosed.children));
  }
  std::erase_if(root.children, [](const XmlElement& section) { return section.name == "default"; });
  root.children.insert(root.children.begin(), std::move(outermost));
}

}  // namespace abreast
