// ticks POLICY COUNT prints the nanoseconds that each of that many ticks took.
#include <abreast/controller.h>

#include <chrono>
#include <cstdio>

int main(int count, char** words) {
  if (count != 3) return 2;
  const abreast::Policy policy = abreast::Policy::load(words[1]);
  const std::vector<std::string>& joints = policy.settings().joint_names;
  abreast::Controller controller(policy, {joints.rbegin(), joints.rend()});

  std::vector<double> positions(joints.size()), velocities(joints.size());
  const double orientation[] = {1, 0, 0, 0}, spin[] = {0.1, 0, -0.2}, command[] = {0.5, 0, 0};
  abreast::Readings readings;
  readings.joint_positions = positions;
  readings.joint_velocities = velocities;
  readings.orientation = orientation;
  readings.angular_velocity = spin;
  readings.command = command;

  std::vector<std::chrono::nanoseconds> times(std::stoul(words[2]));
  for (std::chrono::nanoseconds& time : times) {
    const auto start = std::chrono::steady_clock::now();
    if (controller.tick(readings) != abreast::TickStatus::kOk) return 1;
    time = std::chrono::steady_clock::now() - start;
    for (std::size_t i = 0; i < joints.size(); ++i) {
      velocities[i] = controller.commands()[i].position - positions[i];
      positions[i] = controller.commands()[i].position;
    }
  }
  for (const std::chrono::nanoseconds time : times)
    std::printf("%lld\n", static_cast<long long>(time.count()));
  return 0;
}
