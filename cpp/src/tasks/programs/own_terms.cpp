#include "tasks/programs/own_terms.h"

#include <sstream>

#include "physics/parameter_kinds.h"

namespace abreast::tasks {
namespace {

using math::select;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::string label_of(const char* kind, const Term& term) {
  return std::string(kind) + "['" + term.name + "']";
}

std::string origin_of(const Term& term) {
  return term.origin.empty() ? "" : " (" + term.origin + ")";
}

// NaN if any is.
Value fold(const Values& values, Op op) {
  Value result = values.empty() ? 0 : values.front();
  for (std::size_t i = 1; i < values.size(); ++i) result = Graph::apply(op, result, values[i]);
  return result;
}

Value is_finite(Value value) { return math::abs(value) < kInfinity; }

bool may_be_negative(const std::string& name) {
  return !name.starts_with("params.") ||
         parameter_kind(name.substr(name.find('.') + 1)).signed_values;
}

}  // namespace

bool is_settable(const Variables& variables, const std::string& name) {
  return name.starts_with("state.") || name.starts_with("params.") ||
         variables.at(name).is_live_field;
}

Values OwnTerms::record(View& view, const std::string& label, const Term& term) try {
  return term.function(view);
} catch (const std::invalid_argument& error) {
  throw std::invalid_argument(label + origin_of(term) + ": " + error.what());
}

void OwnTerms::flag(View& view, const std::string& label, const Term& term, Value bad,
                    Value culprit) {
  std::vector<std::string>& checked = recipe_.checked_terms;
  const std::string entry = label + '\n' + origin_of(term);
  const auto number = static_cast<double>(std::ranges::find(checked, entry) - checked.begin() + 1);
  if (number > std::ssize(checked)) checked.push_back(entry);
  const Values earlier = view.changes().contains("fault") ? view["fault"] : Values(2);
  const Value is_first = bad && earlier[0] == 0;
  view.set("fault", {select(is_first, number, earlier[0]), select(is_first, culprit, earlier[1])});
}

Values OwnTerms::values(View& view, const char* kind, const Term& term) {
  const std::string label = label_of(kind, term);
  Values values = record(view, label, term);
  require(!values.empty(), label + origin_of(term) + " gives no values");
  const Value most = fold(values, Op::kMaximum);
  flag(view, label, term, !(most <= kInfinity), most);
  return values;
}

Value OwnTerms::only(View& view, const char* kind, const Term& term) {
  const Values given = values(view, kind, term);
  require(given.size() == 1, label_of(kind, term) + origin_of(term) + " must give one value, not " +
                                 std::to_string(given.size()));
  return given[0];
}

Value OwnTerms::finite_value(View& view, const char* kind, const Term& term) {
  const Value value = only(view, kind, term);
  flag(view, label_of(kind, term), term, !is_finite(value), value);
  return select(is_finite(value), value, 0);
}

Value OwnTerms::truth(View& view, const char* kind, const Term& term) {
  return math::abs(only(view, kind, term)) > 0;
}

std::vector<std::string> OwnTerms::assign(View& view, const Term& term) {
  if (!term.function) return {};
  std::map<std::string, Values> before;
  for (const auto& [name, variable] : view.variables().stored) {
    if (is_settable(view.variables(), name)) before[name] = view[name];
  }
  const std::map<std::string, Values> earlier = view.changes();
  record(view, term.name, term);

  std::vector<std::string> assigned;
  for (const auto& [name, values] : std::map(view.changes())) {
    const auto old = before.find(name);
    if (old == before.end()) {
      require(earlier.contains(name) || name == "random.counter" ||
                  view.variables().at(name).kind != Variable::kExternal,
              term.name + origin_of(term) + " cannot set '" + name + "'");
      continue;
    }
    if (std::ranges::equal(values, old->second, &Value::is_same)) continue;
    assigned.push_back(name);
    const Value total = fold(values, Op::kAdd);
    const Value least = may_be_negative(name) ? 0 : fold(values, Op::kMinimum);
    const Value good = is_finite(total) && least >= 0;
    flag(view, term.name + "['" + name.substr(name.find('.') + 1) + "']", term, !good,
         select(is_finite(total), least, total));
    view.set(name, tabulate(values.size(), [&](std::size_t i) {
               return select(good, values[i], old->second[i]);
             }));
  }
  return assigned;
}

std::string describe_fault(const std::string& checked_term, double culprit, int env) {
  const std::size_t end = checked_term.rfind('\n');
  std::ostringstream text;
  text << checked_term.substr(0, end) << " is ";
  std::isnan(culprit) ? text << "nan" : text << culprit;
  text << " in environment " << env << checked_term.substr(end + 1);
  if (std::isfinite(culprit)) text << "; it must not be negative";
  return text.str();
}

}  // namespace abreast::tasks
