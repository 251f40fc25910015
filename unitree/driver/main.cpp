// abreast-unitree: runs policies on a Go2 or a G1, under a Supervisor.
#include <cstdio>
#include <filesystem>

#include "driver/link.h"
#include "driver/operator.h"
#include "driver/reporter.h"

namespace abreast::unitree {
namespace {

constexpr double kLastDampingTime = 1;  // s for which the program damps before it ends

// The robot is known by the names of the first policy's joints.
Robot robot_for(const Policy& policy) {
  std::vector<std::string> names = policy.settings().joint_names;
  if (const std::optional<ControlSettings>& control = policy.settings().control) {
    names.clear();
    for (const JointControl& joint : control->joints) names.push_back(joint.name);
  }
  return Robot::with_joints(names);
}

// Rehearses the first tick of each policy on made-up readings, to refuse now what would otherwise
// make the robot damp later.
void check_readings(Supervisor supervisor, const Robot& robot, const Options& options) {
  const std::vector<double> zeros(kMostMotors), level{1, 0, 0, 0};
  const std::span<const double> all(zeros);
  Readings readings;
  readings.orientation = level;
  readings.angular_velocity = readings.acceleration = readings.command = all.first(3);
  readings.joint_positions = readings.joint_velocities = readings.joint_efforts =
      all.first(robot.joints.size());
  if (options.foot_sensor) readings.foot_forces = all.first(robot.feet.size());
  for (std::size_t i = 0; i < options.policies.size(); ++i) {
    supervisor.request(Supervisor::Mode::kStanding, i);
    supervisor.tick(readings, 0, 0);
    if (supervisor.fault() != Supervisor::Fault::kBadReading) continue;
    const std::string name = supervisor.culprit();
    throw std::invalid_argument(options.policies[i] + " needs the reading '" + name + "'" +
                                (name == "foot_forces"
                                     ? ": calibrate Go2's sensors, and give --foot-force"
                                     : ", of a size that this driver cannot give"));
  }
}

// Returns whether a signal ended it. Otherwise another program began to command the motors.
bool drive(Link& link, Supervisor& supervisor, const Options& options) {
  Reporter reporter(supervisor, options.log);
  Operator remote(options.policies.size(), options.speeds);
  Supervisor::damp_on_signals();
  bool has_rival = false;
  for (double end = INFINITY; wall_time() < end;) {
    link.wait();
    has_rival |= link.hears_rival();
    // While the motors are idle, the other program had better keep them.
    if (has_rival && supervisor.mode() == Supervisor::Mode::kPassive) break;
    remote.obey(link.remote(), supervisor);
    if (has_rival || supervisor.signalled()) {
      supervisor.request(Supervisor::Mode::kDamping);
      end = std::min(end, wall_time() + kLastDampingTime);
    }
    Readings readings = link.readings();
    readings.command = remote.command();
    supervisor.tick(readings, link.now(), link.read_at());
    link.send(supervisor);
    reporter.note();
  }
  return !has_rival;
}

void run(const Options& options) {
  if (options.lockstep && options.interface != loopback_interface())
    throw std::invalid_argument("--lockstep is blind to delays, so it is only for loopback");
  if (!options.log.empty() && std::filesystem::exists(options.log))
    throw std::invalid_argument(options.log + " exists; give the log another name");
  std::vector<Policy> policies;
  policies.reserve(options.policies.size());
  for (const std::string& path : options.policies) policies.push_back(Policy::load(path));
  const Robot robot = robot_for(policies[0]);
  Supervisor supervisor(policies, robot.joints, robot.feet, options.supervisor);
  SupervisorSettings lenient = options.supervisor;
  lenient.max_overshoot = lenient.max_tilt = kUnlimited;
  check_readings({policies, robot.joints, robot.feet, lenient}, robot, options);

  Link link(robot, options);
  std::printf("connected to a %s on %s\n", robot.name.c_str(), options.interface.c_str());
  if (!drive(link, supervisor, options)) throw std::runtime_error(kRivalAdvice);
}

}  // namespace
}  // namespace abreast::unitree

int main(int count, char** words) try {
  using namespace abreast::unitree;
  const Options options = Options::parse(Words({words + 1, words + count}));
  if (options.help) {
    std::fputs(kUsage, stdout);
  } else {
    run(options);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "abreast-unitree: %s\n", error.what());
  return 2;
}
