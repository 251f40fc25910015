// Where each variable of a recipe lies: in the simulator, the results, the memory or the probe.
#pragma once

#include "program/evaluator.h"
#include "tasks/episodes.h"
#include "tasks/programs/routine.h"

namespace abreast::tasks {

class Placement {
 public:
  // One thread's scratch.
  struct alignas(kAlignment) Worker {
    std::vector<LaneRow> lanes;
    ReadoutRows readouts;
    double repeat = 1;
  };

  Placement(const Recipe& recipe, Episodes& episodes);

  // Gives the variable a place if it has none. A storage's number never changes.
  program::Place place(const std::string& variable);
  std::size_t storage_count() const { return sources_.size(); }
  // Of a variable on lanes: its first row, or -1 if no program has asked for it.
  int lane_row(const std::string& variable) const;
  std::size_t lane_rows() const { return lane_rows_; }

  // The storage as it is now, for these robots. `worker` may be null for the memory, the
  // transients and the simulator's own rows.
  program::Storage locate(int storage, Worker* worker, const int* envs) const noexcept;
  // One robot's values of a variable that does not lie in a worker's scratch.
  double* row(program::Place place, int env) const noexcept;

 private:
  struct Source {
    enum Kind {
      kMemory,
      kTransients,
      kLanes,
      kProgress,
      kRepeat,
      kReward,
      kInfo,
      kObservation,
      kState,
      kReadout,
      kParameter
    };
    Kind kind;
    std::size_t index = 0, stride = 0;
    std::string name{};
    std::vector<double> nominal{};
  };

  program::Place find(const std::string& variable);
  int add(Source source);

  const Recipe& recipe_;
  Episodes& episodes_;
  std::vector<Source> sources_;
  std::map<std::string, program::Place> places_;
  std::size_t lane_rows_ = 0, transient_size_ = 0;
  std::shared_ptr<std::byte> transients_;
};

}  // namespace abreast::tasks
