// Runs a policy in real time against a simulated robot, and prints how long its ticks took.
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
  if (!settings) throw std::invalid_argument("this policy has no motors to drive");
  const std::unique_ptr<Driver> driver =
      files.size() == 2 ? make_simulated_robot(files[1], *settings) : make_test_stand(*settings);
  using abreast::Supervisor;
  // A simulated robot starts in its pose, and waits for a late tick.
  Supervisor supervisor(
      {policy}, driver->joint_names(), driver->foot_names(),
      {.max_lateness = 1, .stand_time = 0.1, .min_stiffness = 1, .min_damping = 0.1});
  Supervisor::damp_on_signals();

  const auto ticks = static_cast<std::size_t>(std::ceil(options.seconds / settings->period));
  std::vector<double> latencies =
      run_loop(supervisor, *driver, settings->period, options.command, ticks);
  std::ranges::sort(latencies);
  std::printf("%zu ticks at %g Hz\n", latencies.size(), 1 / settings->period);
  if (!latencies.empty()) {
    std::printf("tick latency: median %.1f us, 99.9th percentile %.1f us, worst %.1f us\n",
                latencies[latencies.size() / 2], latencies[latencies.size() * 999 / 1000],
                latencies.back());
  }
  const bool failed = supervisor.fault() != Supervisor::Fault::kStop;
  std::printf("faults: %d\n", failed ? 1 : 0);
  if (failed) std::printf("%s %s\n", describe(supervisor.fault()), supervisor.culprit());
  std::puts(driver->report().c_str());
  return failed ? 1 : 0;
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
