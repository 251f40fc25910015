// A policy as a safetensors file. docs/policies.md describes the format.
#include <climits>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "abreast/paths.h"
#include "control/files.h"
#include "control/network.h"
#include "control/program_file.h"
#include "control/test_vectors.h"

namespace abreast {
namespace {

using namespace control;
using Json = nlohmann::json;

constexpr const char* kFormat = "abreast.policy";
// Version 2 adds the programs. A policy without any is written as version 1, for older controllers.
constexpr int kVersion = 2;

std::string tensor_name(std::size_t layer, const char* field) {
  return "layers." + std::to_string(layer) + "." + field;
}

void write_settings(const PolicySettings& settings, Safetensors& file) {
  file.metadata["layout"] = settings.observations.to_json();
  file.metadata["action_space"] = settings.actions.to_json();
  file.metadata["task"] = Json{{"id", settings.task},
                               {"joint_names", settings.joint_names},
                               {"actuator_names", settings.actuator_names},
                               {"period", settings.period},
                               {"action_repeat", settings.action_repeat},
                               {"python_stages", settings.python_stages}}
                              .dump();
  if (settings.control) file.metadata["control"] = settings.control->to_json();
  parse_object(settings.training, "the record of training");
  file.metadata["training"] = settings.training;
}

void write_network(const PolicySettings& settings, const PolicyWeights& weights,
                   Safetensors& file) {
  Json layers = Json::array();
  for (const Layer& layer : weights.layers) {
    for (const auto& [name, member] : network::kTensorFields) {
      const auto& [shape, values] = layer.*member;
      file.put<float>(tensor_name(layers.size(), name), values, shape);
    }
    layers.push_back({{"kind", layer.kind}, {"parameter", layer.parameter}});
  }
  Json stages = {{"epsilon", settings.epsilon},
                 {"observation_clip", settings.observation_clip},
                 {"layers", layers},
                 {"squash", settings.squash}};
  if (weights.normalizer) {
    stages["normalizer_count"] = weights.normalizer->count();
    file.put("normalizer.mean", weights.normalizer->mean());
    file.put("normalizer.variance", weights.normalizer->variance());
  }
  file.put<float>("log_std", weights.log_std);
  file.metadata["network"] = stages.dump();
}

// For the parsers that take text, and set no limit of their own.
const std::string& checked_text_at(const Safetensors& file, const std::string& key) {
  file.object_at(key);
  return file.text_at(key);
}

PolicySettings read_settings(const Safetensors& file, const Json& stages) {
  PolicySettings settings{Layout::from_json(checked_text_at(file, "layout")),
                          Layout::from_json(checked_text_at(file, "action_space"))};
  stages.at("epsilon").get_to(settings.epsilon);
  stages.at("observation_clip").get_to(settings.observation_clip);
  stages.at("squash").get_to(settings.squash);
  const Json task = file.object_at("task");
  task.at("id").get_to(settings.task);
  task.at("joint_names").get_to(settings.joint_names);
  task.at("actuator_names").get_to(settings.actuator_names);
  task.at("period").get_to(settings.period);
  task.at("python_stages").get_to(settings.python_stages);
  settings.action_repeat =
      static_cast<int>(whole_number(task.at("action_repeat"), INT_MAX, "action_repeat"));
  if (file.metadata.contains("control"))
    settings.control = ControlSettings::from_json(checked_text_at(file, "control"));
  settings.training = checked_text_at(file, "training");
  return settings;
}

PolicyWeights read_weights(Safetensors& file, const Json& stages) {
  PolicyWeights weights;
  for (const Json& entry : stages.at("layers").get_ref<const Json::array_t&>()) {
    Layer layer{entry.at("kind").get<std::string>(), entry.at("parameter").get<double>()};
    for (const auto& [name, member] : network::kTensorFields) {
      auto& [shape, values] = layer.*member;
      values = file.take<float>(tensor_name(weights.layers.size(), name), &shape);
    }
    weights.layers.push_back(std::move(layer));
  }
  if (stages.contains("normalizer_count")) {
    weights.normalizer.emplace(stages["normalizer_count"].get<double>(),
                               file.take<double>("normalizer.mean"),
                               file.take<double>("normalizer.variance"));
  }
  weights.log_std = file.take<float>("log_std");
  if (!file.tensors.empty()) {
    throw std::invalid_argument("no stage uses tensor '" + file.tensors.begin()->first + "'");
  }
  return weights;
}

}  // namespace

std::string Policy::to_bytes() const try {
  Safetensors file;
  write_settings(settings(), file);
  write_network(settings(), weights(), file);
  std::deque<std::vector<double>> numbers;
  const std::optional<ActorProgram>& program = settings().program;
  if (program) {
    write_program(program->observe, "observe", file, numbers);
    write_program(program->act, "act", file, numbers);
  }
  file.metadata["test_vectors"] = record_test_vectors(*this).dump();
  return file.write(kFormat, program ? kVersion : 1);
} catch (const Json::exception& error) {
  throw std::invalid_argument(std::string("the policy cannot be stored: ") + error.what());
}

Policy Policy::from_bytes(std::string_view bytes) try {
  Safetensors file = Safetensors::read(bytes, kFormat, kVersion);
  const Json stages = file.object_at("network");
  PolicySettings settings = read_settings(file, stages);
  if (file.metadata.contains("observe"))
    settings.program = {take_program(file, "observe"), take_program(file, "act")};
  Policy policy(std::move(settings), read_weights(file, stages));
  replay_test_vectors(policy, file.object_at("test_vectors"));
  return policy;
} catch (const Json::exception& error) {
  throw std::invalid_argument(std::string("the metadata is not valid: ") + error.what());
}

void Policy::save(const std::filesystem::path& path) const {
  replace_file(expand_path(path), to_bytes());
}

Policy Policy::load(const std::filesystem::path& path) try {
  return from_bytes(read_file(expand_path(path), kMaxFileBytes));
} catch (const std::invalid_argument& error) {
  throw std::invalid_argument(path.string() + ": " + error.what());
}

}  // namespace abreast
