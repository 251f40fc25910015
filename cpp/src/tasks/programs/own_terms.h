// Records the user's terms, with checks on what they give. A value that fails one counts for
// nothing, and sets the variable "fault" to its term's number.
#pragma once

#include "tasks/programs/routine.h"

namespace abreast::tasks {

// Whether a reset or an update may set the variable.
bool is_settable(const Variables& variables, const std::string& name);

class OwnTerms {
 public:
  explicit OwnTerms(Recipe& recipe) : recipe_(recipe) {}

  // `kind` is the list's name in TaskTerms.
  Values values(View& view, const char* kind, const Term& term);
  Value finite_value(View& view, const char* kind, const Term& term);
  Value truth(View& view, const char* kind, const Term& term);
  // For a reset or an update. Returns the variables that it set.
  std::vector<std::string> assign(View& view, const Term& term);

 private:
  Values record(View& view, const std::string& label, const Term& term);
  Value only(View& view, const char* kind, const Term& term);
  void flag(View& view, const std::string& label, const Term& term, Value bad, Value culprit);

  Recipe& recipe_;
};

// The message for a fault.
std::string describe_fault(const std::string& checked_term, double culprit, int env);

}  // namespace abreast::tasks
