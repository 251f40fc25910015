#include "supervisor/ring_log.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ostream>

namespace abreast::supervisor {
namespace {

static_assert(std::endian::native == std::endian::little, "rows are written as they lie in memory");

std::string as_field(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  return text;
}

}  // namespace

RingLog::RingLog(const std::vector<Dataset>& datasets, std::size_t capacity)
    : header_("abreast supervisor log 1\n"), capacity_(capacity) {
  for (const Dataset& dataset : datasets) {
    header_ += dataset.name + '\t' + dataset.unit;
    for (const std::string& column : dataset.columns) header_ += '\t' + as_field(column);
    header_ += '\n';
    starts_.push_back(starts_.back() + dataset.columns.size());
  }
  header_ += '\n';
  ring_.resize(capacity * starts_.back());
}

bool RingLog::start_row() noexcept {
  dataset_ = 0;
  const bool has_room = recorded_ - written_.load(std::memory_order_acquire) < capacity_;
  if (!has_room) ++dropped_;
  return has_room;
}

std::span<double> RingLog::next_dataset() noexcept {
  const std::size_t start = starts_[dataset_++];
  return {row(recorded_) + start, starts_[dataset_] - start};
}

void RingLog::add(std::span<const double> values) noexcept {
  const std::span<double> columns = next_dataset();
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = i < values.size() ? values[i] : NAN;
}

void RingLog::add_choice(std::size_t column) noexcept {
  const std::span<double> columns = next_dataset();
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = i == column ? 1 : 0;
}

void RingLog::write(std::ostream& file) {
  file << header_;
  header_.clear();
  const auto row_bytes = static_cast<std::streamsize>(starts_.back() * sizeof(double));
  for (const std::size_t end = recorded_.load(std::memory_order_acquire); written_ < end;
       written_.fetch_add(1, std::memory_order_release)) {
    file.write(reinterpret_cast<const char*>(row(written_)), row_bytes);
  }
  file.flush();
}

}  // namespace abreast::supervisor
