// The names in a part of an MJCF tree, and giving a copy of that part names of its own.
#pragma once

#include <set>
#include <string>
#include <utility>

#include "formats/xml.h"

namespace abreast {

class Renamer {
 public:
  Renamer(std::string prefix, std::string suffix)
      : prefix_(std::move(prefix)), suffix_(std::move(suffix)) {}

  // Takes on the name of a kind of element, such as "joint" or "class".
  void add(const std::string& kind, const std::string& name) { names_.emplace(kind, name); }
  // Takes on the names of an element of this section of the file, and of all below it.
  void add(const XmlElement& element, std::string_view section);

  // How many of the bodies, joints, sites and so on that an element refers to are among those
  // names.
  struct References {
    int inside = 0, outside = 0;
  };
  References references(const XmlElement& element) const;

  // Changes those names wherever the element or one below it has or uses them.
  void rename(XmlElement& element, std::string_view section) const;

 private:
  std::string prefix_, suffix_;
  std::set<std::pair<std::string, std::string>> names_;
};

// Writes each element's class of defaults on the element itself, so that it can go anywhere.
void pin_classes(XmlElement& root);

// Moves the outermost defaults into a class of this name, so that they apply to nothing that is
// added later. It pins the classes too.
void enclose_defaults(XmlElement& root, const std::string& name);

}  // namespace abreast
