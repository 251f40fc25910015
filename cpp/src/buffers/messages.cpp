#include "buffers/messages.h"

#include <charconv>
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
  return {text, rounded == number ? std::to_chars(text, text + sizeof text, rounded).ptr
                                  : std::to_chars(text, text + sizeof text, number).ptr};
}

}  // namespace abreast
