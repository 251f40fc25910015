#include "formats/text.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "base/system.h"
#include "model/limits.h"

namespace abreast {
namespace {

bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

std::optional<std::string> convert(std::string_view bytes, const std::string& encoding) {
  std::string result(3 * bytes.size(), '\0');
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  char* input = const_cast<char*>(bytes.data());  // NOLINT(*-stringview-data-usage): sized below
  char* output = result.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = result.size();
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  if (input_left > 0) return std::nullopt;
  result.resize(result.size() - output_left);
  return result;
}

}  // namespace

std::string to_utf8(std::string_view bytes, const Source& source, std::string encoding) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return std::string(bytes.substr(3));
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) encoding = "UTF-16";
  if (encoding.empty()) return std::string(bytes);
  std::optional<std::string> text = convert(bytes, encoding);
  if (!text) source.fail("cannot be read as " + quote(encoding) + " text; save it as UTF-8");
  return std::move(*text);
}

bool is_utf8(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char letter) { return letter < 128; }) ||
         convert(text, "UTF-8").has_value();
}

std::string_view take_word(std::string_view& text) {
  const auto first = std::ranges::find_if_not(text, is_space);
  const auto last = std::find_if(first, text.end(), is_space);
  text = {last, text.end()};
  return {first, last};
}

std::string_view take_line(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text = {end, text.end()};
  text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  return line;
}

std::size_t occurrences(std::string_view part, std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

int word_index(std::string_view words, std::string_view word) {
  for (int index = 0;; ++index) {
    const std::string_view next = take_word(words);
    if (next.empty()) return -1;
    if (next == word) return index;
  }
}

Suggestion nearest_word(std::string_view words, std::string_view word) {
  Suggestion suggestion(word);
  for (auto next = take_word(words); !next.empty(); next = take_word(words)) suggestion.offer(next);
  return suggestion;
}

std::optional<double> to_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const std::optional<double> value = parse_double(word);
  return value && !std::isnan(*value) ? value : std::nullopt;
}

std::optional<double> to_finite(std::string_view word) {
  const std::optional<double> value = to_number(word);
  return value && std::abs(*value) <= limits::kMagnitude ? value : std::nullopt;
}

std::string number_problem(std::string_view word) {
  if (word.empty()) return "a number is missing";
  if (word.find(',') != std::string_view::npos) {
    return quote(word) + " is not a number: use a decimal point, and spaces between numbers";
  }
  if (word.find('$') != std::string_view::npos) {
    return quote(word) + " is unexpanded xacro: run `xacro` on the file and load its output";
  }
  return quote(word) + (to_number(word) ? " is too large" : " is not a number");
}

std::string to_text(std::span<const double> numbers) {
  std::string text;
  for (const double number : numbers) {
    std::array<char, 32> digits{};
    if (!text.empty()) text += ' ';
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }
  return text;
}

}  // namespace abreast
