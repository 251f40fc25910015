#include "control/test_vectors.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace abreast::control {
namespace {

using Json = nlohmann::json;
using Values = std::vector<double>;

constexpr std::size_t kSteps = 3, kMostSteps = 16;
// Of the largest value in a result, or of 1. Instruction sets round differently, and a deep network
// magnifies that.
constexpr double kTolerance = 1e-3;

// Multiples of 1/64 between -1 and 1, in no simple order.
double wobble(std::size_t step, std::size_t index) {
  return static_cast<double>((index * index * 7 + index * 37 + step * 53 + 11) % 127) / 64 -
         63. / 64;
}

Values values_at(const Json& step, const char* key, std::size_t size) {
  Values values = step.at(key).get<Values>();
  if (values.size() != size) {
    throw std::invalid_argument(std::string("a test vector has the wrong size of ") + key);
  }
  return values;
}

// Adds each step's outputs and action, with the memory carried from one to the next.
Json run_network(const Policy& policy, Json steps) {
  std::vector<float> memory(policy.memory_size()), scratch(policy.scratch_size());
  std::vector<float> outputs(policy.action_size()), action(outputs.size());
  for (Json& step : steps) {
    const Values observation = values_at(step, "observation", policy.observation_size());
    policy.evaluate(observation, memory, outputs, scratch);
    if (!std::ranges::all_of(outputs, [](float value) { return std::isfinite(value); })) {
      throw std::invalid_argument("the network gives NaN or infinity for an ordinary observation");
    }
    policy.to_actions(outputs, action);
    step["outputs"] = outputs;
    step["action"] = action;
  }
  return steps;
}

Json ordinary_observations(const Policy& policy) {
  const std::optional<RunningMoments>& moments = policy.weights().normalizer;
  Json steps = Json::array();
  for (std::size_t step = 0; step < kSteps; ++step) {
    Values observation(policy.observation_size());
    for (std::size_t i = 0; i < observation.size(); ++i) {
      observation[i] = wobble(step, i);
      if (moments)
        observation[i] = moments->mean()[i] + observation[i] * std::sqrt(moments->variance()[i]);
    }
    steps.push_back({{"observation", observation}});
  }
  return steps;
}

const Json& steps_at(const Json& vectors, const char* key) {
  const Json& steps = vectors.at(key);
  if (!steps.is_array() || steps.empty() || steps.size() > kMostSteps) {
    throw std::invalid_argument("there must be from 1 to " + std::to_string(kMostSteps) +
                                " test vectors");
  }
  return steps;
}

void compare(const Json& stored, const Json& computed, const char* key) {
  for (std::size_t step = 0; step < stored.size(); ++step) {
    const Values actual = computed[step][key].get<Values>();
    const Values expected = values_at(stored[step], key, actual.size());
    double largest = 1;
    for (const double value : expected) largest = std::max(largest, std::abs(value));
    for (std::size_t i = 0; i < actual.size(); ++i) {
      if (std::abs(actual[i] - expected[i]) <= kTolerance * largest) continue;
      throw std::invalid_argument("test vector " + std::to_string(step) + " fails: " + key + "[" +
                                  std::to_string(i) + "] is " + std::to_string(actual[i]) +
                                  " here, and was " + std::to_string(expected[i]) + " when saved");
    }
  }
}

}  // namespace

Json record_test_vectors(const Policy& policy) {
  return {{"network", run_network(policy, ordinary_observations(policy))}};
}

void replay_test_vectors(const Policy& policy, const Json& vectors) {
  const Json& stored = steps_at(vectors, "network");
  const Json computed = run_network(policy, stored);
  for (const char* key : {"outputs", "action"}) compare(stored, computed, key);
}

}  // namespace abreast::control
