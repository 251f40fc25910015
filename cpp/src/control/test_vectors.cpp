#include "control/test_vectors.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "control/geometry.h"
#include "control/sensor_input.h"

namespace abreast::control {
namespace {

using Json = nlohmann::json;
using Numbers = std::vector<double>;

constexpr std::size_t kSteps = 3, kMostSteps = 16;
// Of the largest value in a result, or of 1. Instruction sets round differently, and a deep network
// magnifies that.
constexpr double kTolerance = 1e-3;
constexpr const char* kFaulted = "the controller faults on the readings of a test vector";

// Multiples of 1/64 between -1 and 1, in no simple order.
double wobble(std::size_t step, std::size_t index) {
  return static_cast<double>((index * index * 7 + index * 37 + step * 53 + 11) % 127) / 64 -
         63. / 64;
}

Numbers values_at(const Json& step, const char* key, std::size_t size) {
  Numbers values = step.at(key).get<Numbers>();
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
    const Numbers observation = values_at(step, "observation", policy.observation_size());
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
    Numbers observation(policy.observation_size());
    for (std::size_t i = 0; i < observation.size(); ++i) {
      observation[i] = wobble(step, i);
      if (moments)
        observation[i] = moments->mean()[i] + observation[i] * std::sqrt(moments->variance()[i]);
    }
    steps.push_back({{"observation", observation}});
  }
  return steps;
}

std::size_t size_of(const Sensor& sensor, const Policy& policy, const ControlSettings& settings) {
  const Program::Input* port = policy.program()->observe.input(sensor.port());
  return port == nullptr ? sensor.size(settings) : port->size;
}

// Adds each tick's observation and commands. Null if the controller faults on the readings.
Json run_controller(const Policy& policy, const ControlSettings& settings, Json ticks) {
  std::vector<std::string> joints(settings.joints.size());
  std::ranges::transform(settings.joints, joints.begin(), &JointControl::name);
  Controller controller(policy, joints, settings.feet);
  for (Json& tick : ticks) {
    Numbers values[std::size(kSensors)];
    Readings readings;
    for (const Sensor& sensor : kSensors) {
      Numbers& kept = values[&sensor - kSensors];
      readings.*sensor.reading = kept =
          values_at(tick, sensor.name, size_of(sensor, policy, settings));
    }
    if (controller.tick(readings) != TickStatus::kOk) return nullptr;
    tick["observation"] = Numbers(controller.observation().begin(), controller.observation().end());
    tick["positions"] = tick["efforts"] = Json::array();
    for (const MotorCommand& command : controller.commands()) {
      tick["positions"].push_back(command.position);
      tick["efforts"].push_back(command.effort);
    }
  }
  return ticks;
}

// Of a robot that stands, a little tilted, and shakes.
Json ordinary_readings(const Policy& policy, const ControlSettings& settings) {
  Json ticks = Json::array();
  for (std::size_t step = 0, count = 0; step < kSteps; ++step) {
    Json& tick = ticks.emplace_back();
    for (const Sensor& sensor : kSensors) {
      Numbers values(size_of(sensor, policy, settings));
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = wobble(step, count++) / 8;
        if (sensor.reading == &Readings::joint_positions)
          values[i] += settings.joints[i].default_position;
        if (sensor.reading == &Readings::foot_forces) values[i] = 256 * std::max(0.0, values[i]);
      }
      if (sensor.reading == &Readings::orientation)
        std::ranges::copy(normalized({1, values[1], values[2], values[3]}), values.begin());
      if (sensor.reading == &Readings::acceleration) values[2] += 9.75;
      tick[sensor.name] = values;
    }
  }
  return ticks;
}

const ControlSettings* robot_settings(const Policy& policy) {
  const std::optional<ControlSettings>& control = policy.settings().control;
  return control && policy.simulation_only_stages().empty() ? &*control : nullptr;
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
    const Numbers actual = computed[step][key].get<Numbers>();
    const Numbers expected = values_at(stored[step], key, actual.size());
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
  Json vectors = {{"network", run_network(policy, ordinary_observations(policy))}};
  const ControlSettings* settings = robot_settings(policy);
  if (settings == nullptr) return vectors;
  // A task's own term, such as a logarithm, need not be defined for made-up readings.
  Json ticks = run_controller(policy, *settings, ordinary_readings(policy, *settings));
  if (ticks.is_null() && !policy.settings().program) throw std::invalid_argument(kFaulted);
  if (!ticks.is_null()) vectors["controller"] = std::move(ticks);
  return vectors;
}

void replay_test_vectors(const Policy& policy, const Json& vectors) {
  const Json& stored = steps_at(vectors, "network");
  const Json computed = run_network(policy, stored);
  for (const char* key : {"outputs", "action"}) compare(stored, computed, key);

  const ControlSettings* settings = robot_settings(policy);
  if (settings == nullptr || !vectors.contains("controller")) return;
  const Json& ticks = steps_at(vectors, "controller");
  const Json repeated = run_controller(policy, *settings, ticks);
  if (repeated.is_null()) throw std::invalid_argument(kFaulted);
  for (const char* key : {"observation", "positions", "efforts"}) compare(ticks, repeated, key);
}

}  // namespace abreast::control
