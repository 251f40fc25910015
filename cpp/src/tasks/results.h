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
  // A row has the built-in terms, and then the user's own.
  enum Part { kBuiltIn, kOwn };

  static std::size_t bytes_per_env(const TaskLayout& task, const EnvironmentOptions& options);
  Results(const TaskLayout& task, const EnvironmentOptions& options, std::size_t num_envs);

  std::size_t size(Group group) const { return sizes_[group]; }
  std::size_t info_size() const { return info_places_.size(); }
  std::size_t reset_info_size() const { return reset_info_size_; }

  // Takes fresh buffers. False if there is no memory for them.
  bool open() noexcept;
  // Hands the buffers over, and keeps the observation as the latest.
  void close(Transition& transition) noexcept;

  // The rest is about the present call's results.
  bool is_float32() const { return float32_; }
  std::byte* observation(Group group, int env) const {
    return current_.observation.get() + row_start(group, env) * value_bytes();
  }
  double* infos() const { return reinterpret_cast<double*>(current_.info.get()); }
  double& reward(int env) const { return reinterpret_cast<double*>(outcome_.get())[env]; }
  bool& flag(Flag flag, int env) const {
    return reinterpret_cast<bool*>(outcome_.get())[num_envs_ * (sizeof(double) + flag) + env];
  }

  // Zeroes the rewards, flags and final infos from `first` up to `end`.
  void clear(int first, int end) const noexcept;
  // Where the task should write the actor's observation: in place if that needs no cast, else in
  // `scratch`. finish_observation() then completes it.
  double* observation_row(int env, double* scratch) const noexcept;
  void finish_observation(int env, const double* row) const noexcept;
  // Gymnasium's wrappers edit the observation that they are given, so a copy is kept to repeat it.
  void record_observation(int env) const noexcept;
  void repeat_observation(int env) const noexcept;
  void fetch_observation(int env) const noexcept;                 // it will soon be written
  void write_info(int env, const double* values) const noexcept;  // null stands for zeros
  // Adds to `values` those infos of earlier repeats that are parts of the reward.
  void add_earlier_infos(int env, double* values) const noexcept;
  // Copies the observation and the infos, before a new episode's take their place.
  void keep_as_final(int env) const noexcept;

  const std::shared_ptr<const std::byte>& latest() const { return latest_; }
  // Null if there is no such buffer, or no critic.
  std::shared_ptr<const std::byte> critic_part(
      const std::shared_ptr<const std::byte>& observation) const noexcept;
  // One part of the latest observation, and making two such the latest. Without any bytes there is
  // no latest.
  std::size_t bytes(Part part) const;
  std::string save(Part part) const;
  void restore(std::string_view built_in, std::string_view own);

 private:
  // The part of the results that an episode's last step gives too, when it is reset at once.
  struct Page {
    std::shared_ptr<std::byte> observation, info;
  };

  // Where one number of an environment's infos goes: at start + env stride.
  struct Place {
    std::size_t start, stride;
    bool adds_up;
  };

  static std::vector<Place> place_infos(const TaskLayout& task, std::size_t num_envs);

  void copy_observation(const std::byte* from, std::byte* to, int env) const noexcept;
  // Calls visit(start, bytes) for that part of each row of an observation buffer.
  template <class Visit>
  void for_each_row(Part part, Visit visit) const;

  // In values, from the start of an observation buffer.
  std::size_t row_start(Group group, int env) const {
    return (group == kActor ? 0 : num_envs_ * sizes_[kActor]) + env * sizes_[group];
  }
  std::size_t value_bytes() const { return float32_ ? sizeof(float) : sizeof(double); }

  std::size_t num_envs_;
  bool float32_, keeps_final_;
  std::array<std::size_t, 2> sizes_, own_sizes_;
  std::vector<Place> info_places_;
  std::size_t reset_info_size_ = 0;
  BufferPool observations_, infos_, outcomes_;
  std::shared_ptr<std::byte> record_;
  Page current_, final_;
  std::shared_ptr<std::byte> outcome_;
  std::shared_ptr<const std::byte> latest_;
};

}  // namespace abreast
