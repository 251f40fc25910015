#include <cmath>
#include <numeric>
#include <stdexcept>

#include "base/memory.h"
#include "base/random.h"
#include "check.h"
#include "program/evaluator.h"

using namespace abreast;

namespace {

constexpr std::size_t kWidth = 21;  // more than any vector, and no multiple of one

// Each robot's outputs, with the program run on blocks of this many lanes.
std::vector<double> run(const Program& program, const std::vector<double>& rows, int lanes) {
  const int robots = static_cast<int>(rows.size() / kWidth);
  const std::size_t size = program.outputs[0].nodes.size();
  std::vector<double> results(robots * size);
  const program::Evaluator evaluator(
      program, [](const std::string&) { return program::Place{0, 0}; },
      [](const std::string&) { return program::Place{1, 0}; }, lanes);
  const std::shared_ptr<std::byte> registers =
      allocate_aligned(evaluator.registers_size() * sizeof(double));
  std::vector<int> order(robots);
  std::iota(order.rbegin(), order.rend(), 0);
  for (int first = 0; first < robots; first += lanes) {
    const program::Storage storages[] = {{const_cast<double*>(rows.data()), kWidth, &order[first]},
                                         {results.data(), size, &order[first]}};
    evaluator.run(reinterpret_cast<double*>(registers.get()), storages,
                  {std::min(lanes, robots - first)});
  }
  return results;
}

double reference(Op op, double a, double b, double c) {
  switch (op) {
    case Op::kNegate:
      return -a;
    case Op::kAbs:
      return std::abs(a);
    case Op::kSqrt:
      return std::sqrt(a);
    case Op::kFloor:
      return std::floor(a);
    case Op::kRint:
      return std::rint(a);
    case Op::kToFloat32:
      return static_cast<float>(a);
    case Op::kExp:
      return std::exp(a);
    case Op::kLog:
      return std::log(a);
    case Op::kLog2:
      return std::log2(a);
    case Op::kLog10:
      return std::log10(a);
    case Op::kCbrt:
      return std::cbrt(a);
    case Op::kSin:
      return std::sin(a);
    case Op::kCos:
      return std::cos(a);
    case Op::kAtan:
      return std::atan(a);
    case Op::kAdd:
      return a + b;
    case Op::kSubtract:
      return a - b;
    case Op::kMultiply:
      return a * b;
    case Op::kDivide:
      return a / b;
    case Op::kFmod:
      return std::fmod(a, b);
    case Op::kPower:
      return std::pow(a, b);
    case Op::kMinimum:
      return std::min(a, b);
    case Op::kMaximum:
      return std::max(a, b);
    case Op::kCopySign:
      return std::copysign(a, b);
    case Op::kLess:
      return a < b ? 1 : 0;
    case Op::kLessEqual:
      return a <= b ? 1 : 0;
    case Op::kEqual:
      return a == b ? 1 : 0;
    default:
      return a != 0 ? b : c;
  }
}

std::vector<double> random_rows(std::size_t robots) {
  Random random = Random::from_seed(0, 0);
  std::vector<double> rows(robots * kWidth);
  for (double& value : rows)
    value = random.uniform() < 0.2 ? std::floor(random.uniform(-2, 3)) : random.uniform(-30, 30);
  return rows;
}

Program small_program() {
  Graph graph;
  const Values x = graph.input("x", 2);
  const auto table = std::make_shared<const std::vector<double>>(std::vector{4.0, 5.0});
  return graph.finish({{"y", {Graph::look_up(table, x[0]) + x[1]}}});
}

}  // namespace

TEST_CASE("each operation is the c librarys and has the same bits at every width") {
  const std::vector<double> rows = random_rows(43);
  for (int number = static_cast<int>(Op::kNegate); number <= static_cast<int>(Op::kSelect);
       ++number) {
    const auto op = static_cast<Op>(number);
    Graph graph;
    const Values x = graph.input("x", kWidth);
    Values y;
    for (std::size_t i = 0; i + 2 < kWidth; ++i)
      y.push_back(Graph::apply(op, x[i], i == 0 ? 1.5 : x[i + 1], x[i + 2]));
    const Program program = graph.finish({{"y", y}});
    const std::vector<double> alone = run(program, rows, 1);
    for (std::size_t at = 0; at < alone.size(); ++at) {
      const double* in = &rows[at / y.size() * kWidth + at % y.size()];
      const double expected = reference(op, in[0], at % y.size() == 0 ? 1.5 : in[1], in[2]);
      CHECK((alone[at] == expected || (std::isnan(alone[at]) && std::isnan(expected)) ||
             std::abs(alone[at] / expected - 1) < 1e-15));
    }
    for (const int lanes : {program::most_lanes() / 2, program::most_lanes()}) {
      CHECK(std::ranges::equal(run(program, rows, lanes), alone, [](double a, double b) {
        return a == b || (std::isnan(a) && std::isnan(b));
      }));
    }
  }
}

TEST_CASE("random programs keep their values while registers are reused") {
  const std::vector<double> rows = random_rows(19);
  Random random = Random::from_seed(1, 0);
  constexpr Op kOps[] = {Op::kAdd,    Op::kSubtract, Op::kMinimum,
                         Op::kNegate, Op::kSelect,   Op::kLess};
  for (int trial = 0; trial < 20; ++trial) {
    Graph graph;
    Values values = graph.input("x", kWidth);
    std::vector<double> last_robot(rows.end() - kWidth, rows.end());
    values.emplace_back(last_robot.emplace_back(0.25));
    while (values.size() < 300) {
      const Op op = kOps[random.bits() % std::size(kOps)];
      const std::size_t a = random.bits() % values.size(), b = random.bits() % values.size(),
                        c = random.bits() % values.size();
      values.push_back(Graph::apply(op, values[a], values[b], values[c]));
      last_robot.push_back(reference(op, last_robot[a], last_robot[b], last_robot[c]));
    }
    const Program program = graph.finish({{"y", Values(values.end() - 30, values.end())}});
    const std::vector<double> results = run(program, rows, program::most_lanes());
    CHECK(std::equal(results.end() - 30, results.end(), last_robot.end() - 30));
  }
}

TEST_CASE("equal subexpressions are shared and unused ones dropped") {
  Graph graph;
  const Value x = graph.input("x", 3)[1];
  math::exp(graph.input("unused", 1)[0]);
  const Program program =
      graph.finish({{"y", {math::sin(x * (2 + Value(1))) + math::sin(3 * x) * 1}}});
  CHECK(program.nodes.size() == 5);
  CHECK(program.inputs.size() == 1);
}

TEST_CASE("a look up outside its table is nan") {
  std::vector<double> rows(4 * kWidth);
  for (int i = 0; i < 4; ++i) rows[i * kWidth] = i - 1;
  const std::vector<double> results = run(small_program(), rows, 2);
  CHECK(std::isnan(results[0]));
  CHECK(results[1] == 4);
  CHECK(results[2] == 5);
  CHECK(std::isnan(results[3]));
}

TEST_CASE("a malformed program is refused with its fault") {
  small_program().check();
  const auto refused = [](const char* message, const std::function<void(Program&)>& damage) {
    Program program = small_program();
    damage(program);
    CHECK_THROWS_WITH_AS(program.check(), Contains(message), std::invalid_argument);
  };
  refused("does not come before", [](Program& p) { p.nodes.back().operands[1] = 3; });
  refused("does not come before", [](Program& p) { p.nodes.back().operands[0] = -1; });
  refused("no such input", [](Program& p) { p.inputs[0].size = 1; });
  refused("no such table", [](Program& p) { p.tables.clear(); });
  refused("no robot runs", [](Program& p) { p.nodes.back().op = Op::kCall; });
  refused("names no node", [](Program& p) { p.outputs[0].nodes[0] = 4; });
  refused("two ports", [](Program& p) { p.inputs.push_back(p.inputs[0]); });
  refused("values in its ports", [](Program& p) { p.inputs[0].size = ~std::size_t{0}; });
  refused("operations", [](Program& p) { p.nodes.resize(Program::kMaxNodes + 1); });
}
