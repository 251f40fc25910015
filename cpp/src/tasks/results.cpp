#include "tasks/results.h"

#include <cstring>

#include "base/memory.h"

namespace abreast {
namespace {

std::size_t total_size(const std::vector<ObservationTerm>& terms) {
  std::size_t size = 0;
  for (const ObservationTerm& term : terms) size += term.size;
  return size;
}

std::size_t observation_row_bytes(const Task& task, const EnvironmentOptions& options) {
  return (total_size(task.terms) + total_size(task.critic_terms)) *
         (options.float32_observations ? sizeof(float) : sizeof(double));
}

template <class T>
std::shared_ptr<const T> part_of(const std::shared_ptr<std::byte>& buffer, const T* part) {
  return {buffer, part};
}

}  // namespace

std::size_t Results::bytes_per_env(const Task& task, const EnvironmentOptions& options) {
  // The user still holds one step's results while the next are written.
  const std::size_t pages = options.autoreset == Autoreset::kSameStep ? 4 : 2;
  return observation_row_bytes(task, options) +
         pages *
             (observation_row_bytes(task, options) + place_infos(task, 1).size() * sizeof(double));
}

std::vector<Results::Place> Results::place_infos(const Task& task, std::size_t num_envs) {
  std::vector<Place> places;
  for (const InfoField& field : task.infos) {
    const std::size_t start = places.size() * num_envs;
    const std::size_t size = element_count(field.shape);
    for (std::size_t i = 0; i < size; ++i) places.push_back({start + i, size, field.adds_up});
  }
  return places;
}

Results::Results(const Task& task, const EnvironmentOptions& options, std::size_t num_envs)
    : num_envs_(num_envs),
      float32_(options.float32_observations),
      keeps_final_(options.autoreset == Autoreset::kSameStep),
      sizes_{total_size(task.terms), total_size(task.critic_terms)},
      info_places_(place_infos(task, num_envs)),
      observations_(num_envs * observation_row_bytes(task, options)),
      infos_(num_envs * info_size() * sizeof(double)),
      outcomes_(num_envs * (sizeof(double) + kFlagCount)),
      record_(allocate_aligned(observation_bytes())) {
  for (const InfoField& field : task.infos) {
    if (field.at_reset) reset_info_size_ += element_count(field.shape);
  }
}

bool Results::open() noexcept {
  try {
    current_ = {observations_.acquire(), infos_.acquire()};
    if (keeps_final_) final_ = {observations_.acquire(), infos_.acquire()};
    outcome_ = outcomes_.acquire();
  } catch (const std::bad_alloc&) {
    return false;
  }
  return true;
}

void Results::close(Transition& transition) noexcept {
  const auto flags = [&](Flag which) { return part_of(outcome_, &flag(which, 0)); };
  const auto infos = [](const Page& page) {
    return part_of(page.info, reinterpret_cast<const double*>(page.info.get()));
  };
  latest_ = current_.observation;
  transition = {.observation = latest_,
                .reward = part_of(outcome_, &reward(0)),
                .terminated = flags(kTerminated),
                .truncated = flags(kTruncated),
                .diverged = flags(kDiverged),
                .info = infos(current_),
                .stepped = flags(kStepped),
                .reported = flags(kReported),
                .final_observation = final_.observation,
                .final_info = infos(final_),
                .ended = flags(kEnded),
                .critic_observation = critic_part(latest_),
                .final_critic_observation = critic_part(final_.observation)};
  current_ = final_ = {};
  outcome_.reset();
}

void Results::clear(int first, int end) const noexcept {
  std::fill(&reward(first), &reward(first) + (end - first), 0);
  for (int which = 0; which < kFlagCount; ++which) {
    std::fill_n(&flag(static_cast<Flag>(which), first), end - first, false);
  }
  if (!keeps_final_) return;
  auto* info = reinterpret_cast<double*>(final_.info.get());
  for (const Place& place : info_places_) {
    for (int env = first; env < end; ++env) info[place.start + env * place.stride] = 0;
  }
}

double* Results::observation_row(const Page& page, Group group, int env,
                                 double* scratch) const noexcept {
  return float32_ ? scratch
                  : reinterpret_cast<double*>(page.observation.get()) + row_start(group, env);
}

void Results::finish_observation(const Page& page, Group group, int env,
                                 const double* row) const noexcept {
  const std::size_t start = row_start(group, env) * value_bytes();
  std::byte* written = page.observation.get() + start;
  if (float32_) std::copy_n(row, sizes_[group], reinterpret_cast<float*>(written));
  if (&page == &current_)
    std::memcpy(record_.get() + start, written, sizes_[group] * value_bytes());
}

void Results::fetch_observation(int env) const noexcept {
  for (const Group group : {kActor, kCritic}) {
    fetch_ahead(current_.observation.get() + row_start(group, env) * value_bytes(),
                sizes_[group] * value_bytes());
  }
}

void Results::repeat_observation(int env) const noexcept {
  for (const Group group : {kActor, kCritic}) {
    const std::size_t start = row_start(group, env) * value_bytes();
    std::memcpy(current_.observation.get() + start, record_.get() + start,
                sizes_[group] * value_bytes());
  }
}

std::shared_ptr<const std::byte> Results::critic_part(
    const std::shared_ptr<const std::byte>& observation) const noexcept {
  if (!observation || sizes_[kCritic] == 0) return nullptr;
  return {observation, observation.get() + row_start(kCritic, 0) * value_bytes()};
}

void Results::set_latest(std::shared_ptr<const std::byte> observation) {
  latest_ = std::move(observation);
  if (latest_) std::memcpy(record_.get(), latest_.get(), observation_bytes());
}

void Results::write_info(const Page& page, int env, const double* values) const noexcept {
  auto* info = reinterpret_cast<double*>(page.info.get());
  for (const Place& place : info_places_) info[place.start + env * place.stride] = *values++;
}

std::shared_ptr<const std::byte> Results::copy_observation(std::string_view bytes) {
  if (bytes.empty()) return nullptr;
  const std::shared_ptr<std::byte> buffer = observations_.acquire();
  std::memcpy(buffer.get(), bytes.data(), bytes.size());
  return buffer;
}

}  // namespace abreast
