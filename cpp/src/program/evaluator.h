// A program, scheduled for the kernel, with each of its ports at a place in some storage.
#pragma once

#include <span>

#include "program/kernel.h"

namespace abreast::program {

struct Place {
  int storage;
  std::size_t offset;
};

// Immutable, so threads may share one if each has registers of its own.
class Evaluator {
 public:
  using Locate = std::function<Place(const std::string& port)>;

  // `most_lanes` is the size of the largest block: at most twice the doubles in a vector.
  Evaluator(const Program& program, const Locate& input, const Locate& output, int most_lanes = 1);

  // In doubles. For blocks of more than one robot, registers must be aligned to kAlignment.
  std::size_t registers_size() const { return register_count_ * width_; }
  // Reads all inputs before it writes any output. Allocates nothing.
  void run(double* registers, const Storage* storages, Lanes lanes = {1}) const noexcept;

 private:
  class Scheduler;

  Kernel::Run run_;
  std::size_t width_, register_count_ = 0;
  std::vector<Transfer> loads_, stores_;
  std::vector<std::int32_t> transferred_;
  std::vector<Group> groups_;
  std::vector<Instruction> instructions_;
  std::vector<double> constants_;
  std::vector<TableView> tables_;
  std::vector<NativeFunction> functions_;
  std::vector<std::shared_ptr<const void>> kept_;  // what those two point into
};

// The most robots that an Evaluator can take at once on this processor.
int most_lanes();

// One operation of one or two numbers, with the kernel's bits.
double evaluate_once(Op op, double a, double b);

// The storage of one robot.
inline Storage single_row(const double* values) {
  static constexpr int kOnlyRow = 0;
  return {const_cast<double*>(values), 0, &kOnlyRow};
}

}  // namespace abreast::program
