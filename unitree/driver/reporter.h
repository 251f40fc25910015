// Prints each change of mode and writes the log, on a thread of its own, so that a slow terminal or
// disk never delays a tick.
#pragma once

#include <atomic>
#include <fstream>
#include <thread>

#include "abreast/supervisor.h"

namespace abreast::unitree {

class Reporter {
 public:
  // An empty path means no log.
  Reporter(Supervisor& supervisor, const std::string& log_path);
  ~Reporter();

  // The ticking thread calls this after each tick.
  void note() noexcept;

 private:
  struct Status {
    bool operator==(const Status&) const = default;

    Supervisor::Mode mode;
    Supervisor::Fault fault;
    const char* culprit;
    std::size_t policy;
    bool ready;
  };

  void report();

  Supervisor& supervisor_;
  std::ofstream log_;
  std::array<Status, 64> changes_{};  // a ring
  std::atomic<std::size_t> noted_ = 0, printed_ = 0;
  std::atomic<bool> done_ = false;
  std::thread thread_;
};

}  // namespace abreast::unitree
