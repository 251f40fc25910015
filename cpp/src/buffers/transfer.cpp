#include "abreast/transfer.h"

#include <algorithm>
#include <cstring>

#include "base/memory.h"
#include "buffers/messages.h"
#include "buffers/strided_copies.h"

namespace abreast {
namespace {

// Strided copies, and how to go through them.
struct Schedule {
  Schedule() = default;
  explicit Schedule(std::vector<StridedCopy> all) : copies(std::move(all)) {
    std::size_t row_bytes = 0;
    for (const StridedCopy& copy : copies) {
      const Conversion& matrix = copy.matrix;
      rows = std::max(rows, matrix.rows);
      row_bytes += matrix.count * item_size(matrix.target.dtype);
      only_copies = only_copies && matrix.rows == 1 && copy.outer.empty() && matrix.is_plain_copy();
    }
    tile = rows_per_tile(row_bytes);
  }

  void run() const noexcept {
    if (only_copies) {
      for (const StridedCopy& copy : copies) {
        const Conversion& matrix = copy.matrix;
        std::memmove(matrix.target.data, matrix.source.data, matrix.count * matrix.source.step);
      }
      return;
    }
    // All leaves fill their share of a tile while it is in the cache.
    for (std::size_t row = 0; row < rows; row += tile) {
      for (const StridedCopy& copy : copies) {
        if (row >= copy.matrix.rows) continue;
        copy.each(copy.matrix.some_rows(row, tile), [](const Conversion& part) {
          part.run();
          return true;
        });
      }
    }
  }

  std::vector<StridedCopy> copies;
  std::size_t rows = 0, tile = 1;
  bool only_copies = true;
};

bool may_be_inexact(const StridedCopy& copy) {
  return !is_safe_cast(copy.matrix.source.dtype, copy.matrix.target.dtype);
}

void require_exact(const StridedCopy& copy) {
  copy.each(copy.matrix, [&](const Conversion& part) {
    if (const auto value = part.first_inexact()) {
      refuse(copy.leaf->path, std::string(dtype_name(part.target.dtype)) + " cannot hold the " +
                                  std::string(dtype_name(part.source.dtype)) + " value " +
                                  number_text(*value) +
                                  " exactly; use a wider dtype, or ask for a lossy cast");
    }
    return true;
  });
}

void require_floating(const Layout& layout, std::span<const ArrayRef> targets) {
  for (std::size_t index = 0; index < targets.size(); ++index) {
    if (!is_floating(targets[index].dtype)) {
      refuse(layout.leaves()[index].path, "normalising needs a floating-point destination, got " +
                                              std::string(dtype_name(targets[index].dtype)));
    }
  }
}

}  // namespace

struct Transfer::Plan {
  // Makes room for a copy of each source, and a schedule that fills it.
  std::vector<ArrayRef> set_aside(std::span<const ArrayRef> sources) {
    std::vector<ArrayRef> copies;
    for (const ArrayRef& source : sources) {
      const std::span shape(source.shape, source.axes);
      std::size_t bytes = item_size(source.dtype);
      for (const std::int64_t length : shape) bytes *= length;
      scratch.push_back(allocate_aligned(bytes));
      copies.push_back(ArrayRef::dense(scratch.back().get(), source.dtype, shape));
    }
    to_scratch = Schedule(make_copies(layout, sources, copies, nullptr));
    return copies;
  }

  Layout layout;
  std::vector<std::shared_ptr<std::byte>> scratch{};  // Only if sources and targets overlap.
  Schedule to_scratch{}, to_targets{};
  bool checks_values = false;
};

Transfer::Transfer(const Layout& layout, std::span<const ArrayRef> sources,
                   std::span<const ArrayRef> targets, const Transform* transform, Inexact inexact)
    : plan_(std::make_unique<Plan>(Plan{layout})) {
  require_shapes(layout, sources, targets);
  const bool normalizes = transform != nullptr && transform->normalizes();
  if (normalizes) require_floating(layout, targets);
  std::vector<ArrayRef> copies;
  if (may_interfere(sources, targets)) sources = copies = plan_->set_aside(sources);
  plan_->to_targets = Schedule(make_copies(layout, sources, targets, transform));
  plan_->checks_values = inexact == Inexact::refuse && !normalizes &&
                         std::ranges::any_of(plan_->to_targets.copies, may_be_inexact);
}

Transfer::Transfer(Transfer&&) noexcept = default;
Transfer& Transfer::operator=(Transfer&&) noexcept = default;
Transfer::~Transfer() = default;

void Transfer::run() const {
  plan_->to_scratch.run();
  if (plan_->checks_values) {
    for (const StridedCopy& copy : plan_->to_targets.copies) {
      if (may_be_inexact(copy)) require_exact(copy);
    }
  }
  plan_->to_targets.run();
}

void Transfer::move_sources(int block, std::ptrdiff_t bytes) noexcept {
  abreast::move_sources(plan_->to_scratch.copies, block, bytes);
  abreast::move_sources(plan_->to_targets.copies, block, bytes);
}

struct BoundsCheck::Plan {
  std::vector<StridedCopy> copies;
};

BoundsCheck::BoundsCheck(const Layout& layout, std::span<const ArrayRef> sources,
                         const Transform& bounds) {
  require_shapes(layout, sources, sources);
  plan_ = std::make_unique<Plan>(Plan{make_copies(layout, sources, sources, &bounds)});
}

BoundsCheck::BoundsCheck(BoundsCheck&&) noexcept = default;
BoundsCheck& BoundsCheck::operator=(BoundsCheck&&) noexcept = default;
BoundsCheck::~BoundsCheck() = default;

bool BoundsCheck::run() const noexcept {
  return std::ranges::all_of(plan_->copies, [](const StridedCopy& copy) {
    return copy.each(copy.matrix, [](const Conversion& part) { return part.within_bounds(); });
  });
}

void BoundsCheck::move_sources(int block, std::ptrdiff_t bytes) noexcept {
  abreast::move_sources(plan_->copies, block, bytes);
}

}  // namespace abreast
