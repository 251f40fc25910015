// Runs a task of terms: on blocks beside the physics, or in rounds between the user's batch calls.
#pragma once

#include "tasks/programs/linked_recipe.h"
#include "tasks/programs/recipe.h"

namespace abreast::tasks {

class ProgramRunner final : public TaskRunner {
 public:
  // Throws std::invalid_argument if the environment's task is of another kind.
  static ProgramRunner& of(const Environment& environment);

  ProgramRunner(Recipe recipe, TaskStages stages);

  const Recipe& recipe() const { return linked_ ? linked_->recipe() : unlinked_; }
  void set_terms(const TaskTerms& terms);

  const TaskLayout& layout() const override { return layout_; }
  void attach(Episodes& episodes) override;
  bool takes_whole_batch() const override { return recipe().calls_batch; }
  void reset(int worker, Envs envs) override { run(Recipe::kReset, worker, envs); }
  void start(int worker, Envs envs) override { run(Recipe::kStart, worker, envs); }
  void tick(int worker, Envs envs, int repeat, Envs upcoming) override {
    run(Recipe::kTick, worker, envs, repeat, upcoming);
  }
  void finish_step(int worker, Envs envs) override { run(Recipe::kFinishStep, worker, envs); }
  void observe(int worker, Envs envs) override { run(Recipe::kObserve, worker, envs); }
  void observe_restored(int worker, Envs envs) override { run(Recipe::kRestored, worker, envs); }
  void report_diverged(int worker, int env) override;
  bool report_bad_term() override;

  std::size_t record_bytes() const override;
  void write_record(int env, std::byte* record) const override;
  void read_record(int worker, int env, const std::byte* record,
                   std::optional<Random> drawn_from) override;

 private:
  class Batch;

  void link(Recipe recipe);
  void run(Recipe::Stage stage, int worker, Envs envs, int repeat = 1, Envs upcoming = {});
  void run_block(Recipe::Stage stage, int worker, Envs block, int repeat = 1, Envs upcoming = {});
  void run_in_rounds(Recipe::Stage stage, Envs envs, int repeat);

  Recipe unlinked_;
  TaskLayout layout_;  // other terms must keep it
  TaskStages stages_;
  Episodes* episodes_ = nullptr;
  std::unique_ptr<LinkedRecipe> linked_;
  std::vector<std::pair<program::Place, std::size_t>> recorded_;  // with their bytes

  // For batch calls.
  std::unique_ptr<bool[]> mask_;
  std::vector<int> order_;
  std::map<std::string, std::pair<program::Evaluator, std::size_t>> readers_;
  std::map<std::string, std::set<int>> reader_storages_;
  bool call_failed_ = false;
};

}  // namespace abreast::tasks
