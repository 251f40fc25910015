#include "physics/divergence.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <sstream>
#include <utility>

namespace abreast {
namespace {

// The joint or actuator that an entry of a field belongs to, as " (its name)", if it has a name.
std::string owner_of(const ModelData& model, std::string_view field, int index) {
  std::string name;
  if (field == "ctrl") name = model.actuators[index].name;
  if (field == "qvel" || field == "qfrc_applied") name = model.joints[model.dofs[index].joint].name;
  for (const Joint& joint : model.joints) {
    if (field == "qpos" && joint.qpos_address <= index) name = joint.name;
  }
  return name.empty() ? name : " (" + name + ")";
}

}  // namespace

void FirstDivergence::note(const ModelData& model, const BatchArrays& batch, int env) noexcept {
  if (noted_.exchange(true)) return;
  const auto row = [env](const double* rows, std::size_t width) {
    return rows == nullptr ? std::span<const double>() : std::span(rows + env * width, width);
  };
  const std::size_t mocaps = model.nmocap;
  const std::span<const double> qvel = row(batch.qvel, model.dofs.size());
  const std::pair<std::string_view, std::span<const double>> inputs[] = {
      {"qpos", row(batch.qpos, model.nq)},
      {"qvel", qvel},
      {"act", row(batch.act, model.na)},
      {"ctrl", row(batch.ctrl, model.actuators.size())},
      {"qfrc_applied", row(batch.qfrc_applied, model.dofs.size())},
      {"xfrc_applied", row(batch.xfrc_applied, 6 * model.bodies.size())},
      {"mocap_pos", row(batch.mocap_pos, 3 * mocaps)},
      {"mocap_quat", row(batch.mocap_quat, 4 * mocaps)}};
  const auto blame = [&](std::string_view field, std::span<const double> values, auto entry) {
    untold_ = true;
    env_ = env;
    field_ = field;
    index_ = static_cast<int>(entry - values.begin());
    value_ = *entry;
  };
  for (const auto& [field, values] : inputs) {
    const auto wild =
        std::ranges::find_if(values, [](double x) { return !(std::abs(x) <= kLargestSound); });
    from_input_ = wild != values.end();
    if (from_input_) return blame(field, values, wild);
  }
  if (qvel.empty()) return;
  blame("qvel", qvel, std::ranges::max_element(qvel, {}, [](double x) { return std::abs(x); }));
}

std::string FirstDivergence::take(const ModelData& model) {
  if (!std::exchange(untold_, false)) return {};
  std::ostringstream text;
  text << "environment " << env_ << " diverged: ";
  if (!from_input_) text << "qacc was not finite or beyond 1e10. Before that, the fastest was ";
  text << field_ << '[' << index_ << ']' << owner_of(model, field_, index_) << " = " << value_;
  if (!from_input_) text << ". A shorter timestep, lower gains or more armature may help";
  text << ". Later divergences of this batch are only flagged.";
  return text.str();
}

}  // namespace abreast
