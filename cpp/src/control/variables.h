// The names that a View offers. Where their numbers lie is up to whoever runs its program.
#pragma once

#include <span>

#include "abreast/view.h"

namespace abreast {

struct Variable {
  enum Kind {
    kExternal,   // it lies in the simulator or in the results, or the driver gives it
    kTransient,  // it passes from one stage of a step to a later one
    kMemory,     // it lasts from step to step
    kCache,      // likewise, but is kept up to date only if some program reads it
  };

  std::size_t size() const;

  Kind kind;
  std::vector<std::size_t> shape;
  bool is_live_field = false;      // of the simulator, and writable
  bool is_read_elsewhere = false;  // than in programs
};

struct Variables {
  // Computes a value from others whenever it is read. Its argument follows a '?' in the name.
  using Formula = std::function<Values(View&, std::string_view argument)>;

  // Throws std::invalid_argument if the name is already declared with another size.
  void declare(const std::string& name, Variable::Kind kind, std::vector<std::size_t> shape);
  void define(const std::string& name, std::function<Values(View&)> formula);
  // Throws std::invalid_argument if there is none.
  const Variable& at(const std::string& name) const;

  // Removes from these programs each transient or cache that none of the rest needs.
  void drop_unread(std::span<Program* const> programs) const;

  std::map<std::string, Variable> stored;
  std::map<std::string, Formula> formulas;
};

// Declares a transient of this size, and sets it.
void pass_on(View& view, const std::string& name, Values values);

// The next 64 bits of the robot's stream.
Value draw_bits(View& view);

inline Values slice(const Values& values, std::size_t start, std::size_t count) {
  return {values.begin() + start, values.begin() + start + count};
}

inline void append(Values& values, const Values& more) {
  values.insert(values.end(), more.begin(), more.end());
}

// each(i) for every i below the count.
template <class Each>
Values tabulate(std::size_t count, Each each) {
  Values values;
  values.reserve(count);
  for (std::size_t i = 0; i < count; ++i) values.push_back(each(i));
  return values;
}

}  // namespace abreast
