#include <algorithm>
#include <numeric>
#include <set>
#include <stdexcept>
#include <utility>

#include "control/variables.h"
#include "program/nodes.h"

namespace abreast {

std::size_t Variable::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

void Variables::declare(const std::string& name, Variable::Kind kind,
                        std::vector<std::size_t> shape) {
  const Variable wanted{kind, std::move(shape)};
  if (wanted.size() > Program::kMaxPortValues)
    throw std::invalid_argument("'" + name + "' has too many values");
  const std::size_t size = stored.emplace(name, wanted).first->second.size();
  if (size == wanted.size()) return;
  throw std::invalid_argument("'" + name + "' has " + std::to_string(size) + " values, not " +
                              std::to_string(wanted.size()));
}

void Variables::define(const std::string& name, std::function<Values(View&)> formula) {
  formulas[name] = [formula = std::move(formula)](View& view, std::string_view /*argument*/) {
    return formula(view);
  };
}

const Variable& Variables::at(const std::string& name) const {
  const auto found = stored.find(name);
  if (found == stored.end()) throw std::invalid_argument("the task has no '" + name + "'");
  return found->second;
}

// The needed set grows from nothing, so that a filter that feeds only itself is dropped too.
void Variables::drop_unread(std::span<Program* const> programs) const {
  std::set<std::string> read;
  const auto is_needed = [&](const std::string& name) {
    const Variable& variable = at(name);
    return variable.kind == Variable::kExternal || variable.kind == Variable::kMemory ||
           variable.is_read_elsewhere || read.contains(name);
  };
  for (std::size_t before = 1; std::exchange(before, read.size()) != read.size();) {
    for (const Program* whole : programs) {
      for (const Program::Input& input : program::with_outputs(*whole, is_needed).inputs) {
        if (!is_needed(input.name)) read.insert(input.name);
      }
    }
  }
  for (Program* whole : programs) *whole = program::with_outputs(*whole, is_needed);
}

Values View::stored(const std::string& name) {
  return graph_.input(name, variables_.at(name).size());
}

Values View::operator[](const std::string& name) {
  if (const auto changed = changes_.find(name); changed != changes_.end()) return changed->second;
  const std::size_t mark = std::min(name.find('?'), name.size());
  const auto formula = variables_.formulas.find(name.substr(0, mark));
  if (formula == variables_.formulas.end()) return stored(name);
  return formula->second(*this, std::string_view(name).substr(std::min(mark + 1, name.size())));
}

void View::set(const std::string& name, Values values) {
  variables_.declare(name, variables_.at(name).kind, {values.size()});
  changes_[name] = std::move(values);
}

Values View::remembered(const std::string& name, std::size_t size) {
  variables_.declare(name, Variable::kMemory, {size});
  return (*this)[name];
}

Value View::uniform(Value low, Value high) {
  return low + (high - low) * Graph::apply(Op::kBitsToFraction, draw_bits(*this));
}

void View::when(Value condition, const std::function<void()>& body,
                const std::function<void()>& otherwise) {
  std::map<std::string, Values> chosen = changes_;
  body();
  std::swap(chosen, changes_);
  if (otherwise) otherwise();
  for (const auto& [name, values] : chosen) changes_.try_emplace(name, stored(name));
  for (auto& [name, values] : changes_) {
    const Values& yes = chosen.try_emplace(name, stored(name)).first->second;
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = math::select(condition, yes[i], values[i]);
  }
}

Program View::finish() { return graph_.finish({changes_.begin(), changes_.end()}); }

void pass_on(View& view, const std::string& name, Values values) {
  view.variables().declare(name, Variable::kTransient, {values.size()});
  view.set(name, std::move(values));
}

// As Random::bits.
Value draw_bits(View& view) {
  const Value counter = view["random.counter"][0];
  view.set("random.counter", {Graph::apply(Op::kAddToBits, counter, 1)});
  const Value mixed = Graph::apply(Op::kMixBits, counter);
  return Graph::apply(Op::kMixBits, Graph::apply(Op::kXorBits, view["random.key"][0], mixed));
}

}  // namespace abreast
