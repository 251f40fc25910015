// Runs a policy in real time against a simulated robot, and prints how well it kept time.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "loop.h"

namespace {

constexpr const char* kUsage =
    "usage: controller [POLICY [SCENE.xml]] [--seconds S] [--command FORWARD LEFT TURNING]\n"
    "Without a scene, the robot is on a test stand. Without a policy, one leg swings there.\n";

struct Options {
  std::vector<std::string> files;
  double seconds = 2;
  std::array<double, 3> command{0.5, 0, 0};
  bool help = false;
};

Options parse(int count, char** words) {
  Options options;
  for (int i = 1; i < count; ++i) {
    const std::string word = words[i];
    const auto number = [&] {
      char* end = nullptr;
      const double value = ++i < count ? std::strtod(words[i], &end) : NAN;
      if (!std::isfinite(value) || end == words[i] || *end != '\0')
        throw std::invalid_argument(word + " lacks a number; see --help");
      return value;
    };
    if (word == "--help") {
      options.help = true;
    } else if (word == "--seconds") {
      options.seconds = number();
    } else if (word == "--command") {
      options.command = {number(), number(), number()};
    } else if (word.starts_with('-') || options.files.size() == 2) {
      throw std::invalid_argument("there is no argument " + word + "; see --help");
    } else {
      options.files.push_back(word);
    }
  }
  if (options.seconds <= 0 || options.seconds > 3600)
    throw std::invalid_argument("--seconds must be positive, and at most 3600");
  return options;
}

// A policy with no layers: its two actions are the sine and cosine of the gait clock.
abreast::Policy swinging_leg() {
  using namespace abreast;
  ControlSettings control;
  control.joints = {{"hip", 0.7, 0.3, 30, 1}, {"knee", -1.4, 0.3, 30, 1}};
  control.terms = {{"gait_clock"}};
  const Layout pair(Space::box({}, DType::float32, {2}));
  return {{.observations = pair, .actions = pair, .period = control.period, .control = control},
          {}};
}

int run(const Options& options) {
  const std::vector<std::string>& files = options.files;
  const abreast::Policy policy = files.empty() ? swinging_leg() : abreast::Policy::load(files[0]);
  // A real driver needs no settings. The simulated ones build their robot from them.
  const std::optional<abreast::ControlSettings>& settings = policy.settings().control;
  if (!settings) throw std::invalid_argument("this is not a policy of a locomotion task");
  const std::unique_ptr<Driver> driver =
      files.size() == 2 ? make_simulated_robot(files[1], *settings) : make_test_stand(*settings);
  abreast::Controller controller(policy, driver->joint_names(), driver->foot_names());

  // A first tick outside the loop finds a sensor that the driver lacks.
  abreast::Readings readings = driver->read();
  readings.command = options.command;
  if (controller.tick(readings) == abreast::TickStatus::kBadSize)
    throw std::invalid_argument(std::string("the driver lacks ") + controller.faulty_reading());
  controller.reset();

  const auto ticks = static_cast<std::size_t>(std::ceil(options.seconds / controller.period()));
  LoopRecord record = run_loop(controller, *driver, options.command, ticks);
  std::vector<double>& latencies = record.latencies;
  std::ranges::sort(latencies);
  std::printf("%zu ticks at %g Hz\n", latencies.size(), 1 / controller.period());
  std::printf("tick latency: median %.1f us, 99.9th percentile %.1f us, worst %.1f us\n",
              latencies[latencies.size() / 2], latencies[latencies.size() * 999 / 1000],
              latencies.back());
  std::printf("missed deadlines: %d\nfaults: %d%s\n%s\n", record.missed_deadlines, record.faults,
              record.gave_up ? ", and the loop gave up" : "", driver->report().c_str());
  return record.gave_up ? 1 : 0;
}

}  // namespace

int main(int count, char** words) try {
  const Options options = parse(count, words);
  if (!options.help) return run(options);
  std::fputs(kUsage, stdout);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "controller: %s\n", error.what());
  return 2;
}
