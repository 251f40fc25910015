#include "base/spelling.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "abreast/paths.h"

namespace abreast {

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool escaped = text.size() >= 3 && text[0] == '%' &&
                         std::from_chars(&text[1], &text[1] + 2, byte, 16).ptr == &text[1] + 2 &&
                         byte != 0;
    decoded += escaped ? static_cast<char>(byte) : text[0];
    text.remove_prefix(escaped ? 3 : 1);
  }
  return decoded;
}

std::string plain_path(std::string_view text, const std::string& home) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  std::string path(text.substr(0, text.find_last_not_of(kBlanks) + 1));
  std::ranges::replace(path, '\\', '/');
  if (path.starts_with("file://localhost/")) path.replace(0, 16, "file://");
  // ROS also writes "file://" before a relative path, where a URI would have its host.
  if (path.starts_with("file:"))
    path = percent_decoded(std::string_view(path).substr(path.starts_with("file://") ? 7 : 5));
  if (path == "~" || path.starts_with("~/")) path.replace(0, 1, home);
  return path;
}

std::string home_folder() {
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe): nothing here sets one
  return home == nullptr ? "~" : home;
}

std::filesystem::path expand_path(const std::filesystem::path& path) {
  std::error_code ignored;
  const bool in_a_folder = path.filename().string().find('\\') == std::string::npos &&
                           std::filesystem::is_directory(path.parent_path(), ignored);
  if (in_a_folder || std::filesystem::exists(path, ignored)) return path;
  return plain_path(path.string(), home_folder());
}

}  // namespace abreast
