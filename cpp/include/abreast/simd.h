// Which instruction set the kernels run on.
#pragma once

#include <string>
#include <vector>

namespace abreast {

// The instruction sets that this build holds and this processor runs, narrowest first.
std::vector<std::string> supported_instruction_sets();

// The one in use: the widest, unless the environment variable ABREAST_SIMD names another. It is
// chosen on first use and then fixed. Throws std::invalid_argument if the name is not supported.
std::string instruction_set();

}  // namespace abreast
