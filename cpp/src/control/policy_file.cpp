// A policy as a safetensors file. docs/policies.md describes the format.
#include <climits>
#include <cstring>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "abreast/paths.h"
#include "control/files.h"
#include "control/network.h"
#include "control/safetensors.h"
#include "control/test_vectors.h"

namespace abreast {
namespace {

using namespace control;
using Json = nlohmann::json;

constexpr const char* kFormat = "abreast.policy";
constexpr int kVersion = 1;

std::string tensor_name(std::size_t layer, const char* field) {
  return "layers." + std::to_string(layer) + "." + field;
}

template <class Value>
StoredTensor stored(std::span<const Value> values, std::vector<std::size_t> shape = {}) {
  if (shape.empty()) shape = {values.size()};
  return {sizeof(Value) == sizeof(double),
          std::move(shape),
          {reinterpret_cast<const char*>(values.data()), values.size_bytes()}};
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
      if (!shape.empty())
        file.tensors[tensor_name(layers.size(), name)] = stored<float>(values, shape);
    }
    layers.push_back({{"kind", layer.kind}, {"parameter", layer.parameter}});
  }
  Json stages = {{"epsilon", settings.epsilon},
                 {"observation_clip", settings.observation_clip},
                 {"layers", layers},
                 {"squash", settings.squash}};
  if (weights.normalizer) {
    stages["normalizer_count"] = weights.normalizer->count();
    file.tensors["normalizer.mean"] = stored(weights.normalizer->mean());
    file.tensors["normalizer.variance"] = stored(weights.normalizer->variance());
  }
  if (!weights.log_std.empty()) file.tensors["log_std"] = stored<float>(weights.log_std);
  file.metadata["network"] = stages.dump();
}

const std::string& text_at(const Safetensors& file, const std::string& key) {
  const auto entry = file.metadata.find(key);
  if (entry == file.metadata.end()) throw std::invalid_argument("the metadata lacks '" + key + "'");
  return entry->second;
}

Json object_at(const Safetensors& file, const std::string& key) {
  return parse_object(text_at(file, key), "the metadata's '" + key + "'");
}

// For the parsers that take text, and set no limit of their own.
const std::string& checked_text_at(const Safetensors& file, const std::string& key) {
  object_at(file, key);
  return text_at(file, key);
}

// Removes a tensor from the file, and returns its values: none if it is not there.
template <class Value>
std::vector<Value> take(Safetensors& file, const std::string& name,
                        std::vector<std::size_t>* shape = nullptr) {
  const auto node = file.tensors.extract(name);
  if (!node) return {};
  const StoredTensor& tensor = node.mapped();
  if (tensor.is_double != (sizeof(Value) == sizeof(double)) || tensor.bytes.empty()) {
    throw std::invalid_argument("tensor '" + name + "' is empty, or has the wrong dtype");
  }
  if (shape != nullptr) *shape = tensor.shape;
  std::vector<Value> values(tensor.bytes.size() / sizeof(Value));
  std::memcpy(values.data(), tensor.bytes.data(), tensor.bytes.size());
  return values;
}

PolicySettings read_settings(const Safetensors& file, const Json& stages) {
  PolicySettings settings{Layout::from_json(checked_text_at(file, "layout")),
                          Layout::from_json(checked_text_at(file, "action_space"))};
  stages.at("epsilon").get_to(settings.epsilon);
  stages.at("observation_clip").get_to(settings.observation_clip);
  stages.at("squash").get_to(settings.squash);
  const Json task = object_at(file, "task");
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
      values = take<float>(file, tensor_name(weights.layers.size(), name), &shape);
    }
    weights.layers.push_back(std::move(layer));
  }
  if (stages.contains("normalizer_count")) {
    weights.normalizer.emplace(stages["normalizer_count"].get<double>(),
                               take<double>(file, "normalizer.mean"),
                               take<double>(file, "normalizer.variance"));
  }
  weights.log_std = take<float>(file, "log_std");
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
  file.metadata["test_vectors"] = record_test_vectors(*this).dump();
  return file.write(kFormat, kVersion);
} catch (const Json::exception& error) {
  throw std::invalid_argument(std::string("the policy cannot be stored: ") + error.what());
}

Policy Policy::from_bytes(std::string_view bytes) try {
  Safetensors file = Safetensors::read(bytes, kFormat, kVersion);
  const Json stages = object_at(file, "network");
  PolicySettings settings = read_settings(file, stages);
  Policy policy(std::move(settings), read_weights(file, stages));
  replay_test_vectors(policy, object_at(file, "test_vectors"));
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
