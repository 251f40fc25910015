#include "buffers/messages.h"

#include <charconv>
#include <cstdio>
#include <stdexcept>

namespace abreast {

void refuse(const std::string& path, const std::string& problem) {
  throw std::invalid_argument(path.empty() ? problem : "'" + path + "': " + problem);
}

std::string shape_text(std::span<const std::int64_t> shape) {
  std::string text;
  for (const std::int64_t length : shape) {
    if (!text.empty()) text += ", ";
    text += std::to_string(length);
  }
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

std::string shape_text(const ArrayRef& array) {
  return shape_text({array.shape, array.shape + array.axes});
}

std::string number_text(Number number) {
  char text[64];
  const auto rounded = static_cast<double>(number);
  if (rounded == number) return {text, std::to_chars(text, text + sizeof text, rounded).ptr};
  // libc++'s to_chars would round it to a double.
  return {text, text + std::snprintf(text, sizeof text, "%.21Lg", number)};
}

}  // namespace abreast
