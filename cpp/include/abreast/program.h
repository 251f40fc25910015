// Programs: arithmetic on one robot's numbers, recorded once and then evaluated for whole batches
// or on the robot. docs/tasks.md describes them.
//
// All arithmetic is float64 and unfused, so a result has the same bits on every instruction set.
// Only kPower, kLog2, kLog10, kCbrt, and sines of angles beyond a million use the C library.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace abreast {

// Policy files store these numbers. Truth is 1 or 0. A minimum or a maximum of NaN is NaN.
enum class Op : std::uint8_t {
  kConstant,
  kInput,   // of a port, at an index
  kLookUp,  // in a table, at the node that is its first operand; NaN outside the table
  kNegate,
  kAbs,
  kSqrt,
  kFloor,
  kRint,
  kToFloat32,
  kExp,
  kLog,
  kLog2,
  kLog10,
  kCbrt,
  kSin,
  kCos,
  kAtan,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kFmod,
  kPower,
  kMinimum,
  kMaximum,
  kCopySign,
  kLess,
  kLessEqual,
  kEqual,
  kSelect,
  // The rest are for simulation alone. Random numbers take the 64 bits of a value as an integer.
  kMixBits,
  kBitsToFraction,  // from 0 up to 1
  kXorBits,
  kAddToBits,    // the second operand is an ordinary whole number
  kBitsToShort,  // the signed 16 bits that begin at the second operand
  kCall,         // a native function of three operands
};

// Plain data, in which every node comes after its operands.
struct Program {
  static constexpr std::size_t kMaxNodes = std::size_t{1} << 20U;
  static constexpr std::size_t kMaxPortValues = std::size_t{1} << 20U;  // in all ports together

  using Table = std::shared_ptr<const std::vector<double>>;
  // It is called from many threads at once, and must not throw.
  using Function = std::shared_ptr<const std::function<double(double, double, double)>>;

  struct Node {
    bool operator==(const Node& other) const = default;
    Op op = Op::kConstant;
    // Earlier nodes. The last is also the number of a table. An input has its port and its index,
    // and a constant the low and the high half of its bits.
    std::array<std::int32_t, 3> operands{};
    std::int32_t function = 0;  // the number of the one that kCall calls
  };
  struct Input {
    bool operator==(const Input& other) const = default;
    std::string name;
    std::size_t size;
  };
  struct Output {
    bool operator==(const Output& other) const = default;
    std::string name;
    std::vector<std::int32_t> nodes;
  };

  // Throws std::invalid_argument unless it is well formed, within the limits, and fit for a robot.
  void check() const;
  // Null if there is none.
  const Input* input(std::string_view name) const;
  const Output* output(std::string_view name) const;

  std::vector<Node> nodes;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::vector<Table> tables;
  std::vector<Function> functions;
};

class Graph;

// One number of one robot: a constant, or a node of a graph, which must outlive it.
class Value {
 public:
  Value(double constant = 0) : constant_(constant) {}

  bool is_constant() const { return graph_ == nullptr; }
  double constant() const { return constant_; }
  // Whether the two are one node or one constant, and so always equal.
  bool is_same(const Value& other) const {
    return graph_ == other.graph_ && node_ == other.node_ && constant_ == other.constant_;
  }

 private:
  friend class Graph;
  Value(Graph* graph, std::int32_t node) : graph_(graph), node_(node) {}

  Graph* graph_ = nullptr;
  std::int32_t node_ = 0;
  double constant_ = 0;
};

using Values = std::vector<Value>;
using NamedValues = std::vector<std::pair<std::string, Values>>;

// Records a program. It folds constants and shares equal subexpressions, but never changes a bit of
// a result. Beyond Program::kMaxNodes it throws std::invalid_argument.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Values input(const std::string& name, std::size_t size);
  static Value apply(Op op, Value a, Value b = {}, Value c = {});
  static Value look_up(const Program::Table& table, Value index);
  static Value call(const Program::Function& function, Value a, Value b, Value c = {});
  // Repeats a program's work on the values that `input` gives for each of its ports.
  static NamedValues expand(const Program& program,
                            const std::function<Values(const Program::Input&)>& input);

  // The program of these outputs, with only the nodes, ports and tables that they need.
  Program finish(const NamedValues& outputs);

  // A value as a number, for bindings.
  std::int32_t node_of(Value value);
  Value value_of(std::int32_t node);

 private:
  struct Hash {
    std::size_t operator()(const Program::Node& node) const noexcept;
  };

  std::int32_t intern(const Program::Node& node);

  Program all_;
  std::unordered_map<Program::Node, std::int32_t, Hash> known_;
};

inline Value operator-(Value a) { return Graph::apply(Op::kNegate, a); }
inline Value operator+(Value a, Value b) { return Graph::apply(Op::kAdd, a, b); }
inline Value operator-(Value a, Value b) { return Graph::apply(Op::kSubtract, a, b); }
inline Value operator*(Value a, Value b) { return Graph::apply(Op::kMultiply, a, b); }
inline Value operator/(Value a, Value b) { return Graph::apply(Op::kDivide, a, b); }
inline Value operator<(Value a, Value b) { return Graph::apply(Op::kLess, a, b); }
inline Value operator<=(Value a, Value b) { return Graph::apply(Op::kLessEqual, a, b); }
inline Value operator>(Value a, Value b) { return b < a; }
inline Value operator>=(Value a, Value b) { return b <= a; }
inline Value operator==(Value a, Value b) { return Graph::apply(Op::kEqual, a, b); }
// These three take truths.
inline Value operator!(Value a) { return a == 0; }
inline Value operator&&(Value a, Value b) { return a * b; }
inline Value operator||(Value a, Value b) { return Graph::apply(Op::kMaximum, a, b); }

// In a namespace of their own, so that they hide nothing from a program that uses ours.
namespace math {

inline Value select(Value condition, Value yes, Value no) {
  return Graph::apply(Op::kSelect, condition, yes, no);
}
inline Value minimum(Value a, Value b) { return Graph::apply(Op::kMinimum, a, b); }
inline Value maximum(Value a, Value b) { return Graph::apply(Op::kMaximum, a, b); }
inline Value clip(Value x, Value low, Value high) { return minimum(maximum(x, low), high); }
inline Value abs(Value x) { return Graph::apply(Op::kAbs, x); }
inline Value sqrt(Value x) { return Graph::apply(Op::kSqrt, x); }
inline Value floor(Value x) { return Graph::apply(Op::kFloor, x); }
inline Value exp(Value x) { return Graph::apply(Op::kExp, x); }
inline Value log(Value x) { return Graph::apply(Op::kLog, x); }
inline Value sin(Value x) { return Graph::apply(Op::kSin, x); }
inline Value cos(Value x) { return Graph::apply(Op::kCos, x); }

}  // namespace math

}  // namespace abreast
