#include "driver/options.h"

namespace abreast::unitree {

const char* const kUsage = R"(usage: abreast-unitree POLICY... --interface NAME [OPTION...]

Runs policies on a Unitree Go2 or G1. Read docs/unitree.md first.

  --interface NAME      the network interface that leads to the robot; lo for the stand-in
  --domain N            the DDS domain (0)
  --log FILE            records a log for `abreast plot`
  --speeds F L T        the sticks' full travel: forward and left in m/s, turning in rad/s
                        (0.5 0.3 0.8)
  --hold JOINT RAD      where to hold a joint that a policy does not drive (0)
  --min-stiffness K     the least gain for standing and holding, in N m/rad (40)
  --min-damping D       the least gain for those and for damping, in N m s/rad (2)
  --stand-time S        of the move to the standing pose (2)
  --max-age S           older readings are stale (0.04)
  --max-lateness S      a later tick has missed its deadline (0.02)
  --max-tilt RAD        a greater tilt is a fall (1)
  --max-overshoot RAD   how far a joint may pass its limit (0.15)
  --foot-force ZERO N   Go2's foot sensors: the count in the air, and newtons for each count more
  --ignore-checksum     accepts states with a wrong checksum, as some simulators send
  --lockstep            keeps time by the stand-in's clock; only on loopback

On the remote: start stands up, A runs the policy, left and right choose another, B or select
damps, and Y then goes limp. Ctrl-C damps, and ends the program.
)";

Options Options::parse(Words words) {
  Options options;
  SupervisorSettings& limits = options.supervisor;
  const std::map<std::string, double*> numbers{
      {"--min-stiffness", &limits.min_stiffness}, {"--min-damping", &limits.min_damping},
      {"--stand-time", &limits.stand_time},       {"--max-age", &limits.max_age},
      {"--max-lateness", &limits.max_lateness},   {"--max-tilt", &limits.max_tilt},
      {"--max-overshoot", &limits.max_overshoot}};
  const std::map<std::string, bool*> switches{{"--help", &options.help},
                                              {"-h", &options.help},
                                              {"--ignore-checksum", &options.ignore_checksum},
                                              {"--lockstep", &options.lockstep}};
  while (!words.empty()) {
    const std::string word = words.keyword();
    if (numbers.contains(word)) {
      *numbers.at(word) = words.number(0);
    } else if (switches.contains(word)) {
      *switches.at(word) = true;
    } else if (word == "--interface") {
      options.interface = words.text();
    } else if (word == "--domain") {
      options.domain = words.domain();
    } else if (word == "--log") {
      options.log = words.text();
    } else if (word == "--speeds") {
      options.speeds = {words.number(0), words.number(0), words.number(0)};
    } else if (word == "--hold") {
      const std::string joint = words.text();
      limits.held_positions[joint] = words.number();
    } else if (word == "--foot-force") {
      options.foot_sensor = {words.number(), words.number(0)};
    } else if (word.starts_with('-')) {
      throw std::invalid_argument("there is no option " + word + "; see --help");
    } else {
      options.policies.push_back(word);
    }
  }
  if (options.help) return options;
  if (options.policies.empty()) throw std::invalid_argument("name a policy file; see --help");
  if (options.interface.empty()) {
    throw std::invalid_argument(
        "name the network interface with --interface: the robot's, or lo for the stand-in");
  }
  return options;
}

}  // namespace abreast::unitree
