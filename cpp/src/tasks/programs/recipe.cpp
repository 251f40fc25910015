#include "tasks/programs/recipe.h"

#include "control/actor_program.h"
#include "control/observation_terms.h"
#include "tasks/embodiment/motors.h"
#include "tasks/embodiment/reward_terms.h"
#include "tasks/embodiment/sensors.h"
#include "tasks/programs/declarations.h"
#include "tasks/programs/own_terms.h"

namespace abreast::tasks {
namespace {

using control::Group, control::in_group;

class RecipeWriter {
 public:
  RecipeWriter(Recipe& recipe, const TaskStages& stages, const TaskTerms& terms, Engine& engine,
               const EnvironmentOptions& options)
      : recipe_(recipe),
        variables_(recipe.variables),
        robot_(*recipe.robot),
        stages_(stages),
        terms_(terms),
        engine_(engine),
        repeats_(options.action_repeat > 1),
        own_(recipe),
        motors_(robot_, variables_),
        sensors_(robot_, variables_, readings_in_use()) {}

  void write() {
    find_assigned();
    // Without repeats or calls, a block's whole step is one routine.
    const bool fused = !repeats_ && !recipe_.calls_batch;
    write(Recipe::kTick, [&](RoutineBuilder& routine) {
      tick(routine);
      if (fused) finish_step(routine);
      if (fused) observe(routine);
    });
    if (!fused) write(Recipe::kFinishStep, [&](RoutineBuilder& routine) { finish_step(routine); });
    if (!fused) write(Recipe::kObserve, [&](RoutineBuilder& routine) { observe(routine); });
    write(Recipe::kStart, [&](RoutineBuilder& routine) {
      start(routine);
      if (fused) observe(routine);
    });
    write(Recipe::kReset, [&](RoutineBuilder& routine) { reset(routine); });
    write(Recipe::kDiverged, [&](RoutineBuilder& routine) { report_state(routine.view()); });
    if (stages_.draw_parameters)
      write(Recipe::kRedraw,
            [&](RoutineBuilder& routine) { stages_.draw_parameters(routine.view()); });
    // A call may read anything.
    if (!recipe_.calls_batch) drop_unread();
    write(Recipe::kRestored, [&](RoutineBuilder& routine) { observe(routine); });
    write_actor_program();
  }

 private:
  template <class Body>
  void write(Recipe::Stage stage, Body body) {
    RoutineBuilder routine(variables_);
    body(routine);
    recipe_.routines[stage] = routine.finish();
  }

  void drop_unread() {
    std::vector<Program*> programs;
    for (Routine& routine : recipe_.routines) {
      for (Step& step : routine) {
        programs.push_back(&step.program);
        if (step.kind == Step::kRobotCall)
          variables_.stored.at(step.variable).is_read_elsewhere = true;
      }
    }
    variables_.drop_unread(programs);
  }

  std::set<std::string> readings_in_use() const {
    std::set<std::string> names = terms_.batch.actor_reads;
    if (!stages_.is_locomotion) {
      for (const auto& [name, size] : Sensors::frame_layout(robot_)) names.insert(name);
      return names;
    }
    Variables trial = variables_;
    for (auto& [name, variable] : trial.stored) {
      if (variable.kind == Variable::kMemory) variable.kind = Variable::kCache;
    }
    View view(trial);
    control::advance_clock_and_filter({view, robot_.settings.control, Group::kActor});
    Values all = robot_.drive.targets(view, view["action"]);
    append(all, built_in_terms(view, Group::kActor));
    built_in_terms(view, Group::kCritic);
    for (const std::string& name : terms_.batch.actor_reads) append(all, view[name]);
    for (const Term& term : terms_.observations)
      append(all, OwnTerms(own_).values(view, "observations", term));
    trial.declare("all", Variable::kExternal, {all.size()});
    view.set("all", all);
    Program program = view.finish();
    trial.drop_unread(std::array{&program});
    for (const Program::Input& port : program.inputs) names.insert(port.name);
    return names;
  }

  // What the user's reset and update set decides what a reset must undo, and a record must hold.
  void find_assigned() {
    View trial(variables_);
    std::set<std::string> names = terms_.batch.writes;
    for (const Term* term : {&terms_.reset, &terms_.update}) {
      for (const std::string& name : own_.assign(trial, *term)) names.insert(name);
    }
    for (const std::string& name : names) {
      if (name.starts_with("params.") || (name.starts_with("sim.") && name.ends_with("_applied")))
        recipe_.recorded.push_back(name);
    }
  }

  void clear_actions(View& view) const {
    for (const char* name : {"given_action", "action", "previous_action"})
      view.set(name, Values(robot_.drive.size));
    view.set("ticks", {0});
  }

  void reset(RoutineBuilder& routine) {
    for (const std::string& name : recipe_.recorded) {
      if (name.starts_with("params.")) routine.view().set(name, nominal_parameter(engine_, name));
    }
    routine.cut();
    clear_actions(routine.view());
    for (const auto& stage : {stages_.before_reset, stages_.draw_parameters}) {
      if (stage) stage(routine.view());
    }
    if (stages_.reset) stages_.reset(routine);
    routine.call(terms_.batch.reset);
    own_.assign(routine.view(), terms_.reset);
    motors_.draw(routine.view());
    sensors_.draw(routine.view());
  }

  void start(RoutineBuilder& routine) {
    motors_.hold(routine.view());
    routine.add({Step::kMeasure});
    clear_actions(routine.view());
    routine.view().set("failed", {0});
    measure(routine.view(), robot_, false);
    sense(routine.view(), false);
    motors_.start(routine.view());
    observe_built_in(routine);
    report_state(routine.view());
  }

  void tick(RoutineBuilder& routine) {
    motors_.act(routine.view());
    sensors_.ask_for_sample(routine.view());
    if (stages_.before_physics) stages_.before_physics(routine.view());
    routine.add({Step::kPhysics});
    routine.view().set("ticks", {routine.view()["ticks"][0] + 1});
    routine.view().set("failed", {0});
    measure(routine.view(), robot_, true);
    Scores scores(recipe_, repeats_);
    if (stages_.after_physics) stages_.after_physics(routine, scores);
    sense(routine.view(), true);
    if (!stages_.is_locomotion) score(routine, scores);
    update(routine);
    observe_built_in(routine);
    report_command(routine.view());
  }

  void finish_step(RoutineBuilder& routine) {
    Scores scores(recipe_, false);
    if (stages_.is_locomotion) score(routine, scores);
  }

  void sense(View& view, bool stepped) const {
    view.set("first", {stepped ? 0.0 : 1.0});
    sensors_.sense(view, stepped);
    for (const Group group : {Group::kActor, Group::kCritic})
      control::advance_clock_and_filter({view, robot_.settings.control, group});
  }

  // Terminations come first, so that a reward can depend on them.
  void score(RoutineBuilder& routine, Scores& scores) {
    routine.call(terms_.batch.terminations);
    for (const Term& term : terms_.terminations)
      Scores::terminate(routine.view(), own_.truth(routine.view(), "terminations", term));
    routine.call(terms_.batch.rewards);
    View& view = routine.view();
    for (const Term& term : terms_.rewards)
      Scores::add_reward(
          view, scores.put_reward_part(view, term.name, own_.finite_value(view, "rewards", term)));
    for (const Term& term : terms_.metrics)
      scores.put_info(view, term.name, own_.values(view, "metrics", term));
  }

  void update(RoutineBuilder& routine) {
    routine.call(terms_.batch.update);
    // Even an empty round makes the derived fields follow what the call wrote.
    if (terms_.batch.update) routine.add({Step::kProgram});
    const std::vector<std::string> assigned = own_.assign(routine.view(), terms_.update);
    // Derived fields must follow a change of the simulator.
    if (std::ranges::any_of(assigned,
                            [](const std::string& name) { return !name.starts_with("state."); }))
      routine.cut();
  }

  const std::vector<TermSettings>& settings_of(Group group) const {
    return group == Group::kActor ? robot_.settings.control.terms : robot_.settings.critic_terms;
  }

  Values built_in_terms(View& view, Group group) const {
    Values all;
    for (const TermSettings& term : settings_of(group)) {
      const std::string name(control::observation_kind(term).name);
      append(all, control::with_history(view, in_group(group, "history." + name), term,
                                        view[in_group(group, name)]));
    }
    return all;
  }

  void observe_built_in(RoutineBuilder& routine) const {
    for (const Group group : {Group::kActor, Group::kCritic}) built_in_terms(routine.view(), group);
    if (stages_.after_terms) stages_.after_terms(routine);
  }

  void observe(RoutineBuilder& routine) {
    routine.call(terms_.batch.observe);
    observe(routine.view(), Group::kActor, stages_.observations, terms_.observations);
    observe(routine.view(), Group::kCritic, stages_.critic_observations,
            terms_.critic_observations);
  }

  void observe(View& view, Group group, const std::vector<Term>& fixed,
               const std::vector<Term>& own) {
    const bool actor = group == Group::kActor;
    std::vector<ObservationTerm> described;
    Values all;
    const auto add = [&](ObservationTerm term, const Values& values) {
      require(std::ranges::count(described, term.name, &ObservationTerm::name) == 0,
              "two observation terms are called '" + term.name + "'");
      term.size = values.size();
      described.push_back(std::move(term));
      append(all, values);
    };
    for (const TermSettings& term : settings_of(group)) {
      const control::ObservationKind& kind = control::observation_kind(term);
      add({term.name, 0, std::string(kind.unit), kind.privileged},
          view[in_group(group, "history." + term.name)]);
    }
    for (const Term& term : fixed) add({term.name, 0, "", true}, term.function(view));
    const std::size_t built_in = all.size();
    for (const Term& term : own)
      add({term.name, 0, "", true},
          own_.values(view, actor ? "observations" : "critic_observations", term));
    require(!actor || !all.empty(), "the actor has no observation terms");
    recipe_.layout.own_sizes[actor ? 0 : 1] = all.size() - built_in;
    (actor ? recipe_.layout.terms : recipe_.layout.critic_terms) = std::move(described);
    variables_.declare(in_group(group, "observation"), Variable::kExternal, {all.size()});
    view.set(in_group(group, "observation"), all);
  }

  void report_command(View& view) const {
    if (stages_.is_locomotion) view.set("info.command", view["state.command"]);
  }

  // The infos of a robot that did not step.
  void report_state(View& view) const {
    for (const InfoField& info : recipe_.layout.infos)
      view.set("info." + info.name, Values(element_count(info.shape)));
    report_command(view);
  }

  void write_actor_program() {
    control::OwnActor own{.unknowable = terms_.batch.writes, .terms = stages_.observations};
    own.terms.insert(own.terms.end(), terms_.observations.begin(), terms_.observations.end());
    if (stages_.is_locomotion && own.terms.empty()) return;
    // As in simulation, a value that is not finite is left out.
    own.advance_state = [&](View& view) {
      view.when(
          view["first"][0], [&] { own_.assign(view, terms_.reset); },
          [&] { own_.assign(view, terms_.update); });
    };
    const ControlSettings& control = robot_.settings.control;
    recipe_.actor = control::make_actor_program(variables_, control, robot_.drive, own);
    for (const control::ActorTerm& term : control::actor_terms(recipe_.actor->observe, control))
      std::ranges::find(recipe_.layout.terms, term.settings.name, &ObservationTerm::name)
          ->privileged = term.supplied;
  }

  Recipe& recipe_;
  Variables& variables_;
  const Embodiment& robot_;
  const TaskStages& stages_;
  const TaskTerms& terms_;
  Engine& engine_;
  bool repeats_;
  OwnTerms own_;
  Motors motors_;
  Sensors sensors_;
};

}  // namespace

void Scores::put_info(View& view, const std::string& name, const Values& values, bool adds_up) {
  const std::string variable = "info." + name;
  std::vector<InfoField>& infos = recipe_.layout.infos;
  require(std::ranges::count(infos, name, &InfoField::name) == 0,
          "two terms give the info '" + name + "'");
  infos.push_back({name,
                   values.size() == 1 ? std::vector<std::size_t>() : std::vector{values.size()},
                   false, adds_up});
  view.variables().declare(variable, Variable::kExternal, {values.size()});
  view.set(variable, values);
}

Value Scores::put_reward_part(View& view, const std::string& name, Value part) {
  const std::string variable = "info.reward_" + name;
  view.variables().declare(variable, Variable::kExternal, {1});
  const Value total =
      repeats_ ? math::select(view["repeat"][0] > 1, view[variable][0] + part, part) : part;
  put_info(view, "reward_" + name, {total}, true);
  return part;
}

void Scores::add_reward(View& view, Value reward) {
  view.set("reward", {view["reward"][0] + reward});
}

void Scores::terminate(View& view, Value holds) {
  view.set("failed", {view["failed"][0] || holds});
  view.set("terminated", view["failed"]);
}

Recipe make_recipe(const std::shared_ptr<const Embodiment>& robot, const TaskStages& stages,
                   const TaskTerms& terms, Engine& engine, const EnvironmentOptions& options) {
  Recipe recipe;
  recipe.robot = robot;
  recipe.on_bad_term = terms.on_bad_term;
  const BatchCalls& calls = terms.batch;
  recipe.calls_batch =
      calls.reset || calls.terminations || calls.rewards || calls.update || calls.observe;
  declare_variables(recipe, stages, terms, engine);
  RecipeWriter(recipe, stages, terms, engine, options).write();
  lay_out_memory(recipe, stages);
  return recipe;
}

}  // namespace abreast::tasks
