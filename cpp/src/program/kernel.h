// The boundary between baseline code and the kernel that runs programs. Only plain data crosses it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "abreast/program.h"

namespace abreast::program {

// Numbers of registers, each of which holds one value of every robot in a block. In place of a
// register, `b` may number a constant, and `c` a table.
struct Instruction {
  std::int32_t result, a, b, c;
};

// Consecutive instructions of one operation, which are dispatched once.
struct Group {
  Op op;
  bool has_constant;  // as `b`
  std::int32_t count;
  std::int32_t function = 0;  // of kCall
};

// Consecutive values of one storage, which go to or come from the next registers of a list.
struct Transfer {
  std::int32_t storage, offset, count;
};

// An array that ports lie in.
struct Storage {
  enum Format : int {
    kDoubles,  // lane i has the row at data + rows[i] stride
    kFloats,   // likewise, and only for outputs
    kLanes,    // value k of lane i is at data + k stride + i
  };

  void* data;
  std::size_t stride;
  const int* rows;
  Format format = kDoubles;
};

struct TableView {
  const double* values;
  double size;
};

struct NativeFunction {
  double (*call)(const void* context, double a, double b, double c);
  const void* context;
};

// A program, scheduled.
struct Code {
  const Transfer* loads;
  std::size_t load_count;
  const Transfer* stores;
  std::size_t store_count;
  const std::int32_t* transferred;  // the registers of the loads, and then of the stores
  const Group* groups;
  std::size_t group_count;
  const Instruction* instructions;
  const double* constants;
  const TableView* tables;
  const NativeFunction* functions;
};

// The robots of one evaluation. Those with a bit in `skipped` store nothing.
struct Lanes {
  int count;
  unsigned skipped = 0;
};

struct Kernel {
  using Run = void (*)(const Code&, double* registers, const Storage* storages, Lanes lanes);
  int vector_lanes;
  Run one_robot, one_vector, two_vectors;
};

}  // namespace abreast::program

namespace abreast {

#define ABREAST_DECLARE(target)          \
  namespace target::f64 {                \
  extern const program::Kernel kProgram; \
  }
ABREAST_FOR_EACH_TARGET(ABREAST_DECLARE)
#undef ABREAST_DECLARE

}  // namespace abreast
