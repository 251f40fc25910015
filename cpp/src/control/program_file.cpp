#include "control/program_file.h"

#include <climits>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace abreast::control {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kColumns = 4;  // the operation and its operands

std::int32_t to_integer(double value, double least, double most) {
  if (value >= least && value <= most && value == std::floor(value))
    return static_cast<std::int32_t>(value);
  throw std::invalid_argument("the program is malformed: a number in it is out of range");
}

}  // namespace

void write_program(const Program& program, const std::string& name, Safetensors& file,
                   std::deque<std::vector<double>>& numbers) {
  Json inputs = Json::array(), outputs = Json::array();
  for (const Program::Input& port : program.inputs) inputs.push_back({port.name, port.size});
  std::vector<double>& results = numbers.emplace_back();
  for (const Program::Output& port : program.outputs) {
    outputs.push_back({port.name, port.nodes.size()});
    results.insert(results.end(), port.nodes.begin(), port.nodes.end());
  }
  std::vector<double>& nodes = numbers.emplace_back();
  for (const Program::Node& node : program.nodes) {
    nodes.push_back(static_cast<double>(node.op));
    nodes.insert(nodes.end(), node.operands.begin(), node.operands.end());
  }
  file.metadata[name] =
      Json{{"inputs", inputs}, {"outputs", outputs}, {"tables", program.tables.size()}}.dump();
  file.put<double>(name + ".nodes", nodes, {program.nodes.size(), kColumns});
  file.put<double>(name + ".outputs", results);
  for (std::size_t i = 0; i < program.tables.size(); ++i)
    file.put<double>(name + ".tables." + std::to_string(i), *program.tables[i]);
}

Program take_program(Safetensors& file, const std::string& name) {
  const Json ports = file.object_at(name);
  const auto listed = file.tensors.find(name + ".nodes");
  if (listed != file.tensors.end() &&
      listed->second.bytes.size() > Program::kMaxNodes * kColumns * sizeof(double)) {
    throw std::invalid_argument("the program has more than " + std::to_string(Program::kMaxNodes) +
                                " operations");
  }
  Program program;
  const std::vector<double> nodes = file.take<double>(name + ".nodes");
  if (nodes.size() % kColumns != 0)
    throw std::invalid_argument("the program is malformed: its last node is cut short");
  for (std::size_t at = 0; at < nodes.size(); at += kColumns) {
    Program::Node& node = program.nodes.emplace_back();
    node.op = static_cast<Op>(to_integer(nodes[at], 0, static_cast<double>(Op::kCall)));
    for (std::size_t i = 0; i < node.operands.size(); ++i)
      node.operands[i] = to_integer(nodes[at + 1 + i], INT_MIN, INT_MAX);
  }

  const auto size_of = [](const Json& port) {
    return whole_number(port.at(1), Program::kMaxPortValues, "the size of a program's port");
  };
  for (const Json& port : ports.at("inputs")) program.inputs.push_back({port.at(0), size_of(port)});
  const std::vector<double> results = file.take<double>(name + ".outputs");
  std::size_t next = 0;
  for (const Json& port : ports.at("outputs")) {
    if (next + size_of(port) > std::min(results.size(), Program::kMaxPortValues))
      throw std::invalid_argument("the program's outputs are cut short, or too many");
    program.outputs.push_back({port.at(0), std::vector<std::int32_t>(size_of(port))});
    for (std::int32_t& node : program.outputs.back().nodes)
      node = to_integer(results[next++], 0, INT_MAX);
  }
  const std::size_t tables =
      whole_number(ports.at("tables"), file.tensors.size(), "a program's number of tables");
  for (std::size_t i = 0; i < tables; ++i) {
    program.tables.push_back(std::make_shared<const std::vector<double>>(
        file.take<double>(name + ".tables." + std::to_string(i))));
  }
  return program;
}

}  // namespace abreast::control
