// Whole files, read with a limit and replaced in one step.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace abreast::control {

// Throws std::invalid_argument with the cause, but without the path.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

// Whenever this stops, a power cut included, the path holds the old bytes or all the new ones.
// Throws std::system_error.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace abreast::control
