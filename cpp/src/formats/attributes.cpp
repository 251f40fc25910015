#include "formats/attributes.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/text.h"
#include "model/limits.h"
#include "model/spatial.h"

namespace abreast {
namespace {

std::vector<double> parse_numbers(const XmlElement& element, std::string_view name, bool cut) {
  std::vector<double> numbers;
  const std::string* value = element.find(name);
  std::string_view text = value == nullptr ? std::string_view() : *value;
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
    const std::optional<double> number = cut ? to_number(word) : to_finite(word);
    if (!number) element.source_of(name).fail(number_problem(word));
    numbers.push_back(std::clamp(*number, -limits::kMagnitude, limits::kMagnitude));
  }
  return numbers;
}

}  // namespace

Attributes::Attributes(const XmlElement& element, std::vector<const XmlElement*> defaults)
    : layers_(std::move(defaults)) {
  layers_.push_back(&element);
}

const XmlElement* Attributes::holder(std::string_view name) const {
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    if ((*layer)->find(name) != nullptr) return *layer;
  }
  return nullptr;
}

Source Attributes::source_of(std::string_view name) const {
  return has(name) ? holder(name)->source_of(name) : source();
}

void Attributes::require(std::string_view name) const {
  const XmlElement* layer = holder(name);
  std::string_view value = layer == nullptr ? std::string_view() : *layer->find(name);
  if (take_word(value).empty()) source().fail("the attribute " + quote(name) + " is required");
}

void Attributes::fail(std::string_view name, std::string_view cause) const {
  source_of(name).fail(cause);
}

void Attributes::refuse(std::string_view name, std::string_view feature) const {
  source_of(name).refuse(feature);
}

void Attributes::refuse_unless_zero(std::string_view name, std::string_view feature) const {
  for (const double value : list(name)) {
    if (value != 0) refuse(name, feature);
  }
}

std::string Attributes::text(std::string_view name, std::string_view fallback) const {
  const XmlElement* layer = holder(name);
  return layer == nullptr ? std::string(fallback) : *layer->find(name);
}

std::string Attributes::required_text(std::string_view name) const {
  require(name);
  return text(name);
}

int Attributes::choice(std::string_view name, std::string_view words, int fallback) const {
  if (!has(name)) return fallback;
  const std::string value = text(name);
  std::string_view rest = value;
  const int index = word_index(words, take_word(rest));
  if (index < 0 || !take_word(rest).empty()) {
    fail(name, "must be one of: " + std::string(words) + nearest_word(words, value).text());
  }
  return index;
}

bool Attributes::flag(std::string_view name, bool fallback) const {
  return choice(name, "false true", fallback ? 1 : 0) == 1;
}

double Attributes::number(std::string_view name, double fallback) const {
  return numbers<1>(name, {fallback})[0];
}

double Attributes::non_negative(std::string_view name, double fallback) const {
  const double value = number(name, fallback);
  if (value < 0) fail(name, "must not be negative");
  return value;
}

int Attributes::integer(std::string_view name, int fallback) const {
  const double value = number(name, fallback);
  if (value != std::floor(value) || value < std::numeric_limits<int>::min() ||
      value > std::numeric_limits<int>::max()) {
    fail(name, "must be a whole number that fits 32 bits");
  }
  return static_cast<int>(value);
}

double Attributes::bound(std::string_view name, double fallback) const {
  overlay(name, {&fallback, 1}, 1, true);
  return fallback;
}

std::array<double, 2> Attributes::bounds(std::string_view name) const {
  std::array<double, 2> values{};
  overlay(name, values, 2, true);
  return values;
}

Vector3 Attributes::direction(std::string_view name, const Vector3& fallback) const {
  return unit(name, numbers(name, fallback));
}

Vector3 Attributes::unit(std::string_view name, const Vector3& vector) const {
  using namespace spatial;
  if (norm(vector) < kTiny) fail(name, "the axis is zero; give a direction, such as \"0 0 1\"");
  return vector / norm(vector);
}

std::vector<double> Attributes::list(std::string_view name) const {
  const XmlElement* layer = holder(name);
  return layer == nullptr ? std::vector<double>() : parse_numbers(*layer, name, false);
}

void Attributes::overlay(std::string_view name, std::span<double> values, std::size_t least,
                         bool cut) const {
  for (const XmlElement* layer : layers_) {
    const std::vector<double> given = parse_numbers(*layer, name, cut);
    if (given.empty()) continue;
    if (given.size() < least || given.size() > values.size()) {
      const std::string fewest = least < values.size() ? std::to_string(least) + " to " : "";
      layer->source_of(name).fail("expected " + fewest + std::to_string(values.size()) +
                                  " number(s), found " + std::to_string(given.size()));
    }
    std::ranges::copy(given, values.begin());
  }
}

}  // namespace abreast
