// A task on a batch of robots: observations, rewards, episode ends and resets.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "abreast/simulator.h"

namespace abreast {

// A task's own settings, by Gymnasium's keywords. A switch is 0 or 1.
using TaskSetting = std::variant<double, std::array<double, 2>, std::string>;
using TaskSettings = std::map<std::string, TaskSetting>;

// What Gymnasium registers for a task that Abreast mirrors.
struct TaskEntry {
  std::string name;
  std::string file;  // among Gymnasium's assets
  int frame_skip;
  int max_episode_steps;
  std::optional<double> reward_threshold;
};
std::vector<TaskEntry> task_entries();

// When a finished episode starts again: in place of the next step, in the step that ended it, or
// only when reset() is called.
enum class Autoreset { kNextStep, kSameStep, kDisabled };

struct EnvironmentOptions {
  SimulatorOptions simulator;
  bool float32_observations = false;  // otherwise double
  Autoreset autoreset = Autoreset::kNextStep;
  int action_repeat = 1;
  bool fixed_horizon = false;       // never terminates
  long long max_episode_steps = 0;  // in calls of step(); 0: no limit
};

// Each part is a pooled buffer with a row per environment. It is never changed or reused while a
// copy of its pointer lives.
struct Transition {
  std::shared_ptr<const std::byte> observation;
  std::shared_ptr<const double> reward;
  std::shared_ptr<const bool> terminated, truncated, diverged;
  // One array after another, in the order of info_fields(). All of them hold a value where
  // `stepped`; those marked at_reset also do where `reported`.
  std::shared_ptr<const double> info;
  std::shared_ptr<const bool> stepped, reported;
  // With kSameStep, what the environments that `ended` gave before they were reset.
  std::shared_ptr<const std::byte> final_observation;
  std::shared_ptr<const double> final_info;
  std::shared_ptr<const bool> ended;
  // Null unless the task has terms for a critic. They have the observations' type.
  std::shared_ptr<const std::byte> critic_observation, final_critic_observation;
};

struct ObservationTerm {
  std::string name;
  std::size_t size;
  std::string unit{};       // before any scaling; empty if the task does not say
  bool privileged = false;  // a robot's controller cannot compute it
};

struct InfoField {
  std::string name;
  std::vector<std::size_t> shape;  // of one environment's value
  bool at_reset = false;
  bool adds_up = false;  // over repeats of an action, as a part of the reward
};

struct ResetOptions {
  // Environment i gets stream i of `seed`, or else stream 0 of its entry in `seeds`. With neither,
  // it goes on with its stream, which at first is unpredictable.
  std::optional<std::uint64_t> seed;
  std::span<const std::optional<std::uint64_t>> seeds;
  std::span<const bool> mask;
  InterruptCheck interrupted = nullptr;
};

class Episodes;
struct TaskTerms;

// Errors are as for Simulator.
class Environment {
 public:
  Environment(const std::string& task, const Model& model, const TaskSettings& settings = {},
              const EnvironmentOptions& options = {});
  // For the library's own modules: Episodes is not defined in any public header.
  explicit Environment(std::unique_ptr<Episodes> episodes);
  Episodes& episodes() const { return *episodes_; }
  Environment(Environment&& other) noexcept;
  Environment& operator=(Environment&& other) noexcept;
  ~Environment();

  Simulator simulator() const;
  const EnvironmentOptions& options() const;
  int frame_skip() const;
  const std::vector<ObservationTerm>& observation_terms() const;  // in the order of a row
  std::size_t observation_size() const;
  const std::vector<ObservationTerm>& critic_terms() const;
  std::size_t critic_size() const;
  const std::vector<InfoField>& info_fields() const;
  const std::vector<std::array<double, 2>>& action_bounds() const;

  Status reset(Transition& result, const ResetOptions& options = {});

  // `actions` has a row for each environment.
  Status step(std::span<const float> actions, Transition& result,
              InterruptCheck interrupted = nullptr) noexcept;
  Status step(std::span<const double> actions, Transition& result,
              InterruptCheck interrupted = nullptr) noexcept;

  // The latest observation, or null before the first reset.
  std::shared_ptr<const std::byte> observation() const;
  std::shared_ptr<const std::byte> critic_observation() const;

  // Counts these episodes as ended by the last step, for a caller with terminations of its own.
  void end_episodes(std::span<const bool> mask);

  // A copy of something that the task remembers, such as locomotion's "command", and changing it.
  // There is a row for each environment.
  Field task_state(std::string_view name) const;
  void set_task_state(std::string_view name, std::span<const double> values);

  // Replaces the own terms of a task from make_task or make_locomotion, for example to change a
  // weight. The new ones must have the same names and sizes, and set the same parameters.
  void set_terms(const TaskTerms& terms);

  // Puts every robot in this state, with a row for each. An episode that had ended starts anew
  // there.
  void set_state(std::span<const double> qpos, std::span<const double> qvel);
  // For the environments that the mask chooses. The others, and their rows, are left alone.
  void set_state(std::span<const double> qpos, std::span<const double> qvel,
                 std::span<const bool> mask);

  // The one state to which Gymnasium's tasks add their noise at a reset. At first it is qpos0, at
  // rest. Snapshots do not hold it.
  void set_start_state(std::span<const double> qpos, std::span<const double> qvel);

  // The bodies' positions as the task last read them. Empty for a batch, for a task that reads
  // none, and after restore().
  std::vector<double> scored_xpos() const;

  std::string snapshot() const;
  void restore(std::string_view snapshot);

 private:
  friend class FunctionalEnvironment;

  std::unique_ptr<Episodes> episodes_;
};

}  // namespace abreast
