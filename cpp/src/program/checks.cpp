// A program from a file is data. Once these checks hold, evaluating it is safe and its cost
// bounded.
#include <algorithm>
#include <set>
#include <stdexcept>

#include "program/nodes.h"

namespace abreast {
namespace {

constexpr std::size_t kMostPorts = 1024;
constexpr std::size_t kMostTables = 256;

[[noreturn]] void refuse(const std::string& cause) {
  throw std::invalid_argument("the program " + cause);
}

void check_count(std::size_t count, std::size_t most, const char* what) {
  if (count > most) refuse("has more than " + std::to_string(most) + " " + what);
}

bool is_below(std::int32_t index, std::size_t end) {
  return index >= 0 && static_cast<std::size_t>(index) < end;
}

template <class Port, class Size>
void check_ports(const std::vector<Port>& ports, Size size_of) {
  check_count(ports.size(), kMostPorts, "ports");
  std::set<std::string_view> names;
  std::size_t total = 0;
  for (const Port& port : ports) {
    if (!names.insert(port.name).second) refuse("has two ports called '" + port.name + "'");
    total += std::min(size_of(port), Program::kMaxPortValues + 1);
  }
  check_count(total, Program::kMaxPortValues, "values in its ports");
}

template <class Port>
const Port* find(const std::vector<Port>& ports, std::string_view name) {
  const auto found = std::ranges::find(ports, name, &Port::name);
  return found == ports.end() ? nullptr : &*found;
}

}  // namespace

void Program::check() const {
  check_count(nodes.size(), kMaxNodes, "operations");
  check_count(tables.size(), kMostTables, "tables");
  check_ports(inputs, [](const Input& port) { return port.size; });
  check_ports(outputs, [](const Output& port) { return port.nodes.size(); });
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    const auto [first, second, third] = node.operands;
    const char* fault = nullptr;
    if (!std::ranges::all_of(program::arguments(node), [&](int at) { return is_below(at, i); }))
      fault = "an operand that does not come before it";
    if (node.op == Op::kInput &&
        !(is_below(first, inputs.size()) && is_below(second, inputs[first].size)))
      fault = "no such input";
    if (node.op == Op::kLookUp && !(is_below(third, tables.size()) && tables[third]))
      fault = "no such table";
    if (node.op > Op::kSelect) fault = "an operation that no robot runs";
    if (fault != nullptr) refuse("is malformed: node " + std::to_string(i) + " has " + fault);
  }
  for (const Output& port : outputs) {
    if (!std::ranges::all_of(port.nodes, [&](int at) { return is_below(at, nodes.size()); }))
      refuse("is malformed: its output '" + port.name + "' names no node");
  }
}

const Program::Input* Program::input(std::string_view name) const { return find(inputs, name); }
const Program::Output* Program::output(std::string_view name) const { return find(outputs, name); }

}  // namespace abreast
