#include "base/system.h"

#include <thread>

#include "check.h"

using namespace abreast;

TEST_CASE("numbers are read alike with any standard library") {
  CHECK(parse_double("-1.5e2") == -150);
  CHECK(parse_double(".5") == 0.5);
  CHECK(parse_double("2.") == 2);
  CHECK(parse_double("0.1") == 0.1);
  CHECK(parse_double("5e-324") == 5e-324);
  CHECK(parse_double("-inf") == -INFINITY);
  CHECK(std::isnan(parse_double("nan").value_or(0)));
  for (const char* text : {"", " 1", "1 ", "+1", "0x10", "1,5", "1e", "1e999", "1e-999", "-"})
    CHECK_FALSE(parse_double(text));
  CHECK(parse_double(std::string_view("125", 2)) == 12);
  CHECK_FALSE(parse_double(std::string_view("1\0", 2)));
}

TEST_CASE("a sleeper wakes when its word changes") {
  std::atomic<int> word = 0, seen = 0;
  sleep_while(word, 1);
  std::thread sleeper([&] {
    while (word == 0) sleep_while(word, 0);
    seen = word.load();
  });
  word = 7;
  wake_all(word);
  sleeper.join();
  CHECK(seen == 7);
}
