#include "physics/engine.h"

#include <bit>
#include <stdexcept>

#include "abreast/cpus.h"
#include "base/memory.h"
#include "physics/probe.h"
#include "simd/target.h"

namespace abreast {
namespace {

using namespace std::chrono_literals;

const Kernel& choose_kernel(Precision precision, [[maybe_unused]] long long num_envs) {
  const Target target = chosen_target();
#ifdef ABREAST_HAS_NARROW_FMA
  // Lanes that a small batch cannot fill would only crowd the cache. The bits are the same.
  const Kernel& narrow =
      precision == Precision::kFloat32 ? narrowfma::f32::kPhysics : narrowfma::f64::kPhysics;
  if ((target == Target::avx2 || target == Target::avx512) && num_envs <= narrow.lanes)
    return narrow;
#endif
#define ABREAST_CHOOSE(name)  \
  if (target == Target::name) \
    return precision == Precision::kFloat32 ? name::f32::kPhysics : name::f64::kPhysics;
  ABREAST_FOR_EACH_TARGET(ABREAST_CHOOSE)
#undef ABREAST_CHOOSE
  throw std::logic_error("the chosen instruction set has no physics kernel");
}

int checked_num_envs(long long num_envs, std::size_t bytes_per_env) {
  const std::string asked = "num_envs=" + std::to_string(num_envs);
  if (num_envs < 1) throw std::invalid_argument(asked + ": it must be at least 1");
  require_memory(static_cast<double>(num_envs) * static_cast<double>(bytes_per_env), asked);
  if (num_envs > 1U << 30U) throw std::invalid_argument(asked + ": it must be at most 2**30");
  return static_cast<int>(num_envs);
}

int worker_count(std::optional<long long> num_threads, int blocks) {
  if (num_threads && *num_threads < 1) {
    throw std::invalid_argument("num_threads=" + std::to_string(*num_threads) +
                                ": it must be at least 1");
  }
  constexpr long long kMost = 1024;
  if (blocks == 1) return 1;
  return static_cast<int>(
      std::min({num_threads ? *num_threads : available_cpus(), blocks + 0LL, kMost}));
}

constexpr int kMostBlocks = 64;  // in a chunk

// Where the chunks begin, and the last one ends. Large chunks fill their blocks and group their
// contacts best, while small ones balance the threads. So every worker's share starts with large
// ones and tapers off, by halves, to a single block. All shares have the same number of chunks.
std::vector<int> cut_into_chunks(int num_envs, int lanes, int workers) {
  const int blocks = (num_envs + lanes - 1) / lanes;
  const int widest = (blocks + workers - 1) / workers;
  std::vector<int> cuts{0};
  for (int worker = 0; worker < workers; ++worker) {
    const auto share_end = static_cast<int>(blocks * (worker + 1LL) / workers);
    for (int left = widest; left > 0;) {
      const int size = std::min(workers == 1 ? left : (left + 1) / 2, kMostBlocks);
      cuts.push_back(std::min({cuts.back() + size * lanes, share_end * lanes, num_envs}));
      left -= size;
    }
  }
  return cuts;
}

// Some environments of a block, which keep their rows of its readouts.
struct Subset {
  Subset(Block whole, unsigned chosen) {
    for (int lane = 0; lane < whole.count; ++lane) {
      if ((chosen & lane_bit(lane)) == 0) continue;
      envs[count] = whole.envs[lane];
      rows[count++] = whole.readout_rows == nullptr ? lane : whole.readout_rows[lane];
    }
  }
  Block block(int first, int most) const {
    return {envs + first, std::min(most, count - first), rows + first};
  }

  int envs[kMaxLanes] = {};
  int rows[kMaxLanes] = {};
  int count = 0;
};

constexpr unsigned kKeyBits = 8;
constexpr unsigned kKeys = 1U << kKeyBits;

// A stable counting sort of up to a chunk of environments.
void sort_by_keys(std::span<int> envs, const unsigned* keys) {
  std::array<std::uint16_t, kKeys + 1> starts{};
  int unsorted[kMostBlocks * kMaxLanes];
  for (std::size_t i = 0; i < envs.size(); ++i) ++starts[keys[i] + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::ranges::copy(envs, unsorted);
  for (std::size_t i = 0; i < envs.size(); ++i) envs[starts[keys[i]]++] = unsorted[i];
}

// Turns a bit for each environment of a block into a bit for each one's row.
unsigned by_row(Block block, unsigned bits) {
  unsigned rows = 0;
  for (int lane = 0; lane < block.count; ++lane)
    if ((bits & lane_bit(lane)) != 0) rows |= lane_bit(block.readout_rows[lane]);
  return rows;
}

}  // namespace

Engine::RequiredClaim::RequiredClaim(Engine& engine) : Claim(engine) {
  if (!*this) throw std::runtime_error(describe(Status::kBusy));
}

Engine::Engine(Model model, const SimulatorOptions& options, std::size_t extra_bytes)
    : model_(std::move(model)),
      options_(options),
      planner_(model_.data()),
      kernel_(choose_kernel(plan().too_stiff ? Precision::kFloat64 : options.precision,
                            options.num_envs)),
      wide_kernel_(choose_kernel(Precision::kFloat64, options.num_envs)),
      num_envs_(
          checked_num_envs(options.num_envs, BatchState::bytes_per_env(plan()) + extra_bytes)),
      pool_(worker_count(options.num_threads, (num_envs_ + lanes() - 1) / lanes())),
      cuts_(cut_into_chunks(num_envs_, lanes(), workers())),
      parameters_(model_.data(), plan(), num_envs_),
      state_(model_.data(), plan(), parameters_, num_envs_),
      stuck_(num_envs_),
      // A pessimistic guess, until there is a measurement.
      seconds_per_step_(1e-6 * (num_envs_ + lanes()) * (plan().nv + 1)) {
  workspaces_ = make_workspaces(kernel_);
  wide_workspaces_ = &wide_kernel_ == &kernel_ ? workspaces_ : make_workspaces(wide_kernel_);
}

Engine::Workspaces Engine::make_workspaces(const Kernel& kernel) const {
  Workspaces workspaces;
  const std::size_t bytes = kernel.workspace_size(plan());
  require_memory(static_cast<double>(bytes), "one thread's scratch for this model");
  for (int worker = 0; worker < workers(); ++worker) {
    workspaces.push_back(allocate_aligned(bytes));
    kernel.prepare(workspaces.back().get(), plan(), parameters_.nominal());
  }
  return workspaces;
}

void Engine::check_mask(std::span<const bool> mask) const {
  if (mask.empty() || std::ssize(mask) == num_envs_) return;
  throw std::invalid_argument("the mask has " + std::to_string(mask.size()) + " entries for " +
                              std::to_string(num_envs_) + " environments");
}

void Engine::set_parameter(std::string_view name, std::span<const double> values,
                           std::span<const bool> mask) {
  check_mask(mask);
  parameters_.set(name, values, mask);
  follow_parameters();
}

void Engine::prepare_scratch(const std::function<void(ModelData&)>& example) {
  parameters_.prepare_scratch(workers(), example);
  follow_parameters();
}

void Engine::follow_parameters() {
  if (parameters_.is_set("dof_frictionloss")) planner_.use_all_frictions();
  if (planner_.vary_shape(parameters_.varying())) {
    // The workspaces remember which pairs were too far apart to matter.
    workspaces_ = make_workspaces(kernel_);
    wide_workspaces_ = &wide_kernel_ == &kernel_ ? workspaces_ : make_workspaces(wide_kernel_);
  }
  forget_derived();
  ++edits_;
}

void Engine::begin_round(const BatchArrays& arrays, InterruptCheck interrupted) noexcept {
  arrays_ = arrays;
  parameters_.attach(arrays_);
  stop_ = false;
  interrupted_ = interrupted;
  // A round that is shorter than this always ends whole.
  if (interrupted != nullptr) next_check_ = Clock::now() + 50ms;
}

bool Engine::stopped(int worker) noexcept {
  if (worker == 0 && interrupted_ != nullptr && !stop_ && Clock::now() >= next_check_) {
    stop_ = interrupted_();
    next_check_ = Clock::now() + 25ms;
  }
  return stopping();
}

// An environment that float32 cannot serve goes again one time step at a time, so that exactly the
// time steps that need it are taken in float64, however the caller grouped them.
unsigned Engine::step(int worker, Block block, int steps, const Readouts* readouts) noexcept {
  const Undone undone = kernel_.step(workspaces_[worker].get(), arrays_, block, steps, readouts);
  unsigned diverged = undone.diverged;
  for (int i = 1; i <= steps && (undone.too_stiff & ~diverged) != 0; ++i) {
    const Subset again(block, undone.too_stiff & ~diverged);
    Probe* probe = readouts == nullptr ? nullptr : readouts->probe;
    if (probe != nullptr) probe->repeated_step = i;
    diverged |= step_once(worker, again.block(0, lanes()),
                          i == steps || probe != nullptr ? readouts : nullptr);
    if (probe != nullptr) probe->repeated_step = 0;
  }
  if (diverged != 0) {
    first_divergence_.note(model_.data(), arrays_, block.envs[std::countr_zero(diverged)]);
  }
  return diverged;
}

unsigned Engine::step_once(int worker, Block block, const Readouts* readouts) noexcept {
  const Undone undone = kernel_.step(workspaces_[worker].get(), arrays_, block, 1, readouts);
  unsigned diverged = by_row(block, undone.diverged);
  const Subset stiff(block, undone.too_stiff);
  for (int first = 0; first < stiff.count; first += wide_kernel_.lanes) {
    const Block part = stiff.block(first, wide_kernel_.lanes);
    diverged |= by_row(
        part,
        wide_kernel_.step(wide_workspaces_[worker].get(), arrays_, part, 1, readouts).diverged);
  }
  return diverged;
}

void Engine::forward_in_float64(int worker, Block block, const Readouts& readouts) noexcept {
  const Subset all(block, ~0U);
  for (int first = 0; first < all.count; first += wide_kernel_.lanes) {
    wide_kernel_.forward(wide_workspaces_[worker].get(), arrays_,
                         all.block(first, wide_kernel_.lanes), readouts);
  }
}

// Two counting sorts on the contacts that the warm start remembers: by which links have any, and
// then by how many couple two links, which cost the most. Neighbouring groups share a bit.
void Engine::group_by_contacts(std::span<int> envs) const noexcept {
  const auto& groups = plan().groups;
  if (groups.size == 0 || std::ssize(envs) <= 2 * lanes()) return;
  const std::size_t width = plan().warm_start_size;
  unsigned keys[kMostBlocks * kMaxLanes];
  std::fill_n(keys, envs.size(), 0);
  for (int index = 0; index < groups.size; ++index) {
    if (groups[index].remembered == 0) continue;
    const std::int32_t* words = arrays_.warm_start + groups[index].warm_start;
    const unsigned bit = 1U << (index * kKeyBits / groups.size);
    for (std::size_t i = 0; i < envs.size(); ++i) keys[i] |= words[envs[i] * width] != 0 ? bit : 0U;
  }
  sort_by_keys(envs, keys);
  if (plan().coupling_contact_rows == 0) return;

  std::fill_n(keys, envs.size(), 0);
  for (const PlanGroup& group : groups) {
    for (std::size_t i = 0; group.link < 0 && i < envs.size(); ++i) {
      const std::int32_t* words = arrays_.warm_start + envs[i] * width + group.warm_start;
      int count = 0;
      while (count < group.remembered && words[count * group.words] != 0) ++count;
      keys[i] = std::min(keys[i] + count * group.dimension, kKeys - 1);
    }
  }
  sort_by_keys(envs, keys);
}

// Goes in rounds of about 10 ms, between which an interrupt finds the whole batch at one time. How
// the steps are split changes no bit. An environment that diverged would only do so again, so it
// sits out the later rounds.
Status Engine::step_all(long long steps, InterruptCheck interrupted) noexcept {
  if (torn_) return Status::kNeedsReset;
  ++edits_;
  std::ranges::fill(stuck_, 0);
  while (steps > 0) {
    constexpr double kMostAtOnce = 256;
    const int round = static_cast<int>(std::min<long long>(
        steps, static_cast<long long>(std::clamp(0.01 / seconds_per_step_, 1.0, kMostAtOnce))));
    const Clock::time_point start = Clock::now();
    const Status status = advance(interrupted, [&](int worker, int first, int end) {
      int order[kMostBlocks * kMaxLanes];
      int count = 0;
      for (int env = first; env < end; ++env) {
        if (stuck_[env] == 0) order[count++] = env;
      }
      group_by_contacts(std::span(order, count));
      for (int at = 0; at < count && !stopped(worker); at += lanes()) {
        const Block block{order + at, std::min(lanes(), count - at)};
        // Those that diverged were put back. Bring them up to the step that fails.
        Subset behind(block, step(worker, block, round, nullptr));
        for (int i = 0; i < behind.count; ++i) stuck_[behind.envs[i]] = 1;
        for (int i = 1; i < round && behind.count > 0; ++i) {
          const Block together{behind.envs, behind.count};
          behind = Subset(together, ~step(worker, together, 1, nullptr));
        }
      }
    });
    if (status != Status::kOk) return status;
    seconds_per_step_ = std::chrono::duration<double>(Clock::now() - start).count() / round;
    steps -= round;
    if (steps > 0 && interrupted != nullptr && interrupted()) return Status::kInterrupted;
  }
  return Status::kOk;
}

void Engine::forget_derived() noexcept { derived_is_current_.fill(false); }

void Engine::accept_state() noexcept {
  state_.keep(0, num_envs_);
  forget_derived();
  ++edits_;
}

void Engine::compute(Readout readout, double* rows, std::size_t stride) noexcept {
  begin_round(state_.kept(), nullptr);
  share_out([&](int worker, int first, int end) {
    for_each_block(first, end, wide_kernel_.lanes, [&](Block block) {
      Readouts readouts{};
      readouts.rows[readout] = rows + block.envs[0] * stride;
      readouts.stride[readout] = stride;
      wide_kernel_.forward(wide_workspaces_[worker].get(), arrays_, block, readouts);
    });
  });
}

Field Engine::derived(Readout readout) {
  const std::size_t size = readout_size(plan(), readout);
  std::shared_ptr<std::byte>& data = derived_[readout];
  if (!derived_is_current_[readout]) {
    // The old values stay as they are for whoever still holds them.
    if (data.use_count() != 1) data = allocate_aligned(num_envs_ * size * sizeof(double));
    compute(readout, reinterpret_cast<double*>(data.get()), size);
    derived_is_current_[readout] = true;
  }
  Field field{data, Field::Type::kFloat64, readout_shape(plan(), readout), false};
  field.shape.insert(field.shape.begin(), num_envs_);
  return field;
}

void Engine::save(Snapshot& snapshot) const {
  if (torn_) throw std::runtime_error(describe(Status::kNeedsReset));
  state_.save(snapshot);
  parameters_.save(snapshot);
}

void Engine::load(const Snapshot& snapshot) {
  state_.check(snapshot);
  parameters_.load(snapshot);
  state_.load(snapshot);
  follow_parameters();
  accept_state();
  mend();
}

}  // namespace abreast
