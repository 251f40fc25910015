#include "abreast/simulator.h"

#include <stdexcept>

#include "physics/engine.h"

namespace abreast {

Simulator::Simulator(const Model& model, const SimulatorOptions& options)
    : engine_(std::make_shared<Engine>(model, options)) {}

const Model& Simulator::model() const { return engine_->model(); }
const SimulatorOptions& Simulator::options() const { return engine_->options(); }
int Simulator::num_envs() const { return engine_->num_envs(); }

Field Simulator::field(std::string_view name) {
  const Engine::RequiredClaim claim(*engine_);
  if (std::optional<Field> live = engine_->state().view(name)) return *std::move(live);
  if (const std::optional<Readout> readout = find_readout(name)) return engine_->derived(*readout);
  throw std::invalid_argument("a simulator has no field '" + std::string(name) + "'");
}

std::vector<std::string> Simulator::parameter_names() { return ParameterStore::names(); }

Field Simulator::parameter(std::string_view name) const {
  const Engine::RequiredClaim claim(*engine_);
  return engine_->parameters().get(name);
}

std::vector<std::size_t> Simulator::parameter_shape(std::string_view name) const {
  return engine_->parameters().shape(name);
}

void Simulator::set_parameter(std::string_view name, std::span<const double> values,
                              std::span<const bool> mask) {
  const Engine::RequiredClaim claim(*engine_);
  engine_->set_parameter(name, values, mask);
}

Status Simulator::step(long long steps, InterruptCheck interrupted) noexcept {
  const Engine::Claim claim(*engine_);
  return claim ? engine_->step_all(steps, interrupted) : Status::kBusy;
}

std::string Simulator::take_divergence() {
  const Engine::Claim claim(*engine_);
  return claim ? engine_->take_divergence() : std::string();
}

void Simulator::forward() {
  const Engine::RequiredClaim claim(*engine_);
  engine_->accept_state();
}

void Simulator::reset(std::span<const bool> mask, std::optional<int> keyframe) {
  const Engine::RequiredClaim claim(*engine_);
  engine_->check_mask(mask);
  const std::vector<Keyframe>& keyframes = model().data().keyframes;
  if (keyframe && (*keyframe < 0 || *keyframe >= std::ssize(keyframes))) {
    throw std::invalid_argument("there is no keyframe " + std::to_string(*keyframe) +
                                "; the model has " + std::to_string(keyframes.size()));
  }
  for (int env = 0; env < num_envs(); ++env) {
    if (mask.empty() || mask[env])
      engine_->state().reset(env, keyframe ? &keyframes[*keyframe] : nullptr);
  }
  if (std::ranges::all_of(mask, std::identity())) engine_->mend();
  engine_->accept_state();
}

int Simulator::find_keyframe(std::string_view name) const {
  const std::vector<Keyframe>& keyframes = model().data().keyframes;
  std::string names;
  for (std::size_t i = 0; i < keyframes.size(); ++i) {
    if (keyframes[i].name == name) return static_cast<int>(i);
    names += " '" + keyframes[i].name + "'";
  }
  throw std::invalid_argument("there is no keyframe '" + std::string(name) + "'; the model has" +
                              (names.empty() ? " none" : names));
}

std::string Simulator::snapshot() const {
  const Engine::RequiredClaim claim(*engine_);
  Snapshot snapshot(num_envs());
  engine_->save(snapshot);
  return snapshot.serialize();
}

void Simulator::restore(std::string_view snapshot) {
  const Engine::RequiredClaim claim(*engine_);
  engine_->load(Snapshot::parse(snapshot, num_envs()));
}

}  // namespace abreast
