// What any task declares, and a task that is written for one robot at a time.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "abreast/environment.h"
#include "base/random.h"
#include "model/data.h"
#include "physics/kernel.h"

namespace abreast {

// One environment, after a step or a reset.
struct Robot {
  const double* operator[](Readout readout) const {
    return readouts.rows[readout] + lane * readouts.stride[readout];
  }

  std::span<double> qpos, qvel;
  std::span<double> action;  // the simulator's ctrl
  const Readouts& readouts;
  int lane;
  double* memory;  // the task's own numbers, kept from step to step
  Random& random;
};

// Takes one environment's values in the order in which they were declared.
class Output {
 public:
  explicit Output(double* values) : next_(values) {}
  template <class... Values>
  void put(Values... values) {
    ((*next_++ = values), ...);
  }
  void put_all(const double* values, std::size_t count) {
    next_ = std::copy_n(values, count, next_);
  }
  void put_clipped(const double* values, std::size_t count, std::array<double, 2> range) {
    for (std::size_t i = 0; i < count; ++i) put(std::min(std::max(values[i], range[0]), range[1]));
  }
  // Leaves the next values to the caller.
  double* reserve(std::size_t count) { return (next_ += count) - count; }

 private:
  double* next_;
};

struct Outcome {
  double reward;
  bool terminated = false;
  bool truncated = false;
};

// A part of a task's memory that users may see.
struct NamedState {
  std::string name;
  std::size_t start, size;
  bool writable;
};

// What a task reads and writes.
struct TaskLayout {
  std::string name;  // a saved state fits only a task of this name
  int frame_skip = 1;
  int memory_size = 0;
  // If it gives these, actions go to the start of its memory, and the task sets ctrl.
  std::vector<std::array<double, 2>> action_bounds;
  std::vector<NamedState> states;
  std::vector<ObservationTerm> terms, critic_terms;
  // How many values at the end of the actor's and of the critic's observation are the user's own.
  std::array<std::size_t, 2> own_sizes{};
  std::vector<InfoField> infos;  // those that a reset gives too come first
};

// A constructor declares the layout. The other members run on many threads.
class Task : public TaskLayout {
 public:
  virtual ~Task() = default;

  // An episode begins with these two. The first adds the start state's noise to qpos0 and to zero
  // velocities.
  virtual void reset(Random& random, std::span<double> qpos, std::span<double> qvel) const = 0;
  virtual void after_reset(const Robot& /*robot*/) const {}
  // Called for a start state or one from set_state(), before its readouts are made.
  virtual void after_set_state(const Robot& /*robot*/) const {}

  virtual void observe(const Robot& robot, Output observation) const = 0;
  // The infos that a reset gives too.
  virtual void describe(const Robot& /*robot*/, Output /*info*/) const {}
  // Judges the step just taken, and writes the other infos.
  virtual Outcome score(const Robot& robot, Output info) const = 0;
  // Called after each score, and whenever the state was set.
  virtual void remember(const Robot& /*robot*/) const {}
  // There are no readouts then. With a frame_skip of 0, this moves the state itself.
  virtual void before_step(const Robot& /*robot*/) const {}

  std::vector<Readout> readouts;

 protected:
  void declare_state_infos(std::initializer_list<const char*> names) {
    for (const char* name : names) infos.push_back({name, {}, true, false});
  }
  void declare_step_infos(std::initializer_list<const char*> names) {
    for (const char* name : names) infos.push_back({name, {}, false, false});
  }
  void declare_reward_infos(std::initializer_list<const char*> names) {
    for (const char* name : names) infos.push_back({name, {}, false, true});
  }
};

// Throws std::invalid_argument for an unknown name, a bad setting or a model that does not suit.
std::unique_ptr<Task> make_listed_task(const std::string& name, const ModelData& model,
                                       const TaskSettings& settings);

}  // namespace abreast
