// What a term is written against. docs/tasks.md lists the names that a task offers.
#pragma once

#include "abreast/program.h"

namespace abreast {

struct Variables;

// One robot's numbers by name, such as "sim.qpos" or "state.goal", each as a flat row. Using a view
// computes nothing: it records a program. A mistake throws std::invalid_argument.
class View {
 public:
  Values operator[](const std::string& name);
  void set(const std::string& name, Values values);
  // Numbers of the term's own that last from step to step, and are zero at first. `set` changes
  // them, and view["first"] says when an episode begins.
  Values remembered(const std::string& name, std::size_t size);
  // The next number of the robot's own stream, in [low, high).
  Value uniform(Value low = 0, Value high = 1);
  // What `body` sets and draws takes effect only for robots of which the condition holds, and
  // what `otherwise` does for the rest.
  void when(Value condition, const std::function<void()>& body,
            const std::function<void()>& otherwise = {});

  // For the library's own modules: Variables is not defined in any public header.
  explicit View(Variables& variables) : variables_(variables) {}
  Variables& variables() const { return variables_; }
  const std::map<std::string, Values>& changes() const { return changes_; }
  // Its ports have the names of the variables that were read and set.
  Program finish();

 private:
  Values stored(const std::string& name);

  Variables& variables_;
  Graph graph_;
  std::map<std::string, Values> changes_;
};

// A reward, an observation or another function of a task.
struct Term {
  std::string name;
  std::function<Values(View&)> function;
  std::string origin{};  // for messages, such as "reach.py:12"
};

}  // namespace abreast
