#include "tasks/programs/program_runner.h"

#include <cstring>
#include <utility>

#include "program/nodes.h"
#include "tasks/programs/own_terms.h"

namespace abreast::tasks {
namespace {

// For each parameter that a routine sets, which of its values.
std::map<std::string, std::set<std::size_t>> set_parameters(const Recipe& recipe) {
  std::map<std::string, std::set<std::size_t>> parameters;
  for (const Step& step : recipe.routines[Recipe::kReset]) {
    const Program& program = step.program;
    for (const auto& [name, nodes] : program.outputs) {
      for (std::size_t i = 0; name.starts_with("params.") && i < nodes.size(); ++i) {
        if (program.nodes[nodes[i]].op != Op::kInput)
          parameters[name.substr(name.find('.') + 1)].insert(i);
      }
    }
  }
  return parameters;
}

bool have_same_sizes(const std::vector<ObservationTerm>& a, const std::vector<ObservationTerm>& b) {
  return std::ranges::equal(
      a, b, [](const auto& x, const auto& y) { return x.name == y.name && x.size == y.size; });
}

}  // namespace

class ProgramRunner::Batch final : public BatchView {
 public:
  explicit Batch(ProgramRunner& runner)
      : runner_(runner),
        engine_(runner.episodes_->engine()),
        placement_(runner.linked_->placement()) {}

  Simulator simulator() const override { return Simulator(engine_); }
  std::span<const bool> mask() const override { return {runner_.mask_.get(), envs()}; }

  Field read(const std::string& name) override {
    const auto& [evaluator, size] = reader(name);
    Field field{allocate_aligned(envs() * size * sizeof(double)),
                Field::Type::kFloat64,
                {envs(), size},
                false};
    const std::shared_ptr<std::byte> registers =
        allocate_aligned(evaluator.registers_size() * sizeof(double));
    std::vector<program::Storage> storages(kFirstPlaced + placement_.storage_count());
    Placement::Worker unused;
    engine_->for_each_block(0, engine_->num_envs(), [&](Block block) {
      storages[0] = {field.data.get(), size, block.envs};
      for (const int storage : runner_.reader_storages_[name])
        storages[kFirstPlaced + storage] = placement_.locate(storage, &unused, block.envs);
      evaluator.run(reinterpret_cast<double*>(registers.get()), storages.data(), {block.count});
    });
    return field;
  }

  void write(const std::string& name, std::span<const double> rows) override {
    const Variable& variable = runner_.recipe().variables.at(name);
    const std::size_t size = variable.size();
    require(variable.kind != Variable::kExternal, "'" + name + "' is not the task's own");
    require(rows.size() == envs() * size,
            "'" + name + "' has " + std::to_string(size) + " values for each robot");
    const program::Place place = placement_.place(name);
    for (int env = 0; env < engine_->num_envs(); ++env) {
      if (mask()[env]) std::copy_n(rows.data() + env * size, size, placement_.row(place, env));
    }
  }

 private:
  static constexpr int kFirstPlaced = 1;  // the result has the storage before

  std::size_t envs() const { return engine_->num_envs(); }

  const std::pair<program::Evaluator, std::size_t>& reader(const std::string& name) {
    if (const auto known = runner_.readers_.find(name); known != runner_.readers_.end())
      return known->second;
    Variables variables = runner_.recipe().variables;
    View view(variables);
    pass_on(view, "answer", view[name]);
    const auto input = [&](const std::string& port) {
      const bool lasts = variables.at(port).kind != Variable::kExternal ||
                         variables.at(port).is_live_field || port.starts_with("random.") ||
                         port.starts_with("params.");
      require(lasts, "a batch call cannot read '" + port + "'");
      const program::Place place = placement_.place(port);
      runner_.reader_storages_[name].insert(place.storage);
      return program::Place{kFirstPlaced + place.storage, place.offset};
    };
    const auto output = [](const std::string& /*port*/) { return program::Place{0, 0}; };
    program::Evaluator evaluator(view.finish(), input, output, engine_->lanes());
    return runner_.readers_.try_emplace(name, std::move(evaluator), view["answer"].size())
        .first->second;
  }

  ProgramRunner& runner_;
  const std::shared_ptr<Engine>& engine_;
  Placement& placement_;
};

ProgramRunner& ProgramRunner::of(const Environment& environment) {
  auto* runner = dynamic_cast<ProgramRunner*>(&environment.episodes().runner());
  require(runner != nullptr, "this task is not made of terms");
  return *runner;
}

ProgramRunner::ProgramRunner(Recipe recipe, TaskStages stages)
    : unlinked_(std::move(recipe)), layout_(unlinked_.layout), stages_(std::move(stages)) {}

void ProgramRunner::attach(Episodes& episodes) {
  episodes_ = &episodes;
  Engine& engine = *episodes.engine();
  if (const auto parameters = set_parameters(unlinked_); !parameters.empty()) {
    engine.prepare_scratch([&](ModelData& example) {
      for (const auto& [name, indices] : parameters) {
        const ParameterKind::Places places = parameter_kind(name).places(example);
        for (const std::size_t i : indices) {
          if (places[i] != nullptr) *places[i] = 1.0625 * *places[i] + 0x1p-10;
        }
      }
    });
  }
  mask_ = std::make_unique<bool[]>(engine.num_envs());
  order_.resize(engine.num_envs());
  link(std::move(unlinked_));
}

void ProgramRunner::link(Recipe recipe) {
  linked_ = std::make_unique<LinkedRecipe>(std::move(recipe), *episodes_);
  readers_.clear();
  reader_storages_.clear();
  recorded_.clear();
  for (const std::string& name : linked_->recipe().recorded) {
    recorded_.emplace_back(linked_->placement().place(name),
                           linked_->recipe().variables.at(name).size() * sizeof(double));
  }
}

void ProgramRunner::set_terms(const TaskTerms& terms) {
  episodes_->refuse_reentry();
  const Recipe& old = recipe();
  Recipe fresh = make_recipe(old.robot, stages_, terms, *episodes_->engine(), episodes_->options());
  const auto same_info = [](const InfoField& a, const InfoField& b) {
    return a.name == b.name && a.shape == b.shape;
  };
  require(have_same_sizes(fresh.layout.terms, layout_.terms) &&
              have_same_sizes(fresh.layout.critic_terms, layout_.critic_terms) &&
              std::ranges::equal(fresh.layout.infos, layout_.infos, same_info) &&
              fresh.memory_places == old.memory_places && fresh.recorded == old.recorded,
          "the task's terms have changed their sizes, or what they remember or set: make a new "
          "environment");
  link(std::move(fresh));
}

void ProgramRunner::run(Recipe::Stage stage, int worker, Envs envs, int repeat, Envs upcoming) {
  takes_whole_batch() ? run_in_rounds(stage, envs, repeat)
                      : run_block(stage, worker, envs, repeat, upcoming);
}

void ProgramRunner::run_block(Recipe::Stage stage, int worker, Envs block, int repeat,
                              Envs upcoming) {
  linked_->run(stage, 0, recipe().routines[stage].size(), worker, block, repeat, upcoming);
}

// The threads share out the steps up to each batch call, and this thread then makes the call.
void ProgramRunner::run_in_rounds(Recipe::Stage stage, Envs envs, int repeat) {
  Engine& engine = *episodes_->engine();
  std::fill_n(mask_.get(), engine.num_envs(), false);
  for (const int env : envs) mask_[env] = true;
  const Routine& routine = recipe().routines[stage];
  for (std::size_t first = 0; first < routine.size() && !engine.stopping();) {
    if (routine[first].kind == Step::kBatchCall) {
      Batch batch(*this);
      const Engine::Loan loan(engine);
      call_failed_ |= !routine[first++].batch_call(batch);
      continue;
    }
    std::size_t end = first;
    while (end < routine.size() && routine[end].kind != Step::kBatchCall) ++end;
    engine.advance(episodes_->interrupt_check(), [&](int worker, int low, int high) {
      int count = 0;
      for (int env = low; env < high; ++env) {
        if (mask_[env]) order_[low + count++] = env;
      }
      const std::span<int> chosen(order_.data() + low, count);
      if (stage == Recipe::kTick && first == 0) engine.group_by_contacts(chosen);
      for (int at = 0; at < count; at += engine.lanes())
        linked_->run(stage, first, end, worker,
                     chosen.subspan(at, std::min(engine.lanes(), count - at)), repeat);
      if (stage != Recipe::kTick) return;
      for (const int env : chosen) mask_[env] = !episodes_->results().flag(Results::kDiverged, env);
    });
    first = end;
  }
}

void ProgramRunner::report_diverged(int worker, int env) {
  episodes_->results().repeat_observation(env);
  run_block(Recipe::kDiverged, worker, {&env, 1});
}

bool ProgramRunner::report_bad_term() {
  const LinkedRecipe::Fault fault = linked_->take_fault();
  if (!std::exchange(call_failed_, false) && fault.term == 0) return false;
  std::string cause = "a batch call failed";
  if (fault.term > 0)
    cause = describe_fault(recipe().checked_terms[fault.term - 1], fault.value, fault.env);
  if (fault.term < 0) {
    cause = "the parameters that the task set leave a joint of environment " +
            std::to_string(fault.env) + " without mass";
  }
  if (recipe().on_bad_term) recipe().on_bad_term(cause);
  return true;
}

std::size_t ProgramRunner::record_bytes() const {
  std::size_t total = 0;
  for (const auto& [place, bytes] : recorded_) total += bytes;
  return total;
}

void ProgramRunner::write_record(int env, std::byte* record) const {
  for (const auto& [place, bytes] : recorded_)
    record = std::copy_n(reinterpret_cast<const std::byte*>(linked_->placement().row(place, env)),
                         bytes, record);
}

// Parameters are dear to adopt, so that is done only where the robot in this place had others.
void ProgramRunner::read_record(int worker, int env, const std::byte* record,
                                std::optional<Random> drawn_from) {
  bool other_parameters = false;
  for (std::size_t i = 0; i < recorded_.size(); record += recorded_[i++].second) {
    const auto& [place, bytes] = recorded_[i];
    double* row = linked_->placement().row(place, env);
    other_parameters |=
        recipe().recorded[i].starts_with("params.") && std::memcmp(row, record, bytes) != 0;
    std::memcpy(row, record, bytes);
  }
  if (other_parameters) linked_->adopt_parameters(worker, env);
  if (!drawn_from) return;
  episodes_->progress(env).random = *drawn_from;
  run_block(Recipe::kRedraw, worker, {&env, 1});
}

Environment make_environment(const std::shared_ptr<const Embodiment>& robot, TaskStages stages,
                             const TaskTerms& terms, const EnvironmentOptions& options) {
  // The recipe needs the engine's plan, so at first there is only a guess at the task's memory.
  constexpr std::size_t kUsualBytes = 2048;
  auto engine = std::make_shared<Engine>(robot->scene, options.simulator, kUsualBytes);
  Recipe recipe = make_recipe(robot, stages, terms, *engine, options);
  require_memory(static_cast<double>(engine->num_envs()) *
                     static_cast<double>(Episodes::bytes_per_env(recipe.layout, options)),
                 "num_envs=" + std::to_string(engine->num_envs()));
  auto runner = std::make_unique<ProgramRunner>(std::move(recipe), std::move(stages));
  return Environment(std::make_unique<Episodes>(std::move(engine), std::move(runner), options));
}

}  // namespace abreast::tasks
