// One environment as a row of bytes that fits any place in any batch.
//
// A record is a Header, the columns of kRecorded, the task's memory, what else its runner
// keeps, and last the warm start.
#include <cstring>
#include <stdexcept>
#include <utility>

#include "tasks/episodes.h"

namespace abreast {
namespace {

struct Header {
  std::uint64_t signature;
  Random drawn_from;
};

constexpr BatchState::Index kRecorded[] = {
    BatchState::kQpos,      BatchState::kQvel, BatchState::kCtrl,   BatchState::kMocapPos,
    BatchState::kMocapQuat, BatchState::kTime, BatchState::kStatus, BatchState::kAct};

}  // namespace

std::size_t Episodes::record_bytes() const {
  const BatchState& state = engine_->state();
  std::size_t bytes = sizeof(Header) + memory_size_ * sizeof(double) + runner_->record_bytes();
  for (const BatchState::Index index : kRecorded) bytes += state.row_bytes(index);
  return bytes + state.row_bytes(BatchState::kWarmStart);
}

void Episodes::write_record(int env, std::byte* record) noexcept {
  const BatchState& state = engine_->state();
  const auto put = [&](const void* source, std::size_t bytes) {
    record = std::copy_n(static_cast<const std::byte*>(source), bytes, record);
  };
  const Header header{signature_, drawn_from_[env]};
  put(&header, sizeof header);
  for (const BatchState::Index index : kRecorded)
    put(state.row(index, env), state.row_bytes(index));
  put(memory_of(env), memory_size_ * sizeof(double));
  runner_->write_record(env, record);
  record += runner_->record_bytes();
  put(state.row(BatchState::kWarmStart, env), state.row_bytes(BatchState::kWarmStart));
}

// The warm start only saves iterations, so one that another release laid out is simply dropped.
void Episodes::read_record(int worker, int env, std::span<const std::byte> record) {
  const BatchState& state = engine_->state();
  const auto take = [&](void* target, std::size_t bytes) {
    std::copy_n(record.data(), bytes, static_cast<std::byte*>(target));
    record = record.subspan(bytes);
  };
  Header header{};
  take(&header, sizeof header);
  for (const BatchState::Index index : kRecorded)
    take(state.row(index, env), state.row_bytes(index));
  take(memory_of(env), memory_size_ * sizeof(double));
  const std::byte* runners = record.data();
  record = record.subspan(runner_->record_bytes());
  if (record.size() == state.row_bytes(BatchState::kWarmStart)) {
    take(state.row(BatchState::kWarmStart, env), record.size());
  } else {
    state.clear(BatchState::kWarmStart, env);
  }
  const Random present = std::exchange(drawn_from_[env], header.drawn_from);
  const bool same =
      header.drawn_from.key == present.key && header.drawn_from.counter == present.counter;
  runner_->read_record(worker, env, runners,
                       same ? std::nullopt : std::optional(header.drawn_from));
}

void Episodes::check(const StateView& view) const {
  const std::size_t count = progress_.size();
  const std::size_t width = view.rest.size() / count;
  bool fits = view.rest.size() == width * count &&
              width >= record_bytes() - engine_->state().row_bytes(BatchState::kWarmStart);
  for (std::size_t env = 0; fits && env < count; ++env)
    fits = std::memcmp(&view.rest[env * width], &signature_, sizeof signature_) == 0;
  if (!fits) throw std::invalid_argument("the state is of another model or task");
  if (view.rng.size() != 2 * count || view.steps.size() != count || view.done.size() != count)
    throw std::invalid_argument("rng, steps and done must have a row for each environment");
  check_rows("qpos", view.qpos, count, engine_->plan().nq);
  check_rows("qvel", view.qvel, count, engine_->plan().nv);
}

Status Episodes::adopt(const StateView& view, InterruptCheck interrupted) {
  check(view);
  if (Transition unused; !ready()) {
    const Status status = reset(unused, {{}, {}, {}, interrupted});
    if (status != Status::kOk) return status;
  }
  const std::size_t width = view.rest.size() / progress_.size();
  // True if that changed it.
  const auto overwrite = [&](BatchState::Index index, int env, std::span<const double> rows) {
    const std::size_t size = engine_->state().row_bytes(index) / sizeof(double);
    const std::span<const double> given = rows.subspan(env * size, size);
    double* row = engine_->state().row(index, env);
    if (std::equal(given.begin(), given.end(), row)) return false;
    std::ranges::copy(given, row);
    return true;
  };
  return engine_->advance(interrupted, [&](int worker, int first, int end) {
    engine_->for_each_block(first, end, [&](Block block) {
      if (engine_->stopped(worker)) return;
      int moved[kMaxLanes];
      int count = 0;
      for (const int env : std::span(block.envs, block.count)) {
        const std::size_t row = env;
        read_record(worker, env, view.rest.subspan(row * width, width));
        progress_[env] = {
            {view.rng[2 * row], view.rng[2 * row + 1]}, view.steps[env], view.done[env] ? 1 : 0};
        const bool placed = overwrite(BatchState::kQpos, env, view.qpos);
        if (overwrite(BatchState::kQvel, env, view.qvel) || placed) moved[count++] = env;
      }
      if (count > 0) runner_->follow_edits(worker, Envs(moved, count));
    });
  });
}

Status Episodes::reset_from(std::span<const std::uint64_t> rng, Transition& result,
                            InterruptCheck interrupted) {
  if (rng.size() != 2 * progress_.size())
    throw std::invalid_argument("rng must have two words for each environment");
  for (std::size_t env = 0; env < progress_.size(); ++env)
    progress_[env].random = {rng[2 * env], rng[2 * env + 1]};
  std::ranges::fill(memory_, 0);
  return reset(result, {{}, {}, {}, interrupted});
}

}  // namespace abreast
