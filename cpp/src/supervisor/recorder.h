// What a supervisor's log holds.
#pragma once

#include "supervisor/bound_policy.h"
#include "supervisor/ring_log.h"

namespace abreast::supervisor {

class Recorder {
 public:
  Recorder(const std::vector<BoundPolicy>& policies, const std::vector<std::string>& joint_names,
           const std::vector<std::string>& foot_names, std::size_t rows);

  // Adds a row for the tick that `supervisor` has just made. `controller` is its policy's.
  void record(const Supervisor& supervisor, const Controller& controller, const Readings& readings,
              double now, double age) noexcept;
  void write(std::ostream& file) { log_.write(file); }

 private:
  RingLog log_;
  std::vector<double> column_;
};

}  // namespace abreast::supervisor
