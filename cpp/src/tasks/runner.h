// What Episodes asks of a task. Episodes decides when episodes end and restart; a runner computes.
#pragma once

#include <optional>

#include "tasks/task.h"

namespace abreast {

class Episodes;
class Engine;

using Envs = std::span<const int>;

// Its members that take `Envs` get one block on any worker, or the whole batch on worker 0 if
// takes_whole_batch(). They write rewards, flags, infos and observations to the current results.
class TaskRunner {
 public:
  virtual ~TaskRunner() = default;

  virtual const TaskLayout& layout() const = 0;
  // Called once, before the members below.
  virtual void attach(Episodes& episodes) = 0;
  virtual bool takes_whole_batch() const { return false; }

  // Draws a start state, after the simulator went to qpos0.
  virtual void reset(int worker, Envs envs) = 0;
  // Starts from the present state, after a reset or set_state().
  virtual void start(int worker, Envs envs) = 0;
  // Acts, simulates and scores, for repeat number `repeat` of the action, from 1. It flags those
  // that diverge. `upcoming` is the block that this worker will tick next.
  virtual void tick(int worker, Envs envs, int repeat, Envs upcoming) = 0;
  // Called once after a step's last tick, and then once for all that were stepped or started.
  virtual void finish_step(int /*worker*/, Envs /*envs*/) {}
  virtual void observe(int /*worker*/, Envs /*envs*/) {}
  // Reports the state before the tick that failed.
  virtual void report_diverged(int worker, int env) = 0;
  // The user changed these states through the simulator. It always gets one block.
  virtual void follow_edits(int /*worker*/, Envs /*envs*/) {}
  // Writes the observation from the memory alone, for a snapshot that lacks the user's own terms.
  virtual void observe_restored(int /*worker*/, Envs /*envs*/) {}
  // After a sweep, on its thread: whether a term of the user's failed in it.
  virtual bool report_bad_term() { return false; }
  // Of the first robot of worker 0's last block. Empty if the task does not read it.
  virtual std::span<const double> latest_readout(Readout /*readout*/) const { return {}; }

  // A functional state's record has these bytes beyond the memory.
  virtual std::size_t record_bytes() const { return 0; }
  virtual void write_record(int /*env*/, std::byte* /*record*/) const {}
  // `drawn_from` is the stream that drew the episode's start, if it is not the present episode's.
  virtual void read_record(int /*worker*/, int /*env*/, const std::byte* /*record*/,
                           std::optional<Random> /*drawn_from*/) {}
};

std::unique_ptr<TaskRunner> make_robot_runner(std::unique_ptr<Task> task);

}  // namespace abreast
