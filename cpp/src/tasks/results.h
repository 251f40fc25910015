// The pooled buffers that a step or a reset writes, and the Transition that hands them out.
#pragma once

#include "abreast/buffer_pool.h"
#include "tasks/task.h"

namespace abreast {

// Observations, infos and the small arrays have a pool each, so that a user who keeps only the
// rewards does not keep the observations' memory too.
class Results {
 public:
  enum Flag { kTerminated, kTruncated, kDiverged, kStepped, kReported, kEnded, kFlagCount };
  // An observation buffer has all of the actor's rows, and then the critic's.
  enum Group { kActor, kCritic };

  // The part of the results that an episode's last step gives too, when it is reset at once.
  struct Page {
    std::shared_ptr<std::byte> observation, info;
  };

  static std::size_t bytes_per_env(const Task& task, const EnvironmentOptions& options);
  Results(const Task& task, const EnvironmentOptions& options, std::size_t num_envs);

  std::size_t size(Group group) const { return sizes_[group]; }
  std::size_t observation_bytes() const { return observations_.block_bytes(); }
  std::size_t info_size() const { return info_places_.size(); }
  std::size_t reset_info_size() const { return reset_info_size_; }
  bool adds_up(std::size_t info) const { return info_places_[info].adds_up; }

  // Takes fresh buffers. False if there is no memory for them.
  bool open() noexcept;
  // Hands the buffers over, and keeps the observation as the latest.
  void close(Transition& transition) noexcept;

  const Page& current() const { return current_; }
  const Page& final() const { return final_; }
  double& reward(int env) const { return reinterpret_cast<double*>(outcome_.get())[env]; }
  bool& flag(Flag flag, int env) const {
    return reinterpret_cast<bool*>(outcome_.get())[num_envs_ * (sizeof(double) + flag) + env];
  }

  // Zeroes the rewards, flags and final infos from `first` up to `end`.
  void clear(int first, int end) const noexcept;
  // Where the task should write an observation: in place if that needs no cast, else in `scratch`.
  // finish_observation() then completes it.
  double* observation_row(const Page& page, Group group, int env, double* scratch) const noexcept;
  void finish_observation(const Page& page, Group group, int env, const double* row) const noexcept;
  void fetch_observation(int env) const noexcept;  // it will soon be written
  void repeat_observation(int env) const noexcept;
  void write_info(const Page& page, int env, const double* values) const noexcept;

  const std::shared_ptr<const std::byte>& latest() const { return latest_; }
  // The latest observation as it was written. Gymnasium's wrappers edit the one that they are
  // given.
  const std::byte* record() const { return record_.get(); }
  // Null if there is no such buffer, or no critic.
  std::shared_ptr<const std::byte> critic_part(
      const std::shared_ptr<const std::byte>& observation) const noexcept;
  // Empty bytes mean that there is none.
  std::shared_ptr<const std::byte> copy_observation(std::string_view bytes);
  void set_latest(std::shared_ptr<const std::byte> observation);

 private:
  // Where one number of an environment's infos goes: at start + env stride.
  struct Place {
    std::size_t start, stride;
    bool adds_up;
  };

  static std::vector<Place> place_infos(const Task& task, std::size_t num_envs);

  // In values, from the start of an observation buffer.
  std::size_t row_start(Group group, int env) const {
    return (group == kActor ? 0 : num_envs_ * sizes_[kActor]) + env * sizes_[group];
  }
  std::size_t value_bytes() const { return float32_ ? sizeof(float) : sizeof(double); }

  std::size_t num_envs_;
  bool float32_, keeps_final_;
  std::array<std::size_t, 2> sizes_;
  std::vector<Place> info_places_;
  std::size_t reset_info_size_ = 0;
  BufferPool observations_, infos_, outcomes_;
  std::shared_ptr<std::byte> record_;
  Page current_, final_;
  std::shared_ptr<std::byte> outcome_;
  std::shared_ptr<const std::byte> latest_;
};

}  // namespace abreast
