// A delay of some physics steps, drawn for each episode, and the line that values wait in.
#pragma once

#include <cmath>

#include "tasks/embodiment/embodiment.h"

namespace abreast::tasks {

class Delay {
 public:
  // `variable` holds the number of physics steps.
  Delay(const Embodiment& robot, const LocomotionSettings::Range& seconds, std::string variable)
      : seconds_(seconds),
        timestep_(robot.settings.physics.timestep),
        frame_skip_(robot.frame_skip),
        most_(static_cast<int>(std::lround(seconds[1] / timestep_))),
        variable_(std::move(variable)) {}

  int most_steps() const { return most_; }
  const std::string& variable() const { return variable_; }

  void draw(View& view) const {
    const Value steps = tasks::draw(view, seconds_) / timestep_, whole = math::floor(steps);
    view.set(variable_, {whole + (steps - whole >= 0.5)});
  }

  // The delay is these whole ticks, and these further steps.
  Value ticks(View& view) const {
    return most_ < frame_skip_ ? 0 : math::floor(total(view) / frame_skip_);
  }
  Value steps(View& view) const { return total(view) - ticks(view) * frame_skip_; }

 private:
  // A snapshot may come from a task whose delays were longer, or hold NaN.
  Value total(View& view) const {
    const Value stored = view[variable_][0];
    return most_ == 0 ? 0 : math::select(stored > 0, math::floor(math::minimum(stored, most_)), 0);
  }

  LocomotionSettings::Range seconds_;
  double timestep_;
  int frame_skip_, most_;
  std::string variable_;
};

// The frame of this age from a line of frames, newest first, or else the newest.
inline Values frame_of_age(const Values& line, std::size_t size, Value age) {
  Values frame = slice(line, 0, size);
  for (std::size_t older = 1; older * size < line.size(); ++older) {
    for (std::size_t i = 0; i < size; ++i)
      frame[i] = math::select(age == static_cast<double>(older), line[older * size + i], frame[i]);
  }
  return frame;
}

// A line in which every frame is this one.
inline Values filled_line(const Values& frame, std::size_t size) {
  return tabulate(size, [&](std::size_t i) { return frame[i % frame.size()]; });
}

}  // namespace abreast::tasks
