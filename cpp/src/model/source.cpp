#include "model/source.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "abreast/model.h"

namespace abreast {
namespace {

constexpr std::size_t kLongestWord = 120;

bool continues_a_letter(unsigned char byte) { return (byte & 0xC0U) == 0x80U; }  // in UTF-8

// Paths and the words of a mesh file may hold any byte. A NUL would cut a message short, and Python
// could not decode one that is not UTF-8.
std::string legible(std::string text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = [&](std::size_t ahead) {
      return static_cast<unsigned char>(i + ahead < text.size() ? text[i + ahead] : 0);
    };
    if (byte(0) > 0 && byte(0) < 0x80) continue;
    const int size = std::countl_one(byte(0));
    const unsigned start = byte(0) * 0x100U + byte(1);
    // The gaps are overlong forms, surrogates, and what lies beyond Unicode.
    bool valid = (start >= 0xC280 && start < 0xE000) || (start >= 0xE0A0 && start < 0xEDA0) ||
                 (start >= 0xEE80 && start < 0xF000) || (start >= 0xF090 && start < 0xF490);
    for (int ahead = 1; ahead < size; ++ahead) valid = valid && continues_a_letter(byte(ahead));
    if (valid) {
      i += size - 1;
    } else {
      text[i] = '?';
    }
  }
  return text;
}

// Levenshtein's distance, one row of the table at a time.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string Source::message(std::string_view text) const {
  std::string result = file;
  if (line > 0) result += ":" + std::to_string(line);
  if (!element.empty()) result += ": " + element;
  return legible(result.append(": ").append(text));
}

void Source::fail(std::string_view cause) const { throw ModelError(message(cause)); }

void Source::refuse(std::string_view feature) const {
  fail("Abreast does not support " + std::string(feature));
}

void Source::check_limit(std::size_t count, std::size_t limit, std::string_view things) const {
  if (count > limit) fail("over the limit of " + std::to_string(limit) + " " + std::string(things));
}

std::string quote(std::string_view text) {
  std::size_t size = std::min(text.size(), kLongestWord);
  while (size > 0 && size < text.size() && continues_a_letter(text[size])) --size;
  std::string shown(text.substr(0, size));
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' '; }, ' ');
  return '"' + shown + (size < text.size() ? "...\"" : "\"");
}

void Suggestion::offer(std::string_view candidate) {
  const std::size_t distance =
      edit_distance(word_.substr(0, kLongestWord), candidate.substr(0, kLongestWord));
  if (distance >= distance_) return;
  distance_ = distance;
  best_ = candidate;
}

std::string Suggestion::text() const {
  return best_.empty() ? "" : "; did you mean " + quote(best_) + "?";
}

}  // namespace abreast
