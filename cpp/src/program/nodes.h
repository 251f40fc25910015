// What every pass over a program needs to know of its nodes.
#pragma once

#include <bit>
#include <span>

#include "abreast/program.h"

namespace abreast::program {

// The operands that are nodes.
inline std::span<const std::int32_t> arguments(const Program::Node& node) {
  const Op op = node.op;
  std::size_t count = 2;
  if (op <= Op::kAtan || op == Op::kMixBits || op == Op::kBitsToFraction) count = 1;
  if (op <= Op::kInput) count = 0;
  if (op == Op::kSelect || op == Op::kCall) count = 3;
  return std::span(node.operands).first(count);
}

inline Program::Node constant_node(double value) {
  const auto [low, high] = std::bit_cast<std::array<std::int32_t, 2>>(value);
  return {Op::kConstant, {low, high, 0}};
}

inline double constant_of(const Program::Node& node) {
  return std::bit_cast<double>(std::array{node.operands[0], node.operands[1]});
}

// For each node, whether it depends on an input port for which `is_source` holds.
std::vector<bool> dependents(const Program& program,
                             const std::function<bool(const std::string&)>& is_source);

// The program of only those outputs for which `is_wanted` holds.
Program with_outputs(const Program& program,
                     const std::function<bool(const std::string&)>& is_wanted);

}  // namespace abreast::program
