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

std::size_t observation_row_bytes(const TaskLayout& task, const EnvironmentOptions& options) {
  return (total_size(task.terms) + total_size(task.critic_terms)) *
         (options.float32_observations ? sizeof(float) : sizeof(double));
}

template <class T>
std::shared_ptr<const T> part_of(const std::shared_ptr<std::byte>& buffer, const T* part) {
  return {buffer, part};
}

}  // namespace

std::size_t Results::bytes_per_env(const TaskLayout& task, const EnvironmentOptions& options) {
  // The user still holds one step's results while the next are written.
  const std::size_t pages = options.autoreset == Autoreset::kSameStep ? 4 : 2;
  return observation_row_bytes(task, options) +
         pages *
             (observation_row_bytes(task, options) + place_infos(task, 1).size() * sizeof(double));
}

std::vector<Results::Place> Results::place_infos(const TaskLayout& task, std::size_t num_envs) {
  std::vector<Place> places;
  for (const InfoField& field : task.infos) {
    const std::size_t start = places.size() * num_envs;
    const std::size_t size = element_count(field.shape);
    for (std::size_t i = 0; i < size; ++i) places.push_back({start + i, size, field.adds_up});
  }
  return places;
}

Results::Results(const TaskLayout& task, const EnvironmentOptions& options, std::size_t num_envs)
    : num_envs_(num_envs),
      float32_(options.float32_observations),
      keeps_final_(options.autoreset == Autoreset::kSameStep),
      sizes_{total_size(task.terms), total_size(task.critic_terms)},
      own_sizes_(task.own_sizes),
      info_places_(place_infos(task, num_envs)),
      observations_(num_envs * observation_row_bytes(task, options)),
      infos_(num_envs * info_size() * sizeof(double)),
      outcomes_(num_envs * (sizeof(double) + kFlagCount)),
      record_(allocate_aligned(observations_.block_bytes())) {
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

double* Results::observation_row(int env, double* scratch) const noexcept {
  return float32_ ? scratch : reinterpret_cast<double*>(observation(kActor, env));
}

void Results::finish_observation(int env, const double* row) const noexcept {
  if (float32_)
    std::copy_n(row, sizes_[kActor], reinterpret_cast<float*>(observation(kActor, env)));
}

void Results::copy_observation(const std::byte* from, std::byte* to, int env) const noexcept {
  for (const Group group : {kActor, kCritic}) {
    const std::size_t start = row_start(group, env) * value_bytes();
    if (sizes_[group] > 0) std::memcpy(to + start, from + start, sizes_[group] * value_bytes());
  }
}

void Results::record_observation(int env) const noexcept {
  copy_observation(current_.observation.get(), record_.get(), env);
}

void Results::repeat_observation(int env) const noexcept {
  copy_observation(record_.get(), current_.observation.get(), env);
}

void Results::fetch_observation(int env) const noexcept {
  for (const Group group : {kActor, kCritic}) {
    const std::size_t start = row_start(group, env) * value_bytes();
    for (const std::byte* buffer : {current_.observation.get(), record_.get()})
      fetch_ahead(buffer + start, sizes_[group] * value_bytes());
  }
}

std::shared_ptr<const std::byte> Results::critic_part(
    const std::shared_ptr<const std::byte>& observation) const noexcept {
  if (!observation || sizes_[kCritic] == 0) return nullptr;
  return {observation, observation.get() + row_start(kCritic, 0) * value_bytes()};
}

void Results::write_info(int env, const double* values) const noexcept {
  double* info = infos();
  for (const Place& place : info_places_)
    info[place.start + env * place.stride] = values == nullptr ? 0 : *values++;
}

void Results::add_earlier_infos(int env, double* values) const noexcept {
  for (const Place& place : info_places_) {
    if (place.adds_up) *values = infos()[place.start + env * place.stride] + *values;
    ++values;
  }
}

void Results::keep_as_final(int env) const noexcept {
  copy_observation(current_.observation.get(), final_.observation.get(), env);
  auto* kept = reinterpret_cast<double*>(final_.info.get());
  for (const Place& place : info_places_)
    kept[place.start + env * place.stride] = infos()[place.start + env * place.stride];
}

template <class Visit>
void Results::for_each_row(Part part, Visit visit) const {
  for (const Group group : {kActor, kCritic}) {
    const std::size_t own = own_sizes_[group], built_in = sizes_[group] - own;
    for (int env = 0; env < static_cast<int>(num_envs_); ++env) {
      visit((row_start(group, env) + (part == kOwn ? built_in : 0)) * value_bytes(),
            (part == kOwn ? own : built_in) * value_bytes());
    }
  }
}

std::size_t Results::bytes(Part part) const {
  const std::size_t own = own_sizes_[kActor] + own_sizes_[kCritic];
  return num_envs_ * value_bytes() * (part == kOwn ? own : sizes_[kActor] + sizes_[kCritic] - own);
}

std::string Results::save(Part part) const {
  std::string saved;
  saved.reserve(bytes(part));
  for_each_row(part, [&](std::size_t start, std::size_t size) {
    saved.append(reinterpret_cast<const char*>(record_.get()) + start, size);
  });
  return saved;
}

void Results::restore(std::string_view built_in, std::string_view own) {
  if (built_in.empty() && own.empty()) return latest_.reset();
  const std::shared_ptr<std::byte> buffer = observations_.acquire();
  for (const Part part : {kBuiltIn, kOwn}) {
    std::string_view saved = part == kOwn ? own : built_in;
    for_each_row(part, [&](std::size_t start, std::size_t size) {
      saved.remove_prefix(saved.copy(reinterpret_cast<char*>(buffer.get()) + start, size));
    });
  }
  std::memcpy(record_.get(), buffer.get(), observations_.block_bytes());
  latest_ = buffer;
}

}  // namespace abreast
