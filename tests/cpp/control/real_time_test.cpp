// Counts what a tick must not do. Each counter is first shown to count. They rest on glibc and on
// seccomp, so this program does not run under sanitizers or an emulator.
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <shared_mutex>

#include "abreast/supervisor.h"
#include "allocations.h"
#include "check.h"
#include "small_robot.h"

using namespace abreast;
using namespace abreast::test;

namespace {

int lock_count = 0;
volatile std::sig_atomic_t system_call_count = 0;

template <class Lock>
int count_lock(const char* name, Lock* lock) {
  ++lock_count;
  return reinterpret_cast<int (*)(Lock*)>(dlsym(RTLD_NEXT, name))(lock);
}

template <class Action>
int locks_in(Action action) {
  const int before = lock_count;
  action();
  return lock_count - before;
}

// In a child, where the kernel turns every call but these two into a signal. -1 if that fails.
template <class Action>
int system_calls_in(Action action) {
  constexpr int kFailed = 255;
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 2, 0),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{std::size(rules), rules};
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGSYS, [](int) { system_call_count = system_call_count + 1; });
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
      _exit(kFailed);
    }
    action();
    _exit(std::min(int{system_call_count}, kFailed - 1));
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status)) return -1;
  return WEXITSTATUS(status) == kFailed ? -1 : WEXITSTATUS(status);
}

// From the very first tick, through faults and a reset. Returns the number of good ticks.
int exercise(Controller& controller) {
  int good = 0;
  for (int tick = 0; tick < 100; ++tick) {
    Frame frame(tick);
    if (tick % 10 == 3) frame.positions[0] = NAN;
    if (tick == 50) controller.reset();
    good += controller.tick(frame.readings()) == TickStatus::kOk ? 1 : 0;
    controller.update_efforts(frame.readings());
    controller.tick({});
  }
  return good;
}

// Through every mode, a change of policy, a fault and a full log. Returns the ticks under a policy.
int exercise(Supervisor& supervisor) {
  using Mode = Supervisor::Mode;
  int running = 0;
  for (int tick = 0; tick < 100; ++tick) {
    Frame frame(tick);
    if (tick == 5) supervisor.request(Mode::kStanding);
    if (tick == 20 || tick == 50) supervisor.request(Mode::kPolicy, tick / 50);
    if (tick == 90) frame.positions[0] = NAN;
    supervisor.tick(frame.readings(), tick * 0.01, tick * 0.01);
    running += supervisor.mode() == Mode::kPolicy ? 1 : 0;
  }
  return running;
}

// `count` runs what it is given, and returns a count that must be zero.
template <class Count>
void check_ticks(Count count) {
  for (const ActionMode mode : {ActionMode::kPosition, ActionMode::kTorque}) {
    Controller controller = small_controller(small_policy(mode));
    CHECK(count([&] { exercise(controller); }) == 0);
    CHECK(exercise(controller) == 90);
    Supervisor supervisor({small_policy(mode), small_policy()}, {"knee", "roll", "pitch"},
                          {"heel", "toe"}, {.stand_time = 0.1, .log_rows = 16});
    CHECK(count([&] { exercise(supervisor); }) == 0);
    CHECK(exercise(supervisor) == 70);
  }
}

}  // namespace

// The last of these guards the first use of a static variable.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
int pthread_mutex_lock(pthread_mutex_t* lock) noexcept { return count_lock(__func__, lock); }
int pthread_mutex_trylock(pthread_mutex_t* lock) noexcept { return count_lock(__func__, lock); }
int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept { return count_lock(__func__, lock); }
int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept { return count_lock(__func__, lock); }
int pthread_spin_lock(pthread_spinlock_t* lock) noexcept { return count_lock(__func__, lock); }
int __cxa_guard_acquire(long long* guard) { return count_lock(__func__, guard); }
}
// NOLINTEND(bugprone-reserved-identifier)

TEST_CASE("a tick allocates nothing") {
  CHECK(allocations_in([] { small_policy(); }) > 0);
  check_ticks([](auto action) { return allocations_in(action); });
}

TEST_CASE("a tick takes no lock") {
  std::mutex mutex;
  std::shared_mutex shared;
  // Each kind is seen. One may take another within it, as libc++'s do.
  CHECK(locks_in([&] { const std::scoped_lock writing(mutex); }) > 0);
  CHECK(locks_in([&] { const std::shared_lock reading(shared); }) > 0);
  CHECK(locks_in([] { [[maybe_unused]] static const pid_t first = getpid(); }) > 0);
  check_ticks([](auto action) { return locks_in(action); });
}

TEST_CASE("a tick makes no system call") {
  CHECK(system_calls_in([] { syscall(SYS_getpid); }) == 1);
  check_ticks([](auto action) { return system_calls_in(action); });
}
