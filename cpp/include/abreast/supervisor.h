// Starts a robot, runs its policies, and damps its motors when anything goes wrong.
// docs/deployment.md is the guide.
#pragma once

#include <array>
#include <cstddef>
#include <iosfwd>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "abreast/controller.h"

namespace abreast {

struct SupervisorSettings {
  double max_age = 0.04;              // s: older readings are stale
  double max_lateness = 0.02;         // s by which a policy's tick may miss its time
  double max_tilt = 1;                // rad from upright; kUnlimited for a robot that cannot fall
  double max_overshoot = 0.15;        // rad beyond a joint's range
  std::array<double, 3> up{0, 0, 1};  // in the IMU's frame, when the robot is upright

  double stand_time = 2;     // s that the move to the standing pose takes
  double switch_time = 0.1;  // s over which one policy's commands fade into another's

  // Outside a policy's control, a joint has its policy's gains, or these where they are higher.
  double min_stiffness = 0;  // N m/rad
  double min_damping = 0;    // N m s/rad
  // Where to hold a joint, by name, while the policy does not drive it. The default is zero.
  std::map<std::string, double> held_positions{};

  // The terms whose values are in Readings::inputs, as for Controller. Each policy takes its own.
  std::vector<std::string> inputs{};

  std::size_t log_rows = 1024;  // that can wait for `write_log`
};

// Only the constructor and `write_log` allocate or throw. No other call of an object takes a lock
// or makes a system call. One thread calls `tick` and reads its results.
class Supervisor {
 public:
  enum class Mode {
    kPassive,   // no effort; this is the first mode
    kStanding,  // moves slowly to a policy's standing pose, and holds it
    kPolicy,
    kDamping,  // only resists motion
  };

  // Why the supervisor is damping.
  enum class Fault {
    kNone,
    kStaleReadings,
    kBadReading,  // it is missing, has the wrong size, or is not finite
    kBadOutput,
    kFall,
    kJointLimit,
    kMissedDeadline,
    kSignal,
    kStop,
  };

  // The names are in the driver's order, which readings and commands then follow. A policy may
  // drive only some of the joints. Throws std::invalid_argument as Controller does, for bad
  // settings, and for a joint that would have no gain to stand or to damp with.
  Supervisor(const std::vector<Policy>& policies, const std::vector<std::string>& joint_names,
             const std::vector<std::string>& foot_names = {},
             const SupervisorSettings& settings = {});
  Supervisor(Supervisor&&) noexcept;
  Supervisor& operator=(Supervisor&&) noexcept;
  ~Supervisor();

  // Call this at least once in each of the policy's periods; the policy runs only when it is due.
  // `now` and `read_at`, when the readings were taken, are seconds on one steady clock.
  void tick(const Readings& readings, double now, double read_at) noexcept;

  // Asks for a mode, which the next tick enters. Any thread or signal handler may call this.
  // kDamping is the operator's stop, and outranks other requests. kPolicy is dropped unless
  // `ready()` for that policy, or another is running. An unknown policy is dropped too.
  void request(Mode mode, std::size_t policy = 0) noexcept;

  // From now on, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP and SIGPIPE no longer end or suspend the
  // process. They make every supervisor damp, and the program should end once `signalled()`.
  static void damp_on_signals() noexcept;
  bool signalled() const noexcept;

  // Send these after every tick, in any mode.
  std::span<const MotorCommand> commands() const noexcept;
  Mode mode() const noexcept;
  // The index of the policy that is running, or whose pose was last asked for.
  std::size_t policy() const noexcept;
  // Whether the move to the standing pose has ended.
  bool ready() const noexcept;
  Fault fault() const noexcept;
  // The reading or the joint that is at fault, or "".
  const char* culprit() const noexcept;

  // Appends the rows recorded since the last call, after a header on the first. One thread may call
  // this while another ticks. Rows that find no room are dropped, and the log counts them.
  void write_log(std::ostream& file);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

const char* describe(Supervisor::Mode mode) noexcept;
const char* describe(Supervisor::Fault fault) noexcept;

}  // namespace abreast
