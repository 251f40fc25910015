// All that differs between operating systems and their standard libraries. The rest of the library
// uses only C++20 and POSIX.
#pragma once

#include <atomic>
#include <optional>
#include <string_view>

namespace abreast {

// How many CPUs the scheduler lets this process use, before any quota.
int schedulable_cpus() noexcept;

// Gives freed pages back to the system. By itself, glibc keeps all that lie below one in use.
void return_freed_memory() noexcept;

// Sleeps if `word` has this value, until `wake_all`. It may return sooner. A forked child may use
// both, whatever its parent's threads were doing.
void sleep_while(std::atomic<int>& word, int value) noexcept;
void wake_all(std::atomic<int>& word) noexcept;

// Waits until an open file or folder would survive a power cut. On failure it sets errno.
bool sync_to_disk(int descriptor) noexcept;

// The number that is the whole of `text`, as std::from_chars reads it, in any locale.
std::optional<double> parse_double(std::string_view text);

}  // namespace abreast
