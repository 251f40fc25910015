// Runs a scheduled program on a block of robots. This file is compiled for each instruction set.
#include "program/transfers.h"

namespace ABREAST_LANES {
namespace {

using program::Code;
using program::Group;
using program::Instruction;

// One group of instructions, on registers of `Parts` values of type T.
template <class T, int Parts>
class GroupRunner {
 public:
  static constexpr int kWidth = Parts * sizeof(T) / sizeof(double);

  ABREAST_INLINE GroupRunner(const Code& code, double* registers, const Group& group,
                             const Instruction* first)
      : code_(code), registers_(registers), group_(group), first_(first) {}

  ABREAST_INLINE void run(int robots) const {
    const auto truth = [](auto holds) { return holds ? all<T>(1) : T{}; };
    switch (group_.op) {
      case Op::kConstant:
        return each([&](const Instruction& at, int) { return all<T>(code_.constants[at.b]); });
      case Op::kInput:
        return;
      case Op::kLookUp:
        return each([&](const Instruction& at, int part) { return look_up(at, part); });
      case Op::kNegate:
        return unary([](T a) { return -a; });
      case Op::kAbs:
        return unary([](T a) { return magnitude(a); });
      case Op::kSqrt:
        return unary([](T a) { return square_root(a); });
      case Op::kFloor:
        return unary([](T a) { return round_down(a); });
      case Op::kRint:
        return unary([](T a) { return nearest_whole(a); });
      case Op::kToFloat32:
        return unary([](T a) { return to_float32(a); });
      case Op::kExp:
        return unary([](T a) { return exponential(a); });
      case Op::kLog:
        return unary([](T a) { return logarithm(a); });
      case Op::kLog2:
        return through_library(robots, [](double a, double) { return __builtin_log2(a); });
      case Op::kLog10:
        return through_library(robots, [](double a, double) { return __builtin_log10(a); });
      case Op::kCbrt:
        return through_library(robots, [](double a, double) { return __builtin_cbrt(a); });
      case Op::kSin:
        return unary([](T a) { return shifted_sine<0>(a); });
      case Op::kCos:
        return unary([](T a) { return shifted_sine<1>(a); });
      case Op::kAtan:
        return unary([](T a) { return arc_tangent(a); });
      case Op::kAdd:
        return binary([](T a, T b) { return a + b; });
      case Op::kSubtract:
        return binary([](T a, T b) { return a - b; });
      case Op::kMultiply:
        return binary([](T a, T b) { return a * b; });
      case Op::kDivide:
        return binary([](T a, T b) { return a / b; });
      case Op::kFmod:
        return through_library(robots, [](double a, double b) { return __builtin_fmod(a, b); });
      case Op::kPower:
        return through_library(robots, [](double a, double b) { return __builtin_pow(a, b); });
      // NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself.
      case Op::kMinimum:
        return binary([](T a, T b) { return b == b ? (b < a ? b : a) : b; });
      case Op::kMaximum:
        return binary([](T a, T b) { return b == b ? (b > a ? b : a) : b; });
      // NOLINTEND(misc-redundant-expression)
      case Op::kCopySign:
        return binary([](T a, T b) { return with_sign(a, b); });
      case Op::kLess:
        return binary([&](T a, T b) { return truth(a < b); });
      case Op::kLessEqual:
        return binary([&](T a, T b) { return truth(a <= b); });
      case Op::kEqual:
        return binary([&](T a, T b) { return truth(a == b); });
      case Op::kSelect:
        return each([&](const Instruction& at, int part) {
          const T yes = get(at.b, part), no = get(at.c, part);
          return get(at.a, part) != 0 ? yes : no;
        });
      case Op::kMixBits:
        return unary([](T a) { return number_of(mix(bits_of(a))); });
      case Op::kBitsToFraction:
        return unary([](T a) {
          return from_integer(bits_of(a) >> 12U) * 0x1p-52 +
                 from_integer(bits_of(a) >> 11U & 1U) * 0x1p-53;
        });
      case Op::kXorBits:
        return binary([](T a, T b) { return number_of(bits_of(a) ^ bits_of(b)); });
      case Op::kAddToBits:
        return binary([](T a, T b) { return number_of(bits_of(a) + to_integer(b)); });
      case Op::kBitsToShort:
        return binary([](T a, T b) {
          return from_integer((bits_of(a) >> (to_integer(b) & 63U) & 0xFFFFU) ^ 0x8000U) - 0x8000;
        });
      case Op::kCall:
        return each_robot(robots, [&](double a, double b, const Instruction& at, int lane) {
          const program::NativeFunction& function = code_.functions[group_.function];
          return function.call(function.context, a, b, registers_[at.c * kWidth + lane]);
        });
    }
  }

 private:
  ABREAST_INLINE T get(int place, int part) const {
    return reinterpret_cast<const T*>(registers_)[place * Parts + part];
  }

  template <class Function>
  ABREAST_INLINE void each(Function function) const {
    for (const Instruction* next = first_; next != first_ + group_.count; ++next) {
      const Instruction at = *next;
      for (int part = 0; part < Parts; ++part)
        reinterpret_cast<T*>(registers_)[at.result * Parts + part] = function(at, part);
    }
  }

  template <class Function>
  ABREAST_INLINE void unary(Function function) const {
    each([&](const Instruction& at, int part) { return function(get(at.a, part)); });
  }

  template <class Function>
  ABREAST_INLINE void binary(Function function) const {
    if (group_.has_constant) {
      return each([&](const Instruction& at, int part) {
        return function(get(at.a, part), all<T>(code_.constants[at.b]));
      });
    }
    each([&](const Instruction& at, int part) {
      return function(get(at.a, part), get(at.b, part));
    });
  }

  // For what is too dear to repeat in the lanes beyond the block.
  template <class Function>
  ABREAST_INLINE void each_robot(int robots, Function function) const {
    for (const Instruction* at = first_; at != first_ + group_.count; ++at) {
      double* result = registers_ + at->result * kWidth;
      for (int lane = 0; lane < robots; ++lane) {
        result[lane] = function(
            registers_[at->a * kWidth + lane],
            group_.has_constant ? code_.constants[at->b] : registers_[at->b * kWidth + lane], *at,
            lane);
      }
      for (int lane = robots; lane < kWidth; ++lane) result[lane] = result[robots - 1];
    }
  }

  void through_library(int robots, double (*function)(double, double)) const {
    each_robot(robots, [&](double a, double b, const Instruction&, int) { return function(a, b); });
  }

  ABREAST_INLINE T look_up(const Instruction& at, int part) const {
    const program::TableView table = code_.tables[at.c];
    return by_lane(get(at.a, part), T{}, [&](double index, double) {
      return index >= 0 && index < table.size ? table.values[static_cast<long long>(index)] : kNan;
    });
  }

  const Code& code_;
  double* registers_;
  const Group group_;
  const Instruction* first_;
};

template <class T, int Parts>
void run(const Code& code, double* registers, const Storage* storages, Lanes lanes) {
  constexpr int kWidth = GroupRunner<T, Parts>::kWidth;
  const int* places = code.transferred;
  for (const Transfer* at = code.loads; at != code.loads + code.load_count; places += at++->count)
    load<kWidth>(storages[at->storage], *at, places, registers, lanes.count);
  const Instruction* next = code.instructions;
  for (const Group* at = code.groups; at != code.groups + code.group_count; next += at++->count)
    GroupRunner<T, Parts>(code, registers, *at, next).run(lanes.count);
  for (const Transfer* at = code.stores; at != code.stores + code.store_count;
       places += at++->count)
    store<kWidth>(storages[at->storage], *at, places, registers, lanes);
}

}  // namespace

constinit const program::Kernel kProgram{kLanes, run<double, 1>, run<Doubles, 1>, run<Doubles, 2>};

}  // namespace ABREAST_LANES
