// ControlSettings as text.
#include "control/json.h"

namespace abreast {
namespace {

constexpr int kVersion = 1;

}  // namespace

void to_json(nlohmann::json& json, ActionMode mode) {
  json = mode == ActionMode::kTorque ? "torque" : "position";
}

void from_json(const nlohmann::json& json, ActionMode& mode) {
  if (json != "torque" && json != "position") {
    throw std::invalid_argument("there is no action mode " + json.dump());
  }
  mode = json == "torque" ? ActionMode::kTorque : ActionMode::kPosition;
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JointControl, name, default_position, scale, stiffness, damping,
                                   effort_limit, speed_limit, low, high)

void to_json(nlohmann::json& json, const TermSettings& term) {
  json = {
      {"name", term.name}, {"scale", term.scale}, {"clip", term.clip}, {"history", term.history}};
}

void from_json(const nlohmann::json& json, TermSettings& term) {
  term = {json.at("name"), json.at("scale"), json.at("clip"), json.at("history")};
}

namespace {

// Calls visit(key, member) for each member.
template <class Settings, class Visit>
void for_each_member(Settings& settings, Visit visit) {
  visit("period", settings.period);
  visit("mode", settings.mode);
  visit("action_clip", settings.action_clip);
  visit("limit_margin", settings.limit_margin);
  visit("joints", settings.joints);
  visit("feet", settings.feet);
  visit("contact_force", settings.contact_force);
  visit("scan_size", settings.scan_size);
  visit("gait_frequency", settings.gait_frequency);
  visit("filter_gain", settings.filter_gain);
  visit("filter_bias_gain", settings.filter_bias_gain);
  visit("terms", settings.terms);
}

}  // namespace

void to_json(nlohmann::json& json, const ControlSettings& settings) {
  for_each_member(settings, [&](const char* key, const auto& member) { json[key] = member; });
}

void from_json(const nlohmann::json& json, ControlSettings& settings) {
  for_each_member(settings, [&](const char* key, auto& member) { json.at(key).get_to(member); });
}

std::string ControlSettings::to_json() const {
  nlohmann::json json = *this;
  json["version"] = kVersion;
  return json.dump();
}

ControlSettings ControlSettings::from_json(std::string_view text) {
  return parse_settings<ControlSettings>(text, kVersion);
}

}  // namespace abreast
