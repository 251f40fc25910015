// Settings as JSON, for the files that read or write them.
#pragma once

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "abreast/control.h"

namespace abreast {

void to_json(nlohmann::json& json, const TermSettings& term);
void from_json(const nlohmann::json& json, TermSettings& term);
void to_json(nlohmann::json& json, const ControlSettings& settings);
void from_json(const nlohmann::json& json, ControlSettings& settings);

template <class Member>
void read_if_given(const nlohmann::json& json, const char* key, Member& member) {
  if (json.contains(key)) json[key].get_to(member);
}

// Throws std::invalid_argument for text that is not these settings, in a version up to this.
template <class Settings>
Settings parse_settings(std::string_view text, int version) {
  try {
    const nlohmann::json json = nlohmann::json::parse(text);
    if (!json.at("version").is_number_integer() || json["version"] < 1 ||
        json["version"] > version) {
      throw std::invalid_argument("the settings have format version " + json["version"].dump() +
                                  ", which this release cannot read: upgrade Abreast");
    }
    return json.get<Settings>();
  } catch (const nlohmann::json::exception& error) {
    throw std::invalid_argument(std::string("the settings cannot be read: ") + error.what());
  }
}

}  // namespace abreast
