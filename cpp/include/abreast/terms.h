// The functions that make a task a user's own. docs/tasks.md says when each is computed.
#pragma once

#include <set>

#include "abreast/simulator.h"
#include "abreast/view.h"

namespace abreast {

// The whole batch, for a function that cannot be recorded. It lasts for one call.
class BatchView {
 public:
  virtual Simulator simulator() const = 0;
  // The robots that this call is for. Only their rows are meaningful, or written.
  virtual std::span<const bool> mask() const = 0;
  // By View's names, with a row for each robot. The simulator's fields are in simulator() instead.
  virtual Field read(const std::string& name) = 0;
  virtual void write(const std::string& name, std::span<const double> rows) = 0;

 protected:
  ~BatchView() = default;
};

// Functions of the whole batch. Each is called on the thread that steps, just before the terms of
// its stage, and returns false if it failed. They must not throw.
struct BatchCalls {
  using Call = std::function<bool(BatchView&)>;
  Call reset{}, terminations{}, rewards{}, update{}, observe{};  // `rewards` serves the metrics too
  // Numbers that the calls write for terms to read, and their sizes.
  std::map<std::string, std::size_t> results{};
  // What `observe` reads for the actor, and what `reset` and `update` write.
  std::set<std::string> actor_reads{}, writes{};
};

// Each function is called while the task is being made, perhaps several times, and never later.
struct TaskTerms {
  // They return nothing, and set the simulator's fields, its parameters or the task's state.
  Term reset{}, update{};
  std::vector<Term> observations{}, critic_observations{};
  std::vector<Term> rewards{}, terminations{}, metrics{};
  BatchCalls batch{};
  // Called once before a step or a reset returns Status::kBadTerm, with the cause.
  std::function<void(const std::string&)> on_bad_term{};
};

// A built-in term. A View has an observation as "actor.NAME", from the sensors' readings, and as
// "critic.NAME", from the truth. It has a reward as "reward.NAME", or "reward.NAME?KEY=VALUE".
struct BuiltinTerm {
  std::string name, unit, meaning;
  bool is_reward = false;
  bool privileged = false;  // a robot cannot compute it
  // A reward's default weight is `weight` / load^`load_power`; docs/locomotion.md defines the load.
  double weight = 0;
  int load_power = 0;
  std::map<std::string, double> settings{};  // with their defaults
};
std::vector<BuiltinTerm> builtin_terms();

}  // namespace abreast
