#include "formats/model_edit.h"

#include <algorithm>

namespace abreast {
namespace {

// Relative, so no real file has it.
Path model_edit_path(int index) { return "amendment " + std::to_string(index); }

void erase_all(XmlElement& element, const std::string& tag) {
  std::erase_if(element.children, [&](const XmlElement& child) { return child.name == tag; });
  for (XmlElement& child : element.children) erase_all(child, tag);
}

void collect(XmlElement& element, const std::string& tag, std::vector<XmlElement*>& found) {
  if (element.name == tag) found.push_back(&element);
  for (XmlElement& child : element.children) collect(child, tag, found);
}

void choose(std::vector<XmlElement*>& targets, const XmlElement& change) {
  if (const std::string* key = change.find("key")) {
    std::erase_if(targets, [&](const XmlElement* target) {
      return target->find(*key) == nullptr || *target->find(*key) != *change.find("value");
    });
  } else {
    targets.resize(std::min<std::size_t>(targets.size(), 1));
  }
}

void wrap(XmlElement& body, const XmlElement& change) {
  XmlElement outer = change.children.front();
  if (const std::string* name = body.find("childclass")) outer.set("childclass", *name);
  const auto is_joint = [](const XmlElement& child) { return child.name.ends_with("joint"); };
  std::ranges::copy_if(body.children, std::back_inserter(outer.children), is_joint);
  std::erase_if(body.children, is_joint);
  for (const char* name : {"euler", "axisangle", "xyaxes", "zaxis"}) body.erase(name);
  for (const auto& [name, value] : change.children.back().attributes) body.set(name, value);
  outer.children.push_back(std::move(body));
  body = std::move(outer);
}

void edit(std::vector<XmlElement*> targets, const XmlElement& change) {
  choose(targets, change);
  const XmlElement& news = change.children.front();
  // From the last, since adding children to an element moves its descendants.
  for (auto target = targets.rbegin(); target != targets.rend(); ++target) {
    for (const auto& [name, value] : news.attributes) (*target)->set(name, value);
    std::vector<XmlElement>& children = (*target)->children;
    children.insert(children.end(), news.children.begin(), news.children.end());
  }
}

void apply(const XmlElement& change, XmlElement& root) {
  const std::string* tag = change.find("tag");
  if (tag == nullptr) return root.children.push_back(change);
  if (change.name == "erase") return erase_all(root, *tag);
  std::vector<XmlElement*> targets;
  for (XmlElement& section : root.children) {
    if (change.name != "edit" || section.name == "worldbody") collect(section, *tag, targets);
  }
  if (change.name == "wrap") {
    choose(targets, change);
    if (!targets.empty()) wrap(*targets.front(), change);
    return;
  }
  if (change.name == "edit") return edit(std::move(targets), change);
  for (XmlElement* target : targets) target->erase(*change.find("attribute"));
}

}  // namespace

void record_model_edit(ModelFiles& files, const XmlElement& model_edit) {
  int index = 0;
  while (files.contents.contains(model_edit_path(index))) ++index;
  files.contents[model_edit_path(index)] = write_xml(model_edit);
}

void apply_model_edits(const ModelFiles& files, MjcfDocument& document) {
  for (int index = 0; files.contents.contains(model_edit_path(index)); ++index) {
    std::size_t elements = 0;
    const XmlElement model_edit =
        parse_xml(files.contents.at(model_edit_path(index)), {"the task's scene", 0, ""}, elements);
    for (const XmlElement& change : model_edit.children) apply(change, document.root);
  }
}

}  // namespace abreast
