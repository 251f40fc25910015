// A recipe whose programs are scheduled and placed, with each thread's scratch. It runs blocks.
#pragma once

#include "tasks/programs/placement.h"

namespace abreast::tasks {

class LinkedRecipe {
 public:
  // A term's value that was not valid.
  struct Fault {
    int term = 0;  // from 1
    int env = 0;
    double value = 0;
  };

  LinkedRecipe(Recipe recipe, Episodes& episodes);
  LinkedRecipe(const LinkedRecipe&) = delete;
  LinkedRecipe& operator=(const LinkedRecipe&) = delete;

  const Recipe& recipe() const { return recipe_; }
  Placement& placement() { return placement_; }

  // Runs a routine's steps from `first` up to `end`, of which none is a batch call. The memory of
  // `upcoming` is fetched meanwhile.
  void run(Recipe::Stage stage, std::size_t first, std::size_t end, int worker, Envs block,
           int repeat = 1, Envs upcoming = {}) noexcept;
  // Makes the kernel follow the parameters that were written for a robot.
  void adopt_parameters(int worker, int env) noexcept;
  // That of the first robot since the last call, if any.
  Fault take_fault() noexcept;

 private:
  struct LinkedStep {
    std::optional<program::Evaluator> evaluator;
    std::vector<int> storages;
    // The derived fields that it reads. Forces are computed in float64, as for Simulator.
    std::vector<Readout> poses, forces;
    bool sets_parameters = false;
    int terminated = -1, truncated = -1, fault = -1;  // rows of the lanes, if it sets them
    program::Place call_row{};
  };

  struct Worker : Placement::Worker {
    std::shared_ptr<std::byte> registers;
    std::vector<program::Storage> storages;
    Probe probe;
    Fault fault;
  };

  LinkedStep link(const Step& step);
  void choose_gauges();
  void equip(Worker& worker) const;
  void compute_readouts(const LinkedStep& step, int worker, Envs block) noexcept;
  void evaluate(const LinkedStep& step, int worker, Envs block, unsigned skipped) noexcept;
  unsigned simulate(int worker, Envs block, Envs upcoming) noexcept;

  Recipe recipe_;
  Episodes& episodes_;
  Engine& engine_;
  Placement placement_;
  std::array<std::vector<LinkedStep>, Recipe::kStageCount> routines_;
  std::vector<Gauge> gauges_;
  std::vector<Worker> workers_;
};

}  // namespace abreast::tasks
