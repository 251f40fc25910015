// Where in a file something was said, so that every message can point there.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace abreast {

struct Source {
  std::string file;     // relative to the folder of the model's main file
  int line = 0;         // 0 for the file as a whole
  std::string element;  // such as <geom name="foot">

  // "file:line: element: text"
  std::string message(std::string_view text) const;

  // These throw ModelError.
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void refuse(std::string_view feature) const;
  void check_limit(std::size_t count, std::size_t limit, std::string_view things) const;
};

// In quotation marks, on one line, and cut short if it is long.
std::string quote(std::string_view text);

// Chooses, among the words offered, the one that a misspelt word most likely meant.
class Suggestion {
 public:
  explicit Suggestion(std::string_view word) : word_(word) {}
  void offer(std::string_view candidate);
  std::string text() const;  // `; did you mean "..."?`, or empty if nothing was offered
  bool is_close() const { return distance_ <= 2; }

 private:
  std::string_view word_;
  std::string best_;
  std::size_t distance_ = std::string::npos;
};

}  // namespace abreast
