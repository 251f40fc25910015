#include "tasks/setup.h"

#include <cmath>
#include <stdexcept>

#include "model/source.h"

namespace abreast {

Setup::Setup(const TaskEntry& entry, const ModelData& model, const TaskSettings& settings)
    : model(model),
      nq(model.nq),
      nv(model.dofs.size()),
      nbody(model.bodies.size()),
      task_(entry.name),
      settings_(settings) {
  const double skip = number("frame_skip", entry.frame_skip);
  if (skip < 1 || skip > 1e9 || skip != std::floor(skip))
    fail("frame_skip must be a whole number from 1 to 10**9");
  frame_skip = static_cast<int>(skip);
  dt = model.options.timestep * frame_skip;
}

void Setup::fail(const std::string& cause) const {
  throw std::invalid_argument(task_ + ": " + cause);
}

const TaskSetting* Setup::find(const std::string& key) {
  known_.insert(key);
  const auto setting = settings_.find(key);
  return setting == settings_.end() ? nullptr : &setting->second;
}

double Setup::number(const std::string& key, double fallback) {
  const TaskSetting* setting = find(key);
  if (setting == nullptr) return fallback;
  const double* value = std::get_if<double>(setting);
  if (value == nullptr || !std::isfinite(*value)) fail(key + " must be a finite number");
  return *value;
}

Interval Setup::interval(const std::string& key, Interval fallback) {
  const TaskSetting* setting = find(key);
  if (setting == nullptr) return fallback;
  const Interval* value = std::get_if<Interval>(setting);
  if (value == nullptr || !((*value)[0] <= (*value)[1]))
    fail(key + " must be two numbers, the lower first");
  return *value;
}

int Setup::body(const std::string& key, int fallback) {
  if (const auto* name = std::get_if<std::string>(find(key))) return body_named(*name);
  const double index = number(key, fallback);
  if (index < 0 || index >= static_cast<double>(nbody) || index != std::floor(index)) {
    fail(key + " must be a body's name, or an index below " + std::to_string(nbody));
  }
  return static_cast<int>(index);
}

int Setup::body_named(const std::string& name) const {
  const auto body = std::ranges::find(model.bodies, name, &Body::name);
  require(body != model.bodies.end(), "a body called " + quote(name));
  return static_cast<int>(body - model.bodies.begin());
}

void Setup::require(bool holds, const std::string& what) const {
  if (!holds) fail("the task needs a model with " + what);
}

void Setup::require_joints(std::size_t count) const {
  require(nv >= count, "at least " + std::to_string(count) + " degrees of freedom");
}

void Setup::finish() const {
  for (const auto& entry : settings_) {
    if (known_.contains(entry.first)) continue;
    Suggestion suggestion(entry.first);
    for (const std::string& key : known_) suggestion.offer(key);
    fail("there is no keyword " + quote(entry.first) + suggestion.text());
  }
}

}  // namespace abreast
