// A task as programs, with the physics and the user's calls between them.
#pragma once

#include <memory>

#include "abreast/task.h"
#include "control/variables.h"
#include "tasks/embodiment/truth.h"
#include "tasks/task.h"

namespace abreast::tasks {

// Only variables pass from one step to the next.
struct Step {
  enum Kind {
    kProgram,
    kPhysics,    // one tick of it, with the probe
    kMeasure,    // the probe alone, at the present state
    kRobotCall,  // native code of the user's, for one robot at a time
    kBatchCall,
  };
  using RobotCall = std::function<void(const double* arguments, double* results)>;

  Kind kind;
  Program program{};
  RobotCall robot_call{};
  std::string variable{};  // a robot call's results, which its arguments follow
  std::size_t result_size = 0;
  BatchCalls::Call batch_call{};
};

using Routine = std::vector<Step>;

// Stages that follow each other with nothing in between become one program.
class RoutineBuilder {
 public:
  explicit RoutineBuilder(Variables& variables)
      : variables_(variables), view_(std::make_unique<View>(variables)) {}

  // Its values last only until the next step is added.
  View& view() { return *view_; }

  // Ends the program, so that what it set reaches the simulator.
  void cut() {
    if (!view().changes().empty()) steps_.push_back({Step::kProgram, view().finish()});
    view_ = std::make_unique<View>(variables_);
  }
  void add(Step step) {
    cut();
    steps_.push_back(std::move(step));
  }
  void call(const BatchCalls::Call& function) {
    if (function) add({.kind = Step::kBatchCall, .batch_call = function});
  }
  // Returns the results.
  Values call(const std::string& name, const Values& arguments, std::size_t result_size,
              Step::RobotCall function) {
    Values row(result_size);
    append(row, arguments);
    pass_on(view(), name, row);
    add({.kind = Step::kRobotCall,
         .robot_call = std::move(function),
         .variable = name,
         .result_size = result_size});
    return slice(view()[name], 0, result_size);
  }

  Routine finish() {
    cut();
    return std::move(steps_);
  }

 private:
  Variables& variables_;
  std::unique_ptr<View> view_;
  Routine steps_;
};

struct Recipe {
  // One for each of TaskRunner's members. kRedraw draws the parameters alone, as kReset does first.
  enum Stage {
    kReset,
    kStart,
    kTick,
    kFinishStep,
    kObserve,
    kDiverged,
    kRedraw,
    kRestored,
    kStageCount
  };

  std::shared_ptr<const Embodiment> robot;
  TaskLayout layout;
  Variables variables;
  GaugeLists gauges;
  std::array<Routine, kStageCount> routines;
  std::map<std::string, std::size_t> memory_places;
  bool calls_batch = false;
  // The simulator's fields and parameters that a functional state must hold beside the usual ones.
  std::vector<std::string> recorded;
  std::vector<std::string> checked_terms;  // a fault's number, from 1, says which
  std::function<void(const std::string&)> on_bad_term;
  std::optional<ActorProgram> actor;  // if it is not that of the control settings alone
};

}  // namespace abreast::tasks
