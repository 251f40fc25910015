#include "formats/mjcf/composition.h"

#include <algorithm>

#include "formats/mjcf/attached.h"
#include "formats/mjcf/naming.h"
#include "model/limits.h"
#include "model/spatial.h"

namespace abreast {
namespace {

// The sections whose entries refer to the tree. Each may also refer to those before it.
constexpr const char* kReferring[] = {"contact", "tendon", "equality", "actuator", "sensor"};

// An entry of one of those.
struct Entry {
  const char* section;
  XmlElement element;
};

std::size_t count_tags(const XmlElement& element, std::string_view tag) {
  std::size_t count = element.name == tag ? 1 : 0;
  for (const XmlElement& child : element.children) count += count_tags(child, tag);
  return count;
}

const XmlElement* find_named(const XmlElement& element, const std::string& tag,
                             const std::string& name) {
  if (element.name == tag && Attributes(element).text("name") == name) return &element;
  for (const XmlElement& child : element.children) {
    if (const XmlElement* found = find_named(child, tag, name)) return found;
  }
  return nullptr;
}

// A frame that holds the body or frame that <attach> names, or else all that the world holds.
XmlElement attached_part(const XmlElement& root, const Attributes& attach) {
  XmlElement frame{"frame", attach.source()};
  if (attach.has("body") && attach.has("frame"))
    attach.source().fail("name a body or a frame, not both");
  const std::string tag = attach.has("frame") ? "frame" : "body";
  const std::string name = attach.text(tag);
  for (const XmlElement* world : root.all("worldbody")) {
    if (name.empty() || (tag == "body" && name == "world")) {
      frame.children.insert(frame.children.end(), world->children.begin(), world->children.end());
    } else if (const XmlElement* found = find_named(*world, tag, name)) {
      frame.children.push_back(*found);
    }
  }
  if (frame.children.empty()) attach.fail(tag, "the model has no such " + tag + " to attach");
  return frame;
}

class Composer {
 public:
  Composer(XmlElement& root, const OpenModel& open_model, FileReader& reader, std::size_t& elements,
           std::vector<std::string>& notes)
      : root_(root),
        conventions_{"mujoco", root.source},
        reader_(reader),
        elements_(elements),
        notes_(notes) {
    for (const XmlElement* compiler : root.all("compiler"))
      conventions_.children.push_back(*compiler);
    for (XmlElement& section : root.children) {
      for (const XmlElement* asset : section.all("model")) add_model(*asset, open_model);
      std::erase_if(section.children,
                    [](const XmlElement& entry) { return entry.name == "model"; });
    }
  }

  void run() {
    if (!models_.empty()) enclose_defaults(root_, "(own)");
    if (count_tags(root_, "attach") > 0) pin_classes(root_);
    // Copies go at the ends of these, and so the list of sections stays in place meanwhile.
    for (const char* name : {"default", "asset", "keyframe"}) root_.add(name, root_.source);
    for (const char* name : kReferring) root_.add(name, root_.source);
    for (XmlElement& section : root_.children) {
      if (section.name == "worldbody") expand(section, 1);
    }
    gather_keyframes(root_);
  }

 private:
  void add_model(const XmlElement& asset, const OpenModel& open_model) {
    auto [model, folder] = open_model(asset);
    const std::string name =
        Attributes(asset).text("name", Attributes(model).text("model", "MuJoCo Model"));
    if (model.child("option") != nullptr) {
      if (MjcfContext(conventions_).compiler().text("conflict", "warning") != "warning")
        asset.source.refuse("merging the <option> of an attached model");
      notes_.push_back(asset.source.message("its <option> is ignored: the parent's holds"));
    }
    enclose_defaults(model, "(" + name + ")");
    adapt_to_parent(model, folder, conventions_, reader_, asset.source);
    if (!models_.try_emplace(name, std::move(model)).second)
      asset.source.fail("duplicate name: there is a model called " + quote(name) + " already");
  }

  std::vector<XmlElement>& last_section(std::string_view name) {
    return std::ranges::find(root_.children.rbegin(), root_.children.rend(), name,
                             &XmlElement::name)
        ->children;
  }

  // Counts `copies` copies of an element against the limits, before they are made.
  void charge(const XmlElement& element, std::size_t copies, const Source& user) {
    elements_ += copies;
    for (const auto& [name, value] : element.attributes) bytes_ += copies * value.size();
    user.check_limit(elements_, limits::kXmlElements, "elements, copies counted");
    user.check_limit(bytes_, limits::kXmlBytes, "bytes of XML, copies counted");
    for (const XmlElement& child : element.children) charge(child, copies, user);
  }

  // Each of the two elements becomes a frame that holds its copies.
  void expand(XmlElement& element, std::size_t depth) {
    element.source.check_limit(depth, limits::kDepth, "nested elements");
    if (element.name == "attach" || element.name == "replicate")
      element.source.check_limit(++expanded_, limits::kIncludes, "attachments and replications");
    if (element.name == "attach") element = attach(Attributes(element));
    for (XmlElement& child : element.children) expand(child, depth + 1);
    if (element.name == "replicate") element = replicate(element);
  }

  XmlElement attach(const Attributes& attributes) {
    if (!attributes.has("prefix")) attributes.require("prefix");  // It may be empty.
    const std::string prefix = attributes.text("prefix");
    Renamer renamer(prefix, "");
    if (!attributes.has("model")) {
      if (!attributes.has("body") && !attributes.has("frame"))
        attributes.source().fail("name the model, body or frame to attach");
      return copy_part(root_, attributes, renamer);
    }
    const auto found = models_.find(attributes.text("model"));
    if (found == models_.end()) attributes.fail("model", "there is no <model> asset of this name");
    charge(found->second, 1, attributes.source());
    XmlElement model = found->second;
    share_out_keyframes(model, std::to_string(expanded_) + ".");
    // A second part of one model, under the same prefix, shares these with the first.
    const bool first = shared_.emplace(found->first, prefix).second;
    for (const char* name : {"default", "asset", "keyframe"}) {
      for (const XmlElement* section : model.all(name)) renamer.add(*section, name);
    }
    for (const char* name : {"default", "asset", "keyframe"}) {
      for (const XmlElement* section : model.all(name)) {
        for (std::size_t i = 0; first && i < section->children.size(); ++i)
          renamer.rename(last_section(name).emplace_back(section->children[i]), name);
      }
    }
    return copy_part(model, attributes, renamer);
  }

  // With the part come the entries that refer to nothing else.
  XmlElement copy_part(const XmlElement& model, const Attributes& attributes, Renamer& renamer) {
    XmlElement part = attached_part(model, attributes);
    charge(part, 1, attributes.source());
    renamer.add(part, "worldbody");
    renamer.rename(part, "worldbody");
    for (const char* name : kReferring) {
      std::vector<XmlElement> copies;
      for (const XmlElement* section : model.all(name)) {
        for (const XmlElement& entry : section->children) {
          if (renamer.references(entry).outside > 0) continue;
          charge(entry, 1, attributes.source());
          renamer.add(entry, name);
          renamer.rename(copies.emplace_back(entry), name);
        }
      }
      std::ranges::move(copies, std::back_inserter(last_section(name)));
    }
    return part;
  }

  // Removes and returns the entries that refer to something in the tree.
  std::vector<Entry> take_entries(const XmlElement& tree) {
    Renamer names("", "");
    names.add(tree, "worldbody");
    std::vector<Entry> taken;
    for (const char* name : kReferring) {
      for (XmlElement& section : root_.children) {
        if (section.name != name) continue;
        std::erase_if(section.children, [&](const XmlElement& entry) {
          if (names.references(entry).inside == 0) return false;
          names.add(entry, name);
          taken.push_back({name, entry});
          return true;
        });
      }
    }
    return taken;
  }

  XmlElement replicate(const XmlElement& element) {
    const Attributes attributes(element);
    attributes.require("count");
    const int count = attributes.integer("count", 1);
    if (count < 1) attributes.fail("count", "must be positive");
    XmlElement original{"frame", element.source, {}, element.children};
    if (attributes.has("childclass")) original.set("childclass", attributes.text("childclass"));
    std::vector<Entry> entries = take_entries(original);
    charge(original, count, element.source);
    for (const Entry& entry : entries) charge(entry.element, count, element.source);

    const MjcfContext context(conventions_);
    XmlElement replicas{"frame", element.source};
    Vector3 position{};
    for (int i = 0; i < count; ++i) {
      using spatial::operator*;
      const std::string number = std::to_string(i);
      Renamer renamer("", attributes.text("sep") +
                              std::string(std::to_string(count).size() - number.size(), '0') +
                              number);
      renamer.add(original, "worldbody");
      for (const Entry& entry : entries) renamer.add(entry.element, entry.section);
      XmlElement& replica = replicas.children.emplace_back(original);
      renamer.rename(replica, "worldbody");
      replica.set("pos", position).set("euler", attributes.numbers<3>("euler", {}) * i);
      position = context.pose(Attributes(replica)) * attributes.numbers<3>("offset", {});
      // An attached model's keyframes set only the first replica.
      forget_keyframes(original);
      for (Entry& entry : entries) {
        renamer.rename(last_section(entry.section).emplace_back(entry.element), entry.section);
        forget_keyframes(entry.element);
      }
    }
    return replicas;
  }

  XmlElement& root_;
  XmlElement conventions_;  // the root's <compiler>s alone
  FileReader& reader_;
  std::size_t& elements_;
  std::vector<std::string>& notes_;
  std::map<std::string, XmlElement> models_;
  std::set<std::pair<std::string, std::string>> shared_;  // models, and the prefixes they have had
  std::size_t bytes_ = 0;
  std::size_t expanded_ = 0;
};

}  // namespace

void compose(XmlElement& root, const OpenModel& open_model, FileReader& reader,
             std::size_t& elements, std::vector<std::string>& notes) {
  if (count_tags(root, "attach") + count_tags(root, "replicate") + count_tags(root, "model") > 0)
    Composer(root, open_model, reader, elements, notes).run();
}

}  // namespace abreast
