#include "base/system.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <climits>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <string>
#include <thread>

#ifdef __linux__
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif
#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace abreast {

int schedulable_cpus() noexcept {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

void return_freed_memory() noexcept {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

#if defined(__linux__) && !defined(_LIBCPP_VERSION)

// A bare futex, since libstdc++'s std::atomic::wait keeps tables that a fork can leave
// inconsistent.
void sleep_while(std::atomic<int>& word, int value) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
}

void wake_all(std::atomic<int>& word) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

#else

// libc++'s tables only count the sleepers, so after a fork they at worst cause a needless wake-up.
void sleep_while(std::atomic<int>& word, int value) noexcept { word.wait(value); }
void wake_all(std::atomic<int>& word) noexcept { word.notify_all(); }

#endif

bool sync_to_disk(int descriptor) noexcept {
#ifdef __APPLE__
  // There, fsync leaves the data in the drive's cache. Not every file system can do better.
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return true;
#endif
  return fsync(descriptor) == 0;
}

std::optional<double> parse_double(std::string_view text) {
#ifdef _LIBCPP_VERSION
  // Older releases of libc++, and so of macOS, have std::from_chars only for integers. strtod also
  // takes spaces, a plus sign and hexadecimal numbers.
  if (text.empty() || text[0] == '+' || text.find_first_of("xX \t\n\v\f\r") != text.npos) return {};
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const double value = strtod_l(terminated.c_str(), &end, plain);
  const bool fits = errno != ERANGE || (value != 0 && std::isfinite(value));
  if (!fits || end != terminated.c_str() + terminated.size()) return {};
#else
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return {};
#endif
  return value;
}

}  // namespace abreast
