// Words and numbers in text, whatever the locale.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/source.h"

namespace abreast {

// UTF-8 without a byte-order mark. A mark, if there is one, overrides `encoding`.
std::string to_utf8(std::string_view bytes, const Source& source, std::string encoding = "");
bool is_utf8(std::string_view text);

// Removes the first word from `text`. Empty if only white space is left.
std::string_view take_word(std::string_view& text);
// Removes the first line from `text`, however it ends.
std::string_view take_line(std::string_view& text);

std::size_t occurrences(std::string_view part, std::string_view text);

// Where `word` stands among space-separated `words`, or -1.
int word_index(std::string_view words, std::string_view word);
Suggestion nearest_word(std::string_view words, std::string_view word);

// Infinities are numbers; NaN is not.
std::optional<double> to_number(std::string_view word);
// Nothing unless the number is within limits::kMagnitude.
std::optional<double> to_finite(std::string_view word);
// Why to_finite gave nothing, and the likely remedy.
std::string number_problem(std::string_view word);

// The shortest text that reads back as the same numbers.
std::string to_text(std::span<const double> numbers);
inline std::string to_text(double number) { return to_text({&number, 1}); }

}  // namespace abreast
