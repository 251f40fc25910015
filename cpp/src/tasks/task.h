// What a task says about one robot. Episodes runs it over the batch.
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

  std::span<const double> qpos, qvel, action;
  const Readouts& readouts;
  int lane;
  double* memory;  // the task's own numbers, kept from step to step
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

 private:
  double* next_;
};

struct Outcome {
  double reward;
  bool terminated = false;
};

// A constructor declares what the task reads and writes. The other members run on many threads.
class Task {
 public:
  virtual ~Task() = default;

  // Adds the start state's noise to qpos0 and to zero velocities.
  virtual void start(Random& random, std::span<double> qpos, std::span<double> qvel) const = 0;
  virtual void observe(const Robot& robot, Output observation) const = 0;
  // The infos that a reset gives too.
  virtual void describe(const Robot& /*robot*/, Output /*info*/) const {}
  // Judges the step just taken, and writes the other infos.
  virtual Outcome score(const Robot& robot, Output info) const = 0;
  // Called after each score, and whenever the state was set.
  virtual void remember(const Robot& /*robot*/) const {}
  // Called just before a step. There are no readouts then.
  virtual void prepare(const Robot& /*robot*/) const {}

  int frame_skip = 1;
  int memory_size = 0;
  std::vector<Readout> readouts;
  std::vector<ObservationTerm> terms;
  std::vector<InfoField> infos;  // those of describe() come first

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
std::unique_ptr<Task> make_task(const std::string& name, const ModelData& model,
                                const TaskSettings& settings);

}  // namespace abreast
