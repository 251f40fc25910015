// TEST and CHECK. No test framework installs from PyPI, and the tests must need nothing else.
#pragma once

#include <cmath>
#include <exception>
#include <string>

namespace abreast::test {

bool add(const char* name, void (*body)()) noexcept;
void check(bool holds, const char* file, int line, const std::string& claim);

// The message of the `Error` that `action` throws, or an empty string if it throws none.
template <class Error, class Action>
std::string thrown(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace abreast::test

#define TEST(name)                                                  \
  static void name();                                               \
  static const bool name##_added = abreast::test::add(#name, name); \
  static void name()

#define CHECK(...) \
  abreast::test::check(static_cast<bool>(__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)

#define CHECK_NEAR(actual, expected, tolerance)                           \
  abreast::test::check(                                                   \
      std::abs((actual) - (expected)) <= (tolerance), __FILE__, __LINE__, \
      #actual " = " + std::to_string(actual) + ", expected " + std::to_string(expected))

#define CHECK_THROWS(Error, words, ...) \
  CHECK(abreast::test::thrown<Error>([&] { __VA_ARGS__; }).find(words) != std::string::npos)
