#include "abreast/supervisor.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <sstream>
#include <thread>

#include "check.h"
#include "control/small_robot.h"

using namespace abreast;
using namespace abreast::test;
using Mode = Supervisor::Mode;
using Fault = Supervisor::Fault;

namespace {

constexpr double kTick = 0.002;  // s: ten ticks to the policy's period

// A policy with no layers, which swings two of the small robot's joints by the gait clock.
Policy swinging_policy() {
  ControlSettings control;
  control.period = 0.01;
  control.joints = {{"pitch", 0.2, 0.3, 10, 1}, {"knee", -1, 0.3, 10, 1}};
  control.terms = {{"gait_clock"}};
  const Layout pair(Space::box({}, DType::float32, {2}));
  return {{.observations = pair, .actions = pair, .period = control.period, .control = control},
          {}};
}

struct Rig {
  explicit Rig(const SupervisorSettings& settings = {.stand_time = 0.1},
               const std::vector<Policy>& policies = {small_policy()})
      : supervisor(policies, {"knee", "roll", "pitch"}, {"heel", "toe"}, settings) {}

  void run(int ticks = 1) {
    for (int i = 0; i < ticks; ++i) {
      now += kTick;
      if (fresh) read_at = now;
      supervisor.tick(readings, now, read_at);
    }
  }
  void reach(Mode mode) {
    supervisor.request(Mode::kStanding);
    run(52);
    supervisor.request(mode);
    run(3);
    CHECK(supervisor.mode() == mode);
  }
  bool damps() const {
    return supervisor.mode() == Mode::kDamping &&
           std::ranges::all_of(supervisor.commands(), [](const MotorCommand& motor) {
             return motor.stiffness == 0 && motor.feedforward == 0 && motor.damping > 0 &&
                    std::isfinite(motor.position + motor.effort);
           });
  }
  int ticks_until_damping() {
    int ticks = 0;
    for (; ticks < 1000 && !damps(); ++ticks) run();
    return ticks;
  }
  const MotorCommand& knee() const { return supervisor.commands()[0]; }

  Supervisor supervisor;
  Frame frame{1};
  Readings readings = frame.readings();
  double now = 100, read_at = 0;
  bool fresh = true;
};

// The fault is found within `ticks`, both standing and walking. Damping outlasts it until told.
void check_fault(Fault fault, const char* culprit, int ticks, void (*cause)(Rig&)) {
  for (const Mode mode : {Mode::kStanding, Mode::kPolicy}) {
    Rig rig;
    rig.reach(mode);
    cause(rig);
    CHECK(rig.ticks_until_damping() <= ticks);
    CHECK(rig.supervisor.fault() == fault);
    CHECK(std::strcmp(rig.supervisor.culprit(), culprit) == 0);
    rig.frame = Frame(1);
    rig.readings = rig.frame.readings();
    rig.fresh = true;
    rig.supervisor.request(Mode::kPolicy);
    rig.run(100);
    CHECK(rig.damps());
    CHECK(rig.supervisor.fault() == fault);
    rig.reach(Mode::kPolicy);
    CHECK(rig.supervisor.fault() == Fault::kNone);
  }
}

std::size_t rows_in(const std::string& log) {
  const std::string header = log.substr(0, log.find("\n\n") + 2);
  const auto datasets = std::ranges::count(header, '\n') - 2;
  const std::size_t row_bytes = 8 * (std::ranges::count(header, '\t') - datasets);
  CHECK((log.size() - header.size()) % row_bytes == 0);
  return (log.size() - header.size()) / row_bytes;
}

}  // namespace

TEST_CASE("stale readings damp at the first tick past their age") {
  check_fault(Fault::kStaleReadings, "", 21, [](Rig& rig) { rig.fresh = false; });
  check_fault(Fault::kStaleReadings, "", 1, [](Rig& rig) {
    rig.fresh = false;
    rig.read_at = NAN;
  });
}

TEST_CASE("a bad reading damps at once") {
  const Fault bad = Fault::kBadReading;
  check_fault(bad, "joint_positions", 1, [](Rig& rig) { rig.frame.positions[1] = NAN; });
  check_fault(bad, "joint_velocities", 1, [](Rig& rig) { rig.frame.velocities[0] = INFINITY; });
  check_fault(bad, "joint_velocities", 1, [](Rig& rig) { rig.readings.joint_velocities = {}; });
  check_fault(bad, "orientation", 1, [](Rig& rig) { rig.frame.orientation = {}; });
  check_fault(bad, "angular_velocity", 1, [](Rig& rig) { rig.frame.spin[2] = NAN; });
  check_fault(bad, "command", 1, [](Rig& rig) { rig.frame.command[0] = NAN; });
}

TEST_CASE("a sensor that only the policy needs is missed at its next tick") {
  check_fault(Fault::kBadReading, "foot_forces", 10,
              [](Rig& rig) { rig.readings.foot_forces = {}; });
}

TEST_CASE("a fall damps at once") {
  check_fault(Fault::kFall, "", 1,
              [](Rig& rig) { rig.frame.orientation = {std::cos(0.51), 0, std::sin(0.51), 0}; });
  Rig leaning;
  leaning.frame.orientation = {std::cos(0.49), 0, std::sin(0.49), 0};
  leaning.reach(Mode::kPolicy);
  Rig mounted_on_its_side({.up = {0, 2, 0}, .stand_time = 0.1});
  mounted_on_its_side.frame.orientation = {std::sqrt(0.5), std::sqrt(0.5), 0, 0};
  mounted_on_its_side.reach(Mode::kPolicy);
}

TEST_CASE("without an orientation the gyroscope shows the fall") {
  Rig rig({.stand_time = 0.1, .min_stiffness = 5, .min_damping = 1}, {swinging_policy()});
  rig.readings.orientation = {};
  rig.frame.spin = {};
  rig.frame.acceleration = {0, 0, 9.81};
  rig.reach(Mode::kPolicy);
  rig.frame.spin = {5, 0, 0};
  double angle = 0;
  for (; angle < 2 && !rig.damps(); rig.run()) {
    angle += 5 * kTick;
    rig.frame.acceleration = {0, 9.81 * std::sin(angle), 9.81 * std::cos(angle)};
  }
  CHECK(rig.supervisor.fault() == Fault::kFall);
  CHECK_NEAR(angle, 1.0, 0.021);
}

TEST_CASE("a joint past its limit damps at once") {
  check_fault(Fault::kJointLimit, "knee", 1, [](Rig& rig) { rig.frame.positions[0] = -2.66; });
  check_fault(Fault::kJointLimit, "pitch", 1, [](Rig& rig) { rig.frame.positions[2] = 2.16; });
}

TEST_CASE("a late tick damps at once") {
  check_fault(Fault::kMissedDeadline, "", 1, [](Rig& rig) { rig.now += 0.04; });
  check_fault(Fault::kMissedDeadline, "", 1, [](Rig& rig) { rig.now -= 1; });
}

TEST_CASE("a signal damps at once") {
  Supervisor::damp_on_signals();
  check_fault(Fault::kSignal, "", 1, [](Rig&) { std::raise(SIGTERM); });
  for (const int signal : {SIGINT, SIGHUP, SIGQUIT, SIGTSTP, SIGPIPE}) {
    Rig rig;
    rig.run();
    CHECK_FALSE(rig.supervisor.signalled());
    std::raise(signal);
    CHECK(rig.ticks_until_damping() == 1);
    CHECK(rig.supervisor.signalled());
  }
}

TEST_CASE("the operators stop damps at once and outranks other requests") {
  check_fault(Fault::kStop, "", 1, [](Rig& rig) {
    rig.supervisor.request(Mode::kDamping);
    rig.supervisor.request(Mode::kStanding);
  });
}

TEST_CASE("a fault that lasts prevents standing") {
  Rig rig;
  rig.fresh = false;
  rig.run(5);
  CHECK(rig.supervisor.mode() == Mode::kPassive);
  CHECK(rig.knee().damping == 0);
  rig.supervisor.request(Mode::kStanding);
  rig.run();
  CHECK(rig.damps());
  CHECK(rig.supervisor.fault() == Fault::kStaleReadings);
  CHECK(rig.knee().effort == 0);
  rig.supervisor.request(Mode::kPassive);
  rig.run();
  CHECK(rig.supervisor.mode() == Mode::kPassive);
}

TEST_CASE("the robot moves slowly from where it lies to its pose") {
  Rig rig({.min_stiffness = 35});
  rig.frame.positions[0] = -2.4;
  rig.supervisor.request(Mode::kStanding);
  rig.run();
  CHECK(rig.knee().position == -2.4);
  CHECK(rig.knee().stiffness == 40);
  CHECK(rig.supervisor.commands()[1].stiffness == 35);
  int ticks = 0;
  for (; ticks < 2000 && !rig.supervisor.ready(); ++ticks) {
    const double before = rig.knee().position;
    if (ticks == 500) rig.supervisor.request(Mode::kPolicy);
    rig.run();
    CHECK(rig.knee().position >= before);
    CHECK(rig.knee().position - before < 0.76 * kTick);
  }
  CHECK_NEAR(ticks, 1000, 1);
  CHECK(rig.knee().position == -1.4);
  CHECK(rig.knee().effort == 20);
}

TEST_CASE("a policy gives its controllers commands at its own rate") {
  for (const ActionMode mode : {ActionMode::kPosition, ActionMode::kTorque}) {
    for (const int every : {1, 10}) {
      Rig rig({.stand_time = 0.1}, {small_policy(mode)});
      Controller controller = small_controller(small_policy(mode));
      rig.reach(Mode::kStanding);
      rig.supervisor.request(Mode::kPolicy);
      for (int tick = 0; tick < 60; tick += every) {
        rig.frame = Frame(tick);
        tick % 10 == 0 ? controller.tick(rig.readings) : controller.update_efforts(rig.readings);
        rig.run();
        rig.now += (every - 1) * kTick;
        const MotorCommand& expected = controller.commands()[0];
        CHECK(rig.knee().position == expected.position);
        CHECK(rig.knee().effort == expected.effort);
      }
    }
  }
}

TEST_CASE("policies fade into each other and a joint left out is held") {
  Rig rig(
      {.stand_time = 0.1, .min_stiffness = 5, .min_damping = 1, .held_positions = {{"roll", 0.4}}},
      {small_policy(), swinging_policy()});
  rig.reach(Mode::kPolicy);
  const double before = rig.knee().position;
  rig.supervisor.request(Mode::kPolicy, 1);
  rig.supervisor.request(Mode::kPolicy, 2);
  rig.run();
  CHECK(rig.supervisor.policy() == 1);
  CHECK(rig.knee().position == before);
  rig.run(60);
  const MotorCommand& roll = rig.supervisor.commands()[1];
  CHECK(rig.supervisor.mode() == Mode::kPolicy);
  CHECK(rig.knee().stiffness == 10);
  CHECK(roll.position == 0.4);
  CHECK(roll.stiffness == 5);
  CHECK(roll.damping == 1);
}

TEST_CASE("each policy takes the inputs that are its terms") {
  Rig rig({.stand_time = 0.1,
           .switch_time = 0,
           .min_stiffness = 5,
           .min_damping = 1,
           .inputs = {"foot_contacts", "gait_clock"}},
          {small_policy(), swinging_policy()});
  const std::array<double, 2> contacts{1, 0}, clock{0.5, -1};
  const std::array<std::span<const double>, 2> inputs{contacts, clock};
  rig.readings.inputs = inputs;
  rig.readings.foot_forces = {};
  rig.reach(Mode::kPolicy);
  rig.supervisor.request(Mode::kPolicy, 1);
  rig.run();
  CHECK_NEAR(rig.knee().position, -1.3, 1e-9);
  rig.readings.inputs = rig.readings.inputs.first(1);
  CHECK(rig.ticks_until_damping() <= 5);
  CHECK(std::strcmp(rig.supervisor.culprit(), "gait_clock") == 0);
  CHECK_THROWS_WITH_AS(Rig({.inputs = {"scan"}}), Contains("'scan' is no policy's"),
                       std::invalid_argument);
}

TEST_CASE("bad settings are refused") {
  using Error = std::invalid_argument;
  CHECK_THROWS_WITH_AS(Rig({}, {}), Contains("at least one policy"), Error);
  CHECK_THROWS_WITH_AS(Rig({}, {swinging_policy()}), Contains("'roll' no stiffness"), Error);
  CHECK_THROWS_WITH_AS(Rig({.min_stiffness = 1}, {swinging_policy()}),
                       Contains("'roll' no damping"), Error);
  CHECK_THROWS_WITH_AS(Rig({.max_age = NAN}), Contains("must be positive"), Error);
  CHECK_THROWS_WITH_AS(Rig({.held_positions = {{"elbow", 0}}}), Contains("no joint 'elbow'"),
                       Error);
  CHECK_THROWS_WITH_AS(Supervisor({small_policy()}, {"knee", "pitch"}), Contains("'roll'"), Error);
}

TEST_CASE("the log has a row for each period and each change and drops what finds no room") {
  Rig rig({.log_rows = 8});
  std::ostringstream log;
  rig.run(45);
  rig.supervisor.request(Mode::kDamping);
  rig.run();
  rig.supervisor.write_log(log);
  CHECK(log.str().starts_with("abreast supervisor log 1\n"));
  CHECK(rows_in(log.str()) == 5 + 1);
  rig.run(200);
  rig.supervisor.write_log(log);
  CHECK(rows_in(log.str()) == 6 + 8);
}

TEST_CASE("another thread makes requests and writes the log") {
  Rig rig;
  std::ostringstream log;
  std::atomic<bool> done = false;
  std::thread operator_thread([&] {
    do {
      rig.supervisor.request(Mode::kStanding);
      rig.supervisor.write_log(log);
    } while (!done);
  });
  while (rig.supervisor.mode() != Mode::kStanding) rig.run();
  rig.run(100);
  done = true;
  operator_thread.join();
  rig.supervisor.write_log(log);
  CHECK(rig.supervisor.ready());
  CHECK(rows_in(log.str()) >= 11);
}
