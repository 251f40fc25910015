// ControlSettings as text.
#include <algorithm>

#include "control/json.h"

namespace abreast {
namespace {

// Version 2 adds keys that have defaults. Settings that need none of them are written as version 1.
constexpr int kSettingsVersion = 2;

bool has_plain_motor(const JointControl& joint) {
  return !joint.wheel && joint.stall_effort >= kUnlimited && joint.no_load_speed >= kUnlimited;
}

bool has_level_imu(const ControlSettings& settings) {
  return settings.imu_mounting == ControlSettings().imu_mounting;
}

// Calls visit(key, member) for each member that version 1 has.
template <class Joint, class Visit>
void for_each_of_joint(Joint& joint, Visit visit) {
  visit("name", joint.name);
  visit("default_position", joint.default_position);
  visit("scale", joint.scale);
  visit("stiffness", joint.stiffness);
  visit("damping", joint.damping);
  visit("effort_limit", joint.effort_limit);
  visit("speed_limit", joint.speed_limit);
  visit("low", joint.low);
  visit("high", joint.high);
}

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

void to_json(nlohmann::json& json, const JointControl& joint) {
  for_each_of_joint(joint, [&](const char* key, const auto& member) { json[key] = member; });
  if (has_plain_motor(joint)) return;
  json["stall_effort"] = joint.stall_effort;
  json["no_load_speed"] = joint.no_load_speed;
  json["wheel"] = joint.wheel;
}

void from_json(const nlohmann::json& json, JointControl& joint) {
  for_each_of_joint(joint, [&](const char* key, auto& member) { json.at(key).get_to(member); });
  read_if_given(json, "stall_effort", joint.stall_effort);
  read_if_given(json, "no_load_speed", joint.no_load_speed);
  read_if_given(json, "wheel", joint.wheel);
}

void to_json(nlohmann::json& json, const TermSettings& term) {
  json = {
      {"name", term.name}, {"scale", term.scale}, {"clip", term.clip}, {"history", term.history}};
}

void from_json(const nlohmann::json& json, TermSettings& term) {
  term = {json.at("name"), json.at("scale"), json.at("clip"), json.at("history")};
}

namespace {

// Likewise.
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
  if (!has_level_imu(settings)) json["imu_mounting"] = settings.imu_mounting;
}

void from_json(const nlohmann::json& json, ControlSettings& settings) {
  for_each_member(settings, [&](const char* key, auto& member) { json.at(key).get_to(member); });
  read_if_given(json, "imu_mounting", settings.imu_mounting);
}

std::string ControlSettings::to_json() const {
  nlohmann::json json = *this;
  json["version"] =
      has_level_imu(*this) && std::ranges::all_of(joints, has_plain_motor) ? 1 : kSettingsVersion;
  return json.dump();
}

ControlSettings ControlSettings::from_json(std::string_view text) {
  return parse_settings<ControlSettings>(text, kSettingsVersion);
}

}  // namespace abreast
