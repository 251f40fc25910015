// The one place that calls tinyxml2.
#include "formats/xml.h"

#include <tinyxml2.h>

#include <algorithm>

#include "formats/text.h"
#include "model/limits.h"

namespace abreast {
namespace {

// The encoding that the XML declaration names; empty for UTF-8. A declaration that is legible as
// single bytes is not in UTF-16, whatever it says.
std::string declared_encoding(std::string_view bytes) {
  if (bytes.starts_with(std::string_view("<\0", 2))) return "UTF-16LE";
  if (bytes.starts_with(std::string_view("\0<", 2))) return "UTF-16BE";
  if (!bytes.starts_with("<?xml")) return "";
  std::string_view rest = bytes.substr(0, std::min<std::size_t>(bytes.find("?>"), 200));
  rest.remove_prefix(std::min(rest.find("encoding"), rest.size()));
  const std::size_t first = rest.find_first_of("\"'") + 1;
  const std::string_view name = rest.substr(first, rest.find_first_of("\"'", first) - first);
  return name.starts_with("UTF") || name.starts_with("utf") ? "" : std::string(name);
}

// Before parsing, whose time is quadratic in the attributes of one element.
void check_size(std::string_view text, const Source& file, std::size_t& elements) {
  std::size_t quotes = 0;
  for (std::size_t i = 0; i + 1 < text.size(); ++i) {
    if (text[i] == '<') {
      elements += text[i + 1] == '/' ? 0 : 1;
      quotes = 0;
    } else if (text[i] == '"' || text[i] == '\'') {
      file.check_limit(++quotes / 2, limits::kAttributes, "attributes in one element");
    }
  }
  file.check_limit(elements, limits::kXmlElements, "XML elements");
}

std::string describe_error(tinyxml2::XMLError error) {
  switch (error) {
    case tinyxml2::XML_ERROR_EMPTY_DOCUMENT:
      return "the file is empty";
    case tinyxml2::XML_ELEMENT_DEPTH_EXCEEDED:
      return "over the limit of " + std::to_string(limits::kDepth) + " nested elements";
    case tinyxml2::XML_ERROR_MISMATCHED_ELEMENT:
      return "not valid XML: this element is not closed, or is closed under another name";
    case tinyxml2::XML_ERROR_PARSING_ATTRIBUTE:
      return "not valid XML: an attribute is repeated, or its value is not in straight quotes";
    case tinyxml2::XML_ERROR_PARSING_DECLARATION:
      return "not valid XML: <?xml ...?> must come first in the file";
    default:
      return "not valid XML, or cut short";
  }
}

void copy_element(const tinyxml2::XMLElement& from, const std::string& file, std::size_t depth,
                  XmlElement& to) {
  to.name = from.Name();
  to.source = {file, from.GetLineNum(), ""};
  if (!is_utf8(to.name)) to.source.fail("the text is not UTF-8; save the file as UTF-8");
  to.source.check_limit(depth, limits::kDepth, "nested elements");
  for (const auto* next = from.FirstAttribute(); next != nullptr; next = next->Next()) {
    const auto& [name, value] = to.attributes.emplace_back(next->Name(), next->Value());
    if (!is_utf8(name) || !is_utf8(value)) {
      to.source.fail("the text is not UTF-8; save the file as UTF-8");
    }
  }
  const std::string* name = to.find("name");
  to.source.element = "<" + to.name + (name != nullptr ? " name=" + quote(*name) : "") + ">";
  for (const auto* node = from.FirstChild(); node != nullptr; node = node->NextSibling()) {
    if (node->ToText() != nullptr) to.text += node->Value();
    if (const auto* child = node->ToElement()) {
      copy_element(*child, file, depth + 1, to.children.emplace_back());
    }
  }
}

void print(const XmlElement& element, tinyxml2::XMLPrinter& printer) {
  printer.OpenElement(element.name.c_str());
  for (const auto& [name, value] : element.attributes) {
    printer.PushAttribute(name.c_str(), value.c_str());
  }
  for (const XmlElement& child : element.children) print(child, printer);
  printer.CloseElement();
}

}  // namespace

const std::string* XmlElement::find(std::string_view attribute) const {
  for (const auto& [key, value] : attributes) {
    if (key == attribute) return &value;
  }
  return nullptr;
}

const XmlElement* XmlElement::child(std::string_view tag) const {
  const auto found = std::ranges::find(children, tag, &XmlElement::name);
  return found == children.end() ? nullptr : &*found;
}

std::vector<const XmlElement*> XmlElement::all(std::string_view tag) const {
  std::vector<const XmlElement*> found;
  for (const XmlElement& element : children) {
    if (element.name == tag) found.push_back(&element);
  }
  return found;
}

XmlElement& XmlElement::set(std::string_view attribute, std::string value) {
  erase(attribute);
  attributes.emplace_back(attribute, std::move(value));
  return *this;
}

XmlElement& XmlElement::set(std::string_view attribute, std::span<const double> numbers) {
  return set(attribute, to_text(numbers));
}

XmlElement& XmlElement::set(std::string_view attribute, double number) {
  return set(attribute, to_text(number));
}

void XmlElement::erase(std::string_view attribute) {
  std::erase_if(attributes, [&](const auto& entry) { return entry.first == attribute; });
}

XmlElement& XmlElement::add(std::string tag, const Source& origin) {
  return children.emplace_back(XmlElement{std::move(tag), origin});
}

Source XmlElement::source_of(std::string_view attribute) const {
  const std::string* value = find(attribute);
  if (value == nullptr) return source;
  return {source.file, source.line,
          "<" + name + " " + std::string(attribute) + "=" + quote(*value) + ">"};
}

XmlElement parse_xml(std::string_view bytes, const Source& file, std::size_t& elements) {
  const std::string text = to_utf8(bytes, file, declared_encoding(bytes));
  check_size(text, file, elements);
  tinyxml2::XMLDocument document;
  if (document.Parse(text.data(), text.size()) != tinyxml2::XML_SUCCESS) {
    Source{file.file, document.ErrorLineNum(), ""}.fail(describe_error(document.ErrorID()));
  }
  const tinyxml2::XMLElement* top = document.RootElement();
  if (top == nullptr) file.fail("the file has no XML element");
  if (const auto* second = top->NextSiblingElement()) {
    Source{file.file, second->GetLineNum(), ""}.fail("not valid XML: a second top-level element");
  }
  XmlElement root;
  copy_element(*top, file.file, 1, root);
  return root;
}

std::string write_xml(const XmlElement& root) {
  tinyxml2::XMLPrinter printer;
  print(root, printer);
  // A reader turns a bare carriage return, as in a name, into a line feed.
  std::string text;
  for (const char letter : std::string_view(printer.CStr())) {
    if (letter == '\r') {
      text += "&#13;";
    } else {
      text += letter;
    }
  }
  return text;
}

}  // namespace abreast
