// An XML tree that can be edited, and whose elements remember their file and line.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/source.h"

namespace abreast {

struct XmlElement {
  std::string name;
  Source source;
  std::vector<std::pair<std::string, std::string>> attributes{};
  std::vector<XmlElement> children{};
  std::string text{};

  // Null if there is none.
  const std::string* find(std::string_view attribute) const;
  const XmlElement* child(std::string_view tag) const;
  std::vector<const XmlElement*> all(std::string_view tag) const;  // among its children

  XmlElement& set(std::string_view attribute, std::string value);
  XmlElement& set(std::string_view attribute, std::span<const double> numbers);
  XmlElement& set(std::string_view attribute, double number);
  void erase(std::string_view attribute);
  // The reference lasts until the next child is added.
  XmlElement& add(std::string tag, const Source& origin);

  // Where one attribute stands, for a message about its value.
  Source source_of(std::string_view attribute) const;
};

// `elements` counts those of all files that make one document.
XmlElement parse_xml(std::string_view bytes, const Source& file, std::size_t& elements);
std::string write_xml(const XmlElement& root);

}  // namespace abreast
