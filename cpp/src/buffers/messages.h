// Paths, shapes and numbers as error messages show them.
#pragma once

#include <span>
#include <string>

#include "abreast/array.h"

namespace abreast {

// Throws std::invalid_argument: "'arm/angle': <problem>".
[[noreturn]] void refuse(const std::string& path, const std::string& problem);

std::string shape_text(std::span<const std::int64_t> shape);
std::string shape_text(const ArrayRef& array);
std::string number_text(Number number);

}  // namespace abreast
