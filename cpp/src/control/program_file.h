// A program as a part of a policy file. docs/policies.md describes the format.
#pragma once

#include <deque>

#include "abreast/program.h"
#include "control/safetensors.h"

namespace abreast::control {

// `numbers` keeps what the new tensors point to, and must outlive their use.
void write_program(const Program& program, const std::string& name, Safetensors& file,
                   std::deque<std::vector<double>>& numbers);

// Removes the program's tensors from the file. The result is not checked yet. Throws
// std::invalid_argument, or the JSON library's exceptions.
Program take_program(Safetensors& file, const std::string& name);

}  // namespace abreast::control
