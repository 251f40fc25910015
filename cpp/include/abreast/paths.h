// The one rule by which Abreast reads a path that a person or a tool wrote.
#pragma once

#include <filesystem>

namespace abreast {

// A path that exists as written, or names a new file in a folder that does, stays as it is. In any
// other, "~" is the home folder, a file: URI is decoded, and a backslash separates folders.
std::filesystem::path expand_path(const std::filesystem::path& path);

}  // namespace abreast
