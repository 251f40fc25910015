#include "base/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <stdexcept>

#include "base/quotas.h"

namespace abreast {
namespace {

double memory_limit() {
  double limit =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
    limit = std::min(limit, static_cast<double>(space.rlim_cur));
  }
  return std::min(limit, memory_quota());
}

std::string gigabytes(double bytes) {
  char text[32];
  std::snprintf(text, sizeof text, "%.3g GB", bytes / 1e9);
  return text;
}

}  // namespace

std::shared_ptr<std::byte> allocate_aligned(std::size_t bytes) {
  // calloc, unlike aligned_alloc and memset, leaves fresh pages untouched.
  std::size_t room = bytes + kAlignment;
  void* block = room > bytes ? std::calloc(room, 1) : nullptr;
  if (block == nullptr) throw std::bad_alloc();
  void* start = block;
  std::align(kAlignment, bytes, start, room);
  return {static_cast<std::byte*>(start), [block](std::byte*) { std::free(block); }};
}

void require_memory(double bytes, const std::string& what) {
  // Reading the limits takes several system calls, which small requests need not pay.
  constexpr double kSurelyAvailable = 64e6;
  if (bytes <= kSurelyAvailable) return;
  if (const double limit = memory_limit(); bytes > limit) {
    throw std::invalid_argument(what + " needs " + gigabytes(bytes) +
                                " of memory, and this process can have " + gigabytes(limit));
  }
}

}  // namespace abreast
