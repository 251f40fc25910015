// Reads an element's attributes as numbers and keywords, with errors that point at the value.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/xml.h"
#include "model/shapes.h"

namespace abreast {

// An element laid over the defaults that apply to it, the most general first.
class Attributes {
 public:
  explicit Attributes(const XmlElement& element, std::vector<const XmlElement*> defaults = {});

  const XmlElement& element() const { return *layers_.back(); }
  const Source& source() const { return element().source; }
  const std::vector<const XmlElement*>& layers() const { return layers_; }

  // Where the value that counts was given.
  Source source_of(std::string_view name) const;

  bool has(std::string_view name) const { return holder(name) != nullptr; }
  void require(std::string_view name) const;
  [[noreturn]] void fail(std::string_view name, std::string_view cause) const;
  [[noreturn]] void refuse(std::string_view name, std::string_view feature) const;
  void refuse_unless_zero(std::string_view name, std::string_view feature) const;

  std::string text(std::string_view name, std::string_view fallback = "") const;
  std::string required_text(std::string_view name) const;

  // The value's place among the space-separated `words`.
  int choice(std::string_view name, std::string_view words, int fallback) const;
  bool flag(std::string_view name, bool fallback) const;

  double number(std::string_view name, double fallback) const;
  double non_negative(std::string_view name, double fallback) const;
  int integer(std::string_view name, int fallback) const;
  // A bound, which may be infinite: it is cut to limits::kMagnitude.
  double bound(std::string_view name, double fallback) const;
  std::array<double, 2> bounds(std::string_view name) const;
  Vector3 direction(std::string_view name, const Vector3& fallback) const;  // made unit
  // `vector`, which this attribute gave, made unit.
  Vector3 unit(std::string_view name, const Vector3& vector) const;
  std::vector<double> list(std::string_view name) const;

  // Each layer gives at least `least` numbers, and leaves the rest as they were.
  template <std::size_t kSize>
  std::array<double, kSize> numbers(std::string_view name, std::array<double, kSize> values,
                                    std::size_t least = kSize) const {
    overlay(name, values, least, false);
    return values;
  }

 private:
  const XmlElement* holder(std::string_view name) const;  // the last layer that gives it
  void overlay(std::string_view name, std::span<double> values, std::size_t least, bool cut) const;

  std::vector<const XmlElement*> layers_;
};

}  // namespace abreast
