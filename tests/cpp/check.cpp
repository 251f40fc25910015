#include "check.h"

#include <cstdio>
#include <utility>
#include <vector>

namespace abreast::test {
namespace {

std::vector<std::pair<const char*, void (*)()>>& tests() {
  static std::vector<std::pair<const char*, void (*)()>> list;
  return list;
}

int failed_checks = 0;

}  // namespace

bool add(const char* name, void (*body)()) noexcept {
  tests().emplace_back(name, body);
  return true;
}

void check(bool holds, const char* file, int line, const std::string& claim) {
  if (holds) return;
  constexpr int kMostPrinted = 20;
  if (++failed_checks <= kMostPrinted) std::printf("%s:%d: %s\n", file, line, claim.c_str());
}

}  // namespace abreast::test

int main() {
  using abreast::test::failed_checks;
  for (const auto& [name, body] : abreast::test::tests()) {
    const int before = failed_checks;
    try {
      body();
    } catch (const std::exception& error) {
      abreast::test::check(false, name, 0, std::string("threw: ") + error.what());
    }
    std::printf("%s %s\n", failed_checks == before ? "ok    " : "FAILED", name);
  }
  return failed_checks == 0 && !abreast::test::tests().empty() ? 0 : 1;
}
