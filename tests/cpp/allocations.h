// Counts a test program's calls of malloc and its kin, on every thread. Include it in one file.
#pragma once

#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace abreast::test {

inline std::atomic<long> allocation_count = 0;

template <class Action>
long allocations_in(Action action) {
  const long before = allocation_count;
  action();
  return allocation_count - before;
}

}  // namespace abreast::test

// NOLINTBEGIN(bugprone-reserved-identifier, misc-definitions-in-headers)
#ifdef ABREAST_SANITIZED
// A sanitizer has replaced the allocator already, and calls this hook from it. It also allocates on
// each new thread, whenever that first runs, so these builds count only the main one.
extern "C" void __sanitizer_malloc_hook(const volatile void*, std::size_t) {
  if (gettid() == getpid()) ++abreast::test::allocation_count;
}
#elif !defined(__GLIBC__)
// Elsewhere malloc cannot be replaced, so only C++'s own allocations are counted.
void* operator new(std::size_t bytes) {
  ++abreast::test::allocation_count;
  if (void* block = std::malloc(bytes)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
#else
// glibc lets a program replace these, and keeps its own under other names. operator new calls them.
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t bytes) noexcept {
  ++abreast::test::allocation_count;
  return __libc_malloc(bytes);
}
void* calloc(std::size_t count, std::size_t bytes) noexcept {
  ++abreast::test::allocation_count;
  return __libc_calloc(count, bytes);
}
void* realloc(void* block, std::size_t bytes) noexcept {
  ++abreast::test::allocation_count;
  return __libc_realloc(block, bytes);
}
void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  ++abreast::test::allocation_count;
  return __libc_memalign(alignment, bytes);
}
}
#endif
// NOLINTEND(bugprone-reserved-identifier, misc-definitions-in-headers)
