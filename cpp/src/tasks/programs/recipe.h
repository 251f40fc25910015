// The one order of stages that every task of terms follows, locomotion included.
#pragma once

#include "physics/engine.h"
#include "tasks/programs/routine.h"

namespace abreast::tasks {

class Scores;

// What a kind of task puts into that order, beside the user's terms.
struct TaskStages {
  std::string name;
  std::map<std::string, std::size_t> state{};
  std::function<void(Variables&)> declare{};
  // A reset runs these in turn. The first must draw nothing, and the second may depend on nothing
  // but the robot's stream.
  std::function<void(View&)> before_reset{}, draw_parameters{};
  std::function<void(RoutineBuilder&)> reset{};
  std::function<void(View&)> before_physics{};
  // Before the sensors are read. It may score the tick.
  std::function<void(RoutineBuilder&, Scores&)> after_physics{};
  // After the built-in observation terms.
  std::function<void(RoutineBuilder&)> after_terms{};
  std::vector<Term> observations{}, critic_observations{};  // before the user's own

  // The locomotion task's ways: the user's terms score a step and not each of its ticks, only the
  // readings that the actor uses have errors, and the command is an info.
  bool is_locomotion = false;
  // These begin the memory, in this order. States are by the name that users know, the first
  // variable and the number of variables.
  std::vector<std::string> memory_order{};
  struct State {
    std::string name, variable;
    std::size_t count;
    bool writable;
  };
  std::vector<State> states{};
};

// Writes a tick's reward, infos and ends.
class Scores {
 public:
  Scores(Recipe& recipe, bool repeats) : recipe_(recipe), repeats_(repeats) {}

  void put_info(View& view, const std::string& name, const Values& values, bool adds_up = false);
  // Returns the part, once it is the info "reward_NAME".
  Value put_reward_part(View& view, const std::string& name, Value part);
  static void add_reward(View& view, Value reward);
  static void terminate(View& view, Value holds);

 private:
  Recipe& recipe_;
  bool repeats_;
};

Recipe make_recipe(const std::shared_ptr<const Embodiment>& robot, const TaskStages& stages,
                   const TaskTerms& terms, Engine& engine, const EnvironmentOptions& options);

Environment make_environment(const std::shared_ptr<const Embodiment>& robot, TaskStages stages,
                             const TaskTerms& terms, const EnvironmentOptions& options);

}  // namespace abreast::tasks
