// What a task's constructor is given: the model, and the user's settings with their checks.
#pragma once

#include <limits>
#include <set>

#include "tasks/task.h"

namespace abreast {

using Interval = std::array<double, 2>;
inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();

// Every member throws std::invalid_argument with the task's name and the cause.
class Setup {
 public:
  Setup(const TaskEntry& entry, const ModelData& model, const TaskSettings& settings);

  // Each gives the user's setting, or else the fallback.
  double number(const std::string& key, double fallback);
  bool flag(const std::string& key, bool fallback) { return number(key, fallback ? 1 : 0) != 0; }
  Interval interval(const std::string& key, Interval fallback);
  int body(const std::string& key, int fallback);  // by name or by index

  int body_named(const std::string& name) const;
  // `what` completes "the task needs a model with".
  void require(bool holds, const std::string& what) const;
  void require_joints(std::size_t count) const;

  // Refuses the settings that nothing asked for.
  void finish() const;

  const ModelData& model;
  const std::size_t nq, nv, nbody;
  int frame_skip;
  double dt;  // of one action

 private:
  [[noreturn]] void fail(const std::string& cause) const;
  const TaskSetting* find(const std::string& key);

  std::string task_;
  const TaskSettings& settings_;
  std::set<std::string> known_;
};

}  // namespace abreast
