// One robot's array of numbers, in which each port of its programs has a place by name.
#pragma once

#include "program/evaluator.h"

namespace abreast::control {

class PortArray {
 public:
  struct Port {
    std::span<double> in(std::span<double> array) const { return array.subspan(start, size); }
    std::size_t start = 0, size = 0;
  };

  // A name that is new gets the next place.
  Port add(const std::string& name, std::size_t size) {
    const auto [entry, is_new] = ports_.emplace(name, Port{size_, size});
    if (is_new) size_ += size;
    return entry->second;
  }

  // Adds the program's ports. Run the result on program::single_row of the array.
  program::Evaluator link(const Program& program) {
    for (const Program::Input& port : program.inputs) add(port.name, port.size);
    for (const Program::Output& port : program.outputs) add(port.name, port.nodes.size());
    const auto locate = [&](const std::string& name) {
      return program::Place{0, ports_.at(name).start};
    };
    return {program, locate, locate};
  }

  std::size_t size() const { return size_; }

 private:
  std::map<std::string, Port> ports_;
  std::size_t size_ = 0;
};

}  // namespace abreast::control
