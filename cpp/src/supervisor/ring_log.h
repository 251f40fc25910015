// Rows of numbers that one thread records without waiting, and another writes to a file.
// docs/deployment.md describes the format.
#pragma once

#include <atomic>
#include <cstddef>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

namespace abreast::supervisor {

class RingLog {
 public:
  struct Dataset {
    std::string name, unit;
    std::vector<std::string> columns;
  };

  RingLog(const std::vector<Dataset>& datasets, std::size_t capacity);

  // The recording thread starts a row, adds each dataset in order, and ends it. If there is no
  // room, `start_row` counts the row as dropped and returns false.
  bool start_row() noexcept;
  // Values that the dataset has no columns for are left out, and missing ones are NaN.
  void add(std::span<const double> values) noexcept;
  void add(double value) noexcept { add({&value, 1}); }
  // Ones and zeros, with the one in this column.
  void add_choice(std::size_t column) noexcept;
  void end_row() noexcept { recorded_.fetch_add(1, std::memory_order_release); }
  std::size_t dropped() const noexcept { return dropped_; }

  void write(std::ostream& file);

 private:
  double* row(std::size_t number) noexcept { return &ring_[number % capacity_ * starts_.back()]; }
  std::span<double> next_dataset() noexcept;

  std::string header_;                  // until it is written
  std::vector<std::size_t> starts_{0};  // of each dataset in a row, and then the row's width
  std::size_t capacity_, dataset_ = 0, dropped_ = 0;
  std::vector<double> ring_;
  std::atomic<std::size_t> recorded_ = 0, written_ = 0;
};

}  // namespace abreast::supervisor
