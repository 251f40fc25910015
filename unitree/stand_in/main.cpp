// abreast-unitree-stand-in: a Go2 or a G1 in MuJoCo, behind the robot's own topics on loopback.
#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <iterator>
#include <sstream>
#include <thread>

#include "stand_in/stand_in.h"
#include "wire/bus.h"

namespace abreast::unitree {
namespace {

constexpr const char* kUsage =
    R"(usage: abreast-unitree-stand-in SCENE.xml [--domain N] [--lockstep]

Stands in for a Unitree Go2 or G1, on loopback. With --lockstep, time passes only during a wait or
a press, by one period for each command from the driver. It obeys these lines, until its input ends:

  press BUTTON             start, select, A, B, X, Y, left, right and so on
  sticks FORWARD LEFT TURN each from -1 to 1
  wait SECONDS             before the next line
  hoist HEIGHT, release    holds the base upright at a height in m, or lets it go
  push X Y                 adds to the base's velocity, in m/s
  misread JOINT VALUE      makes an encoder give this, which may be nan
  unplug                   sends no more states
  mend                     undoes those two
  report                   prints the robot's place and what its motors do, as JSON
)";

// Standard input, read without ever waiting for it.
class Script {
 public:
  // The words of the next whole line that has any. A # starts a comment.
  std::optional<Words> next_line() {
    for (std::size_t end = 0; (end = text_.find('\n')) != std::string::npos || read_more();) {
      if (end == std::string::npos) continue;
      std::istringstream line(text_.substr(0, std::min(end, text_.find('#'))));
      text_.erase(0, end + 1);
      Words words({std::istream_iterator<std::string>(line), std::istream_iterator<std::string>()});
      if (!words.empty()) return words;
    }
    return {};
  }
  bool has_ended() const { return closed_ && text_.empty(); }

 private:
  bool read_more() {
    pollfd input{STDIN_FILENO, POLLIN, 0};
    if (closed_ || poll(&input, 1, 0) <= 0) return false;
    std::array<char, 4096> bytes{};
    const ssize_t count = read(STDIN_FILENO, bytes.data(), bytes.size());
    closed_ = count <= 0;
    text_ += closed_ ? std::string("\n") : std::string(bytes.data(), count);
    return true;
  }

  std::string text_;
  bool closed_ = false;
};

void follow(Script& script, StandIn& stand_in) {
  while (!stand_in.is_waiting()) {
    const std::optional<Words> line = script.next_line();
    if (!line) return;
    try {
      stand_in.obey(*line);
    } catch (const std::invalid_argument& error) {
      // A slip of the fingers should not end a rehearsal, but a script must not go on regardless.
      if (!isatty(STDIN_FILENO)) throw;
      std::fprintf(stderr, "%s\n", error.what());
    }
  }
}

void run(const std::string& scene, unsigned domain, bool lockstep) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kPeriod(Body::kPeriod);
  constexpr double kLockstepPatience = 0.02;  // s until a state that got no answer is sent again

  StandIn stand_in(scene);
  const Bus bus(loopback_interface(), domain);
  const Reader<Command> commands(bus, command_codec(stand_in.robot().kind));
  const Writer<State> states(bus, state_codec(stand_in.robot().kind));
  Script script;
  for (Clock::time_point due = Clock::now(); stand_in.is_waiting() || !script.has_ended();) {
    if (const std::optional<State> state = stand_in.state()) states.write(*state);
    if (!lockstep) {
      // After a long delay it starts afresh, since the driver could not follow a burst of steps.
      due = std::max(due, Clock::now() - 2 * kPeriod) + kPeriod;
      std::this_thread::sleep_until(due);
    }
    Command command;
    const Received received = commands.take(command, lockstep ? kLockstepPatience : 0);
    stand_in.receive(command, received);
    follow(script, stand_in);
    if (!lockstep || (received != Received::kNothing && stand_in.is_waiting())) stand_in.step();
  }
}

}  // namespace
}  // namespace abreast::unitree

int main(int count, char** given) try {
  using namespace abreast::unitree;
  std::string scene;
  unsigned domain = 0;
  bool lockstep = false;
  for (Words words({given + 1, given + count}); !words.empty();) {
    const std::string word = words.keyword();
    if (word == "--help" || word == "-h") {
      std::fputs(kUsage, stdout);
      return 0;
    }
    if (word == "--domain") {
      domain = words.domain();
    } else if (word == "--lockstep") {
      lockstep = true;
    } else if (word.starts_with('-') || !scene.empty()) {
      throw std::invalid_argument("there is no argument " + word + "; see --help");
    } else {
      scene = word;
    }
  }
  if (scene.empty()) throw std::invalid_argument("name an MJCF scene; see --help");
  run(scene, domain, lockstep);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "abreast-unitree-stand-in: %s\n", error.what());
  return 2;
}
