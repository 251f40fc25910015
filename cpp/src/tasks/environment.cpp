#include "abreast/environment.h"

#include "tasks/episodes.h"

namespace abreast {
namespace {

// A task that is told to terminate may pay its alive bonus on every step.
TaskSettings under(const EnvironmentOptions& options, TaskSettings settings) {
  const auto terminates = settings.find("terminate_when_unhealthy");
  if (options.fixed_horizon && terminates != settings.end()) terminates->second = 0.0;
  return settings;
}

}  // namespace

Environment::Environment(const std::string& task, const Model& model, const TaskSettings& settings,
                         const EnvironmentOptions& options) {
  std::unique_ptr<Task> made = make_listed_task(task, model.data(), under(options, settings));
  auto engine =
      std::make_shared<Engine>(model, options.simulator, Episodes::bytes_per_env(*made, options));
  episodes_ =
      std::make_unique<Episodes>(std::move(engine), make_robot_runner(std::move(made)), options);
}

Environment::Environment(std::unique_ptr<Episodes> episodes) : episodes_(std::move(episodes)) {}
Environment::Environment(Environment&& other) noexcept = default;
Environment& Environment::operator=(Environment&& other) noexcept = default;
Environment::~Environment() = default;

Simulator Environment::simulator() const { return Simulator(episodes_->engine()); }
const EnvironmentOptions& Environment::options() const { return episodes_->options(); }
int Environment::frame_skip() const { return episodes_->task().frame_skip; }
const std::vector<ObservationTerm>& Environment::observation_terms() const {
  return episodes_->task().terms;
}
std::size_t Environment::observation_size() const {
  return episodes_->results().size(Results::kActor);
}
const std::vector<ObservationTerm>& Environment::critic_terms() const {
  return episodes_->task().critic_terms;
}
std::size_t Environment::critic_size() const { return episodes_->results().size(Results::kCritic); }
const std::vector<InfoField>& Environment::info_fields() const { return episodes_->task().infos; }
const std::vector<std::array<double, 2>>& Environment::action_bounds() const {
  return episodes_->action_bounds();
}

Status Environment::reset(Transition& result, const ResetOptions& options) {
  const Engine::RequiredClaim claim(*episodes_->engine());
  return episodes_->reset(result, options);
}

Status Environment::step(std::span<const float> actions, Transition& result,
                         InterruptCheck interrupted) noexcept {
  const Engine::Claim claim(*episodes_->engine());
  return claim ? episodes_->step(actions, result, interrupted) : Status::kBusy;
}

Status Environment::step(std::span<const double> actions, Transition& result,
                         InterruptCheck interrupted) noexcept {
  const Engine::Claim claim(*episodes_->engine());
  return claim ? episodes_->step(actions, result, interrupted) : Status::kBusy;
}

std::shared_ptr<const std::byte> Environment::observation() const {
  const Engine::RequiredClaim claim(*episodes_->engine());
  return episodes_->results().latest();
}

std::shared_ptr<const std::byte> Environment::critic_observation() const {
  return episodes_->results().critic_part(observation());
}

void Environment::end_episodes(std::span<const bool> mask) {
  const Engine::RequiredClaim claim(*episodes_->engine());
  episodes_->end_episodes(mask);
}

Field Environment::task_state(std::string_view name) const {
  const Engine::RequiredClaim claim(*episodes_->engine());
  return episodes_->task_state(name);
}

void Environment::set_task_state(std::string_view name, std::span<const double> values) {
  const Engine::RequiredClaim claim(*episodes_->engine());
  episodes_->set_task_state(name, values);
}

void Environment::set_state(std::span<const double> qpos, std::span<const double> qvel) {
  set_state(qpos, qvel, {});
}

void Environment::set_state(std::span<const double> qpos, std::span<const double> qvel,
                            std::span<const bool> mask) {
  const Engine::RequiredClaim claim(*episodes_->engine());
  episodes_->set_state(qpos, qvel, mask);
}

void Environment::set_start_state(std::span<const double> qpos, std::span<const double> qvel) {
  const Engine::RequiredClaim claim(*episodes_->engine());
  episodes_->set_start_state(qpos, qvel);
}

std::vector<double> Environment::scored_xpos() const {
  const Engine::RequiredClaim claim(*episodes_->engine());
  return episodes_->scored_xpos();
}

std::string Environment::snapshot() const {
  const Engine::RequiredClaim claim(*episodes_->engine());
  Snapshot snapshot(episodes_->engine()->num_envs());
  std::array<std::string, 2> observations;
  episodes_->save(snapshot, observations);
  return snapshot.serialize();
}

void Environment::restore(std::string_view snapshot) {
  const Engine::RequiredClaim claim(*episodes_->engine());
  episodes_->load(Snapshot::parse(snapshot, episodes_->engine()->num_envs()));
}

}  // namespace abreast
