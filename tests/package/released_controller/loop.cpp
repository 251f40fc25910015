#include "loop.h"

#include <chrono>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;

// The last safe command bridges a dropped reading, but cannot keep a robot up for long.
constexpr int kMostFaultsInARow = 5;

}  // namespace

LoopRecord run_loop(abreast::Controller& controller, Driver& driver, std::array<double, 3> command,
                    std::size_t ticks) {
  LoopRecord record;
  record.latencies.reserve(ticks);
  const auto period =
      std::chrono::round<Clock::duration>(std::chrono::duration<double>(controller.period()));
  Clock::time_point deadline = Clock::now();
  for (int faults_in_a_row = 0; record.latencies.size() < ticks && !record.gave_up;) {
    deadline += period;
    abreast::Readings readings = driver.read();
    readings.command = command;

    const Clock::time_point start = Clock::now();
    const bool good = controller.tick(readings) == abreast::TickStatus::kOk;
    const std::chrono::duration<double, std::micro> latency = Clock::now() - start;

    faults_in_a_row = good ? 0 : faults_in_a_row + 1;
    record.gave_up = faults_in_a_row > kMostFaultsInARow;
    // A drive keeps to its last command, which must not be a torque or a stride. After a reset,
    // commands only damp.
    if (record.gave_up || record.latencies.size() + 1 == ticks) controller.reset();
    driver.write(controller.commands());

    record.latencies.push_back(latency.count());
    record.faults += good ? 0 : 1;
    // After a late tick, start afresh: catching up would run the policy faster than it was trained.
    if (const Clock::time_point now = Clock::now(); now > deadline) {
      ++record.missed_deadlines;
      deadline = now;
    }
    std::this_thread::sleep_until(deadline);
  }
  return record;
}
