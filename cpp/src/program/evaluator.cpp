// Orders a program's nodes into groups of one operation, and gives each node a register.
#include "program/evaluator.h"

#include <algorithm>
#include <queue>
#include <stdexcept>

#include "program/nodes.h"
#include "simd/target.h"

namespace abreast::program {
namespace {

const Kernel& chosen_kernel() {
#define ABREAST_CHOOSE(name) \
  if (chosen_target() == Target::name) return name::f64::kProgram;
  ABREAST_FOR_EACH_TARGET(ABREAST_CHOOSE)
#undef ABREAST_CHOOSE
  throw std::logic_error("the chosen instruction set has no kernel for programs");
}

// Takes what no instruction reads: the values in a load's gaps, and operands that are not used.
constexpr std::int32_t kSpareRegister = 0;
// Loading a few values that nobody needs is cheaper than starting another run.
constexpr int kLongestGap = 3;

using Position = std::pair<int, std::int32_t>;  // a storage, and an offset in it

}  // namespace

class Evaluator::Scheduler {
 public:
  Scheduler(const Program& program, Evaluator& evaluator)
      : nodes_(program.nodes), out_(evaluator), uses_(nodes_.size()), registers_(nodes_.size()) {
    out_.register_count_ = kSpareRegister + 1;
  }

  void schedule(const Program& program, const Locate& input, const Locate& output) {
    std::vector<Place> ports;
    ports.reserve(program.inputs.size());
    for (const Program::Input& port : program.inputs) ports.push_back(input(port.name));
    const auto source = [&](const Program::Node& node) {
      const Place& port = ports[node.operands[0]];
      return Position(port.storage, port.offset + node.operands[1]);
    };
    std::map<Position, std::int32_t> stored;
    for (const Program::Output& port : program.outputs) {
      const Place place = output(port.name);
      for (std::size_t i = 0; i < port.nodes.size(); ++i) {
        const Position target(place.storage, place.offset + i);
        const Program::Node& node = nodes_[port.nodes[i]];
        if (node.op != Op::kInput || source(node) != target) stored[target] = port.nodes[i];
      }
    }
    for (const auto& [target, node] : stored) ++uses_[node];
    for (std::size_t i = nodes_.size(); i-- > 0;) {
      if (uses_[i] == 0) continue;
      for (const std::int32_t operand : in_registers(nodes_[i])) ++uses_[operand];
    }

    std::multimap<Position, std::int32_t> loaded;
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      if (uses_[i] > 0 && nodes_[i].op == Op::kInput) loaded.emplace(source(nodes_[i]), i);
    }
    for (const auto& [position, node] : loaded)
      transfer(out_.loads_, position, registers_[node] = take_register(), kLongestGap);
    emit_in_groups();
    for (const auto& [position, node] : stored)
      transfer(out_.stores_, position, registers_[node], 0);
  }

 private:
  bool has_constant(const Program::Node& node) const {
    return arguments(node).size() == 2 && nodes_[node.operands[1]].op == Op::kConstant;
  }

  std::span<const std::int32_t> in_registers(const Program::Node& node) const {
    return has_constant(node) ? arguments(node).first(1) : arguments(node);
  }

  void transfer(std::vector<Transfer>& runs, Position position, std::int32_t place, int most_gap) {
    const auto [storage, offset] = position;
    const bool follows = !runs.empty() && runs.back().storage == storage;
    const int gap = follows ? offset - runs.back().offset - runs.back().count : -1;
    if (gap < 0 || gap > most_gap) {
      runs.push_back({storage, offset, 1});
    } else {
      out_.transferred_.insert(out_.transferred_.end(), gap, kSpareRegister);
      runs.back().count += gap + 1;
    }
    out_.transferred_.push_back(place);
  }

  // The one freed last is the likeliest to be in the cache.
  std::int32_t take_register() {
    if (free_.empty()) return static_cast<std::int32_t>(out_.register_count_++);
    const std::int32_t place = free_.back();
    free_.pop_back();
    return place;
  }

  // List scheduling: the earliest node that is ready chooses an operation, and all nodes of that
  // operation follow it while any is ready. So the same work on each joint becomes one group.
  void emit_in_groups() {
    std::vector<int> waiting(nodes_.size());
    std::vector<std::vector<std::int32_t>> users(nodes_.size());
    using Queue = std::priority_queue<std::int32_t, std::vector<std::int32_t>, std::greater<>>;
    std::map<std::tuple<Op, bool, std::int32_t>, Queue> ready;
    const auto queue_of = [&](std::int32_t node) -> Queue& {
      return ready[{nodes_[node].op, has_constant(nodes_[node]), nodes_[node].function}];
    };
    std::vector<bool> done(nodes_.size());
    for (std::int32_t i = 0; i < std::ssize(nodes_); ++i) {
      done[i] = uses_[i] == 0 || nodes_[i].op == Op::kInput;
      if (done[i]) continue;
      for (const std::int32_t operand : in_registers(nodes_[i])) {
        if (nodes_[operand].op == Op::kInput) continue;
        ++waiting[i];
        users[operand].push_back(i);
      }
      if (waiting[i] == 0) queue_of(i).push(i);
    }
    for (std::int32_t first = 0; first < std::ssize(nodes_); ++first) {
      if (done[first]) continue;
      out_.groups_.push_back(
          {nodes_[first].op, has_constant(nodes_[first]), 0, nodes_[first].function});
      for (Queue& queue = queue_of(first); !queue.empty(); ++out_.groups_.back().count) {
        const std::int32_t node = queue.top();
        queue.pop();
        emit(node);
        done[node] = true;
        for (const std::int32_t user : users[node]) {
          if (--waiting[user] == 0) queue_of(user).push(user);
        }
      }
    }
  }

  void emit(std::int32_t index) {
    const Program::Node& node = nodes_[index];
    std::int32_t operands[] = {kSpareRegister, kSpareRegister, node.operands[2]};
    std::int32_t* next = operands;
    for (const std::int32_t operand : in_registers(node)) {
      *next++ = registers_[operand];
      if (--uses_[operand] == 0) free_.push_back(registers_[operand]);
    }
    if (node.op == Op::kConstant || has_constant(node)) {
      operands[1] = static_cast<std::int32_t>(out_.constants_.size());
      out_.constants_.push_back(
          constant_of(node.op == Op::kConstant ? node : nodes_[node.operands[1]]));
    }
    registers_[index] = take_register();
    out_.instructions_.push_back({registers_[index], operands[0], operands[1], operands[2]});
  }

  const std::vector<Program::Node>& nodes_;
  Evaluator& out_;
  std::vector<int> uses_;  // that are still to come
  std::vector<std::int32_t> registers_, free_;
};

Evaluator::Evaluator(const Program& program, const Locate& input, const Locate& output,
                     int most_lanes) {
  const Kernel& kernel = chosen_kernel();
  const int vectors = (most_lanes + kernel.vector_lanes - 1) / kernel.vector_lanes;
  run_ = most_lanes == 1 ? kernel.one_robot : vectors == 1 ? kernel.one_vector : kernel.two_vectors;
  width_ = most_lanes == 1 ? 1 : vectors * kernel.vector_lanes;
  for (const Program::Table& table : program.tables) {
    tables_.push_back({table->data(), static_cast<double>(table->size())});
    kept_.push_back(table);
  }
  for (const Program::Function& function : program.functions) {
    const auto call = [](const void* context, double a, double b, double c) {
      return (*static_cast<const Program::Function::element_type*>(context))(a, b, c);
    };
    functions_.push_back({call, function.get()});
    kept_.push_back(function);
  }
  Scheduler(program, *this).schedule(program, input, output);
}

void Evaluator::run(double* registers, const Storage* storages, Lanes lanes) const noexcept {
  run_({loads_.data(), loads_.size(), stores_.data(), stores_.size(), transferred_.data(),
        groups_.data(), groups_.size(), instructions_.data(), constants_.data(), tables_.data(),
        functions_.data()},
       registers, storages, lanes);
}

int most_lanes() { return 2 * chosen_kernel().vector_lanes; }

double evaluate_once(Op op, double a, double b) {
  const Group group{op, false, 1};
  const Instruction instruction{0, 0, 1, 0};
  Code code{};
  code.groups = &group;
  code.group_count = 1;
  code.instructions = &instruction;
  double registers[] = {a, b};
  chosen_kernel().one_robot(code, registers, nullptr, {1});
  return registers[0];
}

}  // namespace abreast::program
