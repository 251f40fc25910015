// The ways in which a path is spelled, undone without a look at the disk.
#pragma once

#include <string>
#include <string_view>

namespace abreast {

// Replaces each %XX of a URI by its byte.
std::string percent_decoded(std::string_view text);

// With forward slashes, no blanks around it, a file: URI decoded, and `home` for a leading "~".
std::string plain_path(std::string_view text, const std::string& home);

// "~" itself if the environment names none.
std::string home_folder();

}  // namespace abreast
