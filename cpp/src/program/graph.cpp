// Records programs, and derives one from another.
#include <algorithm>
#include <stdexcept>

#include "base/random.h"
#include "program/evaluator.h"
#include "program/nodes.h"

namespace abreast {
namespace {

using namespace program;

bool is(Value value, double constant) {
  return value.is_constant() &&
         std::bit_cast<std::uint64_t>(value.constant()) == std::bit_cast<std::uint64_t>(constant);
}

// The item's index in the list, to which it is added if it is new.
template <class Item>
std::int32_t enlist(std::vector<Item>& list, const Item& item) {
  const auto index = static_cast<std::int32_t>(std::ranges::find(list, item) - list.begin());
  if (index == std::ssize(list)) list.push_back(item);
  return index;
}

}  // namespace

std::size_t Graph::Hash::operator()(const Program::Node& node) const noexcept {
  auto hash = static_cast<std::uint64_t>(node.op);
  for (const std::int32_t operand : node.operands) hash = Random::mix(hash) + operand;
  return hash;
}

std::int32_t Graph::intern(const Program::Node& node) {
  if (const auto known = known_.find(node); known != known_.end()) return known->second;
  if (all_.nodes.size() >= Program::kMaxNodes) {
    throw std::invalid_argument("a program has at most " + std::to_string(Program::kMaxNodes) +
                                " operations");
  }
  all_.nodes.push_back(node);
  return known_[node] = static_cast<std::int32_t>(all_.nodes.size()) - 1;
}

std::int32_t Graph::node_of(Value value) {
  if (value.is_constant()) return intern(constant_node(value.constant()));
  if (value.graph_ != this) throw std::invalid_argument("a value is from another program");
  return value.node_;
}

Value Graph::value_of(std::int32_t node) {
  const Program::Node& found = all_.nodes.at(node);
  return found.op == Op::kConstant ? Value(constant_of(found)) : Value(this, node);
}

Values Graph::input(const std::string& name, std::size_t size) {
  const std::int32_t port = enlist(all_.inputs, {name, size});
  Values values;
  for (std::size_t i = 0; i < size; ++i)
    values.push_back({this, intern({Op::kInput, {port, static_cast<std::int32_t>(i), 0}})});
  return values;
}

Value Graph::apply(Op op, Value a, Value b, Value c) {
  if (op <= Op::kLookUp || op >= Op::kCall) throw std::invalid_argument("that is no operation");
  if (op == Op::kSelect && a.is_constant()) return a.constant() != 0 ? b : c;
  Graph* graph = !a.is_constant() ? a.graph_ : !b.is_constant() ? b.graph_ : c.graph_;
  if (graph == nullptr) return evaluate_once(op, a.constant(), b.constant());
  // The evaluator reads a constant in second place without a register.
  if ((op == Op::kAdd || op == Op::kMultiply || op == Op::kEqual) && a.is_constant())
    std::swap(a, b);
  if ((op == Op::kMultiply || op == Op::kDivide) && is(b, 1)) return a;
  if ((op == Op::kSubtract || op == Op::kAddToBits) && is(b, 0)) return a;
  Program::Node node{op};
  const Value given[] = {a, b, c};
  for (std::size_t i = 0; i < arguments(node).size(); ++i)
    node.operands[i] = graph->node_of(given[i]);
  if (op == Op::kSelect && node.operands[1] == node.operands[2]) return b;
  return {graph, graph->intern(node)};
}

Value Graph::look_up(const Program::Table& table, Value index) {
  if (index.is_constant()) {
    const bool inside = index.constant() >= 0 && index.constant() < std::ssize(*table);
    return inside ? (*table)[static_cast<std::size_t>(index.constant())] : std::nan("");
  }
  Graph& graph = *index.graph_;
  return {&graph, graph.intern({Op::kLookUp, {index.node_, 0, enlist(graph.all_.tables, table)}})};
}

Value Graph::call(const Program::Function& function, Value a, Value b, Value c) {
  Graph* graph = !a.is_constant() ? a.graph_ : !b.is_constant() ? b.graph_ : c.graph_;
  if (graph == nullptr) return (*function)(a.constant(), b.constant(), c.constant());
  const std::int32_t number = enlist(graph->all_.functions, function);
  const std::array operands{graph->node_of(a), graph->node_of(b), graph->node_of(c)};
  return {graph, graph->intern({Op::kCall, operands, number})};
}

NamedValues Graph::expand(const Program& program,
                          const std::function<Values(const Program::Input&)>& input) {
  std::vector<Values> ports;
  for (const Program::Input& port : program.inputs) {
    if (ports.emplace_back(input(port)).size() == port.size) continue;
    throw std::invalid_argument("'" + port.name + "' has " + std::to_string(ports.back().size()) +
                                " values, not " + std::to_string(port.size));
  }
  Values values;
  values.reserve(program.nodes.size());
  const auto repeat = [&](const Program::Node& node) -> Value {
    const auto [first, second, third] = node.operands;
    if (node.op == Op::kConstant) return constant_of(node);
    if (node.op == Op::kInput) return ports[first][second];
    if (node.op == Op::kLookUp) return look_up(program.tables[third], values[first]);
    Value given[3];
    std::ranges::transform(arguments(node), given, [&](std::int32_t at) { return values[at]; });
    if (node.op == Op::kCall)
      return call(program.functions[node.function], given[0], given[1], given[2]);
    return apply(node.op, given[0], given[1], given[2]);
  };
  for (const Program::Node& node : program.nodes) values.push_back(repeat(node));
  NamedValues outputs;
  for (const Program::Output& output : program.outputs) {
    Values& results = outputs.emplace_back(output.name, Values()).second;
    for (const std::int32_t node : output.nodes) results.push_back(values[node]);
  }
  return outputs;
}

Program Graph::finish(const NamedValues& outputs) {
  all_.outputs.clear();
  for (const auto& [name, values] : outputs) {
    std::vector<std::int32_t> nodes(values.size());
    std::ranges::transform(values, nodes.begin(), [&](Value value) { return node_of(value); });
    all_.outputs.push_back({name, std::move(nodes)});
  }
  return with_outputs(all_, [](const std::string& /*name*/) { return true; });
}

Program program::with_outputs(const Program& program,
                              const std::function<bool(const std::string&)>& is_wanted) {
  Program kept;
  std::vector<bool> needed(program.nodes.size());
  for (const Program::Output& output : program.outputs) {
    if (!is_wanted(output.name)) continue;
    kept.outputs.push_back(output);
    for (const std::int32_t node : output.nodes) needed[node] = true;
  }
  for (std::size_t i = needed.size(); i-- > 0;) {
    if (!needed[i]) continue;
    for (const std::int32_t argument : arguments(program.nodes[i])) needed[argument] = true;
  }

  std::vector<std::int32_t> numbers(needed.size());
  std::vector<std::int32_t> ports(program.inputs.size(), -1);
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (!needed[i]) continue;
    numbers[i] = static_cast<std::int32_t>(kept.nodes.size());
    Program::Node& node = kept.nodes.emplace_back(program.nodes[i]);
    auto& [first, second, third] = node.operands;
    for (std::size_t k = 0; k < arguments(node).size(); ++k)
      node.operands[k] = numbers[node.operands[k]];
    if (node.op == Op::kInput && ports[first] < 0) {
      ports[first] = static_cast<std::int32_t>(kept.inputs.size());
      kept.inputs.push_back(program.inputs[first]);
    }
    if (node.op == Op::kInput) first = ports[first];
    if (node.op == Op::kLookUp) third = enlist(kept.tables, program.tables[third]);
    if (node.op == Op::kCall)
      node.function = enlist(kept.functions, program.functions[node.function]);
  }
  for (Program::Output& output : kept.outputs) {
    for (std::int32_t& node : output.nodes) node = numbers[node];
  }
  return kept;
}

std::vector<bool> program::dependents(const Program& program,
                                      const std::function<bool(const std::string&)>& is_source) {
  std::vector<bool> sources, depends;
  for (const Program::Input& input : program.inputs) sources.push_back(is_source(input.name));
  for (const Program::Node& node : program.nodes) {
    depends.push_back(
        node.op == Op::kInput
            ? sources[node.operands[0]]
            : std::ranges::any_of(arguments(node), [&](int at) -> bool { return depends[at]; }));
  }
  return depends;
}

}  // namespace abreast
