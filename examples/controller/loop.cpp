#include "loop.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace {

using Mode = abreast::Supervisor::Mode;
using Seconds = std::chrono::duration<double>;

double now() { return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

}  // namespace

std::vector<double> run_loop(abreast::Supervisor& supervisor, Driver& driver, double period,
                             std::array<double, 3> command, std::size_t ticks) {
  std::vector<double> latencies;
  latencies.reserve(ticks);
  supervisor.request(Mode::kStanding);
  double due = now();
  do {
    std::this_thread::sleep_for(Seconds(due - now()));
    if (supervisor.ready()) supervisor.request(Mode::kPolicy);
    if (latencies.size() == ticks) supervisor.request(Mode::kDamping);
    abreast::Readings readings = driver.read();
    readings.command = command;

    // These robots are read on demand. A real driver passes the time at which its readings arrived.
    const double start = now();
    supervisor.tick(readings, start, start);
    if (supervisor.mode() == Mode::kPolicy) latencies.push_back(1e6 * (now() - start));
    driver.write(supervisor.commands());
    due = std::max(due + period, now());
  } while (supervisor.mode() != Mode::kDamping);
  return latencies;
}
