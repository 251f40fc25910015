#include "abreast/supervisor.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include "control/drive.h"
#include "supervisor/bound_policy.h"
#include "supervisor/monitor.h"
#include "supervisor/recorder.h"

namespace abreast {
namespace {

using supervisor::BoundPolicy;
using supervisor::Finding;

struct alignas(8) Request {
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};

  Supervisor::Mode mode = Supervisor::Mode::kPassive;
  std::uint32_t policy = kNone;
};
static_assert(std::atomic<Request>::is_always_lock_free, "a signal handler may make a request");

constexpr std::size_t kMostLogRows = std::size_t{1} << 20U;

std::atomic<unsigned> signal_count = 0;

void require(bool holds, const std::string& rule) {
  if (!holds) throw std::invalid_argument(rule);
}

std::vector<BoundPolicy> bind_all(const std::vector<Policy>& policies,
                                  const std::vector<std::string>& joint_names,
                                  const std::vector<std::string>& foot_names,
                                  const SupervisorSettings& settings) {
  require(!policies.empty(), "a supervisor needs at least one policy");
  require(settings.max_age > 0 && settings.max_lateness > 0 && settings.max_tilt > 0 &&
              settings.stand_time > 0,
          "max_age, max_lateness, max_tilt and stand_time must be positive");
  for (const double value : {settings.max_overshoot, settings.switch_time, settings.min_stiffness,
                             settings.min_damping}) {
    require(std::isfinite(value) && value >= 0,
            "max_overshoot, switch_time, min_stiffness and min_damping must be finite and not "
            "negative");
  }
  require(supervisor::is_sound(settings.up, 3) && settings.up != std::array<double, 3>{},
          "up must be a direction");
  require(settings.log_rows <= kMostLogRows,
          "log_rows must be at most " + std::to_string(kMostLogRows));
  for (const std::string& name : joint_names)
    require(std::ranges::count(joint_names, name) == 1, "the joint '" + name + "' is listed twice");
  for (const auto& [name, position] : settings.held_positions) {
    require(std::ranges::count(joint_names, name) == 1, "there is no joint '" + name + "' to hold");
    require(std::isfinite(position), "joint '" + name + "' must be held at a finite position");
  }
  std::vector<BoundPolicy> bound;
  bound.reserve(policies.size());
  for (const Policy& policy : policies)
    bound.emplace_back(policy, joint_names, foot_names, settings);
  for (const std::string& name : settings.inputs) {
    const auto takes_it = [&](const BoundPolicy& policy) {
      return std::ranges::count(policy.input_names(), name) > 0;
    };
    require(std::ranges::any_of(bound, takes_it), "the input '" + name + "' is no policy's term");
  }
  return bound;
}

// Goes from one command to another in `duration`, and starts and ends at rest.
MotorCommand fade(const MotorCommand& from, const MotorCommand& to, double time, double duration) {
  if (time >= duration) return to;
  const double x = time / duration, share = x * x * (3 - 2 * x);
  const auto mix = [&](double a, double b) { return a + share * (b - a); };
  return {mix(from.position, to.position), mix(from.stiffness, to.stiffness),
          mix(from.damping, to.damping), mix(from.feedforward, to.feedforward)};
}

}  // namespace

struct Supervisor::Parts {
  Parts(const std::vector<Policy>& given, const std::vector<std::string>& joint_names,
        const std::vector<std::string>& foot_names, SupervisorSettings chosen)
      : settings(std::move(chosen)),
        policies(bind_all(given, joint_names, foot_names, settings)),
        monitor(settings),
        recorder(policies, joint_names, foot_names, settings.log_rows),
        commands(joint_names.size()),
        origins(commands) {}

  BoundPolicy& active() noexcept { return policies[policy]; }
  bool powered() const noexcept { return mode == Mode::kStanding || mode == Mode::kPolicy; }
  bool ready() const noexcept {
    return mode == Mode::kStanding && now - entered_at >= settings.stand_time;
  }

  Finding take_stops() noexcept {
    const unsigned count = signal_count;
    const bool was_stopped = stopped.exchange(false);
    if (std::exchange(signals_seen, count) != count) return {Fault::kSignal};
    return {was_stopped ? Fault::kStop : Fault::kNone};
  }

  bool permits(Request wanted) const noexcept {
    if (wanted.policy == Request::kNone || (wanted.mode == mode && wanted.policy == policy))
      return false;
    return wanted.mode != Mode::kPolicy || mode == Mode::kPolicy ||
           (ready() && wanted.policy == policy);
  }

  // The readings have passed the monitor, unless the mode is kPassive.
  void enter(Request wanted, const Readings& readings) noexcept {
    origins = commands;
    if (wanted.mode == Mode::kStanding && !powered()) {
      for (std::size_t i = 0; i < origins.size(); ++i) {
        const JointControl& joint = policies[wanted.policy].joints()[i];
        origins[i] = {readings.joint_positions[i], joint.stiffness, joint.damping};
      }
    }
    // A policy that starts from its own pose acts at once, as it did in training.
    fade_time = mode == Mode::kPolicy ? settings.switch_time : 0;
    mode = wanted.mode;
    policy = wanted.policy;
    finding = {};
    entered_at = due = now;
    active().reset();
  }

  void damp(Finding cause) noexcept {
    if (mode != Mode::kDamping) finding = cause;
    mode = Mode::kDamping;
  }

  // While the robot stands, the policy runs too, unheeded, so that a sensor that it lacks is found
  // before anything depends on it.
  void run_policy(const Readings& readings) noexcept {
    const TickStatus status = active().tick(readings);
    if (status == TickStatus::kOk) return;
    damp({status == TickStatus::kBadOutput ? Fault::kBadOutput : Fault::kBadReading,
          active().controller().faulty_reading()});
  }

  MotorCommand command_for(std::size_t i) noexcept {
    const JointControl& joint = active().joints()[i];
    if (!powered()) return {joint.default_position, 0, mode == Mode::kDamping ? joint.damping : 0};
    if (mode == Mode::kPolicy && active().drives(i))
      return fade(origins[i], active().command(i), now - entered_at, fade_time);
    return fade(origins[i], {joint.default_position, joint.stiffness, joint.damping},
                now - entered_at, settings.stand_time);
  }

  void update_commands(const Readings& readings, double age) noexcept {
    // An effort from a velocity that is old or wild would drive the joint, and not damp it.
    const bool knows_velocities = std::abs(age) <= settings.max_age &&
                                  supervisor::is_sound(readings.joint_velocities, commands.size());
    for (std::size_t i = 0; i < commands.size(); ++i) {
      MotorCommand& motor = commands[i] = command_for(i);
      double effort = motor.feedforward;
      if (powered()) effort += motor.stiffness * (motor.position - readings.joint_positions[i]);
      if (knows_velocities) effort -= motor.damping * readings.joint_velocities[i];
      motor.effort = control::available_effort(active().joints()[i], effort,
                                               knows_velocities ? readings.joint_velocities[i] : 0);
    }
  }

  SupervisorSettings settings;
  std::vector<BoundPolicy> policies;
  supervisor::Monitor monitor;
  supervisor::Recorder recorder;

  std::atomic<Request> requested{Request{}};
  std::atomic<bool> stopped = false;
  const unsigned signals_before = signal_count;
  unsigned signals_seen = signals_before;

  Mode mode = Mode::kPassive;
  std::size_t policy = 0;
  Finding finding;
  double now = NAN, entered_at = 0, fade_time = 0;
  double due = NAN;  // when the policy runs next, and the log gets its next row
  std::vector<MotorCommand> commands;
  std::vector<MotorCommand> origins;  // the commands that this mode fades in from
};

Supervisor::Supervisor(const std::vector<Policy>& policies,
                       const std::vector<std::string>& joint_names,
                       const std::vector<std::string>& foot_names,
                       const SupervisorSettings& settings)
    : parts_(std::make_unique<Parts>(policies, joint_names, foot_names, settings)) {}

Supervisor::Supervisor(Supervisor&&) noexcept = default;
Supervisor& Supervisor::operator=(Supervisor&&) noexcept = default;
Supervisor::~Supervisor() = default;

void Supervisor::tick(const Readings& readings, double now, double read_at) noexcept {
  Parts& parts = *parts_;
  const Mode earlier = parts.mode;
  const double elapsed = now - std::exchange(parts.now, now), age = now - read_at;
  const bool on_time = elapsed >= 0 && now - parts.due <= parts.settings.max_lateness;

  // A request is used up even by a tick that damps, so it can never undo a later fault.
  const Request wanted = parts.requested.exchange({});
  const bool changes = parts.permits(wanted);
  const BoundPolicy& next = changes ? parts.policies[wanted.policy] : parts.active();
  Finding finding = parts.monitor.check(readings, next.joints(), age, elapsed);
  if (parts.powered() && !on_time) finding = {Fault::kMissedDeadline};
  if (const Finding stop = parts.take_stops(); stop.fault != Fault::kNone) {
    parts.damp(stop);
  } else if (finding.fault != Fault::kNone &&
             (changes ? wanted.mode != Mode::kPassive : parts.powered())) {
    parts.finding = finding;
    parts.mode = Mode::kDamping;
  } else if (changes) {
    parts.enter(wanted, readings);
  }

  // The tick that is nearest to the due time takes it. After a late one the schedule starts afresh,
  // since catching up would run the policy faster than it was trained.
  const double period = parts.active().controller().period();
  if (!on_time || now - parts.due > period / 2) parts.due = now;
  const bool is_due = !(parts.due - now > std::min(elapsed, period) / 2) || !on_time;
  if (is_due) parts.due += period;
  if (is_due && parts.powered()) parts.run_policy(readings);
  parts.update_commands(readings, age);
  if (is_due || parts.mode != earlier)
    parts.recorder.record(*this, parts.active().controller(), readings, now, age);
}

void Supervisor::request(Mode mode, std::size_t policy) noexcept {
  if (mode == Mode::kDamping) {
    parts_->stopped = true;
  } else if (policy < parts_->policies.size()) {
    parts_->requested = Request{mode, static_cast<std::uint32_t>(policy)};
  }
}

void Supervisor::damp_on_signals() noexcept {
  struct sigaction action = {};
  action.sa_handler = [](int) { ++signal_count; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGPIPE})
    sigaction(signal, &action, nullptr);
}

bool Supervisor::signalled() const noexcept {
  return parts_->signals_seen != parts_->signals_before;
}
std::span<const MotorCommand> Supervisor::commands() const noexcept { return parts_->commands; }
Supervisor::Mode Supervisor::mode() const noexcept { return parts_->mode; }
std::size_t Supervisor::policy() const noexcept { return parts_->policy; }
bool Supervisor::ready() const noexcept { return parts_->ready(); }
Supervisor::Fault Supervisor::fault() const noexcept { return parts_->finding.fault; }
const char* Supervisor::culprit() const noexcept { return parts_->finding.culprit; }
void Supervisor::write_log(std::ostream& file) { parts_->recorder.write(file); }

const char* describe(Supervisor::Mode mode) noexcept {
  static constexpr std::array kNames{"passive", "standing", "policy", "damping"};
  return kNames[static_cast<std::size_t>(mode)];
}

const char* describe(Supervisor::Fault fault) noexcept {
  static constexpr std::array kNames{"no fault",        "stale readings", "bad reading",
                                     "bad output",      "fall",           "joint past its limit",
                                     "missed deadline", "signal",         "stop"};
  return kNames[static_cast<std::size_t>(fault)];
}

}  // namespace abreast
