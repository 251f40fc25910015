#include "control/sensor_input.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

#include "control/actor_program.h"
#include "control/geometry.h"

namespace abreast::control {
namespace {

// Far beyond any sensor. Drivers mark a missing value with the largest float as well as with NaN.
constexpr double kLargestReading = 1e9;
// Of a quaternion's squared length. An IMU that has not started gives all zeros.
constexpr double kUnitTolerance = 0.1;
// Closer than this it is left alone, so that readings from training keep their bits.
constexpr double kRoundingTolerance = 1e-5;

std::string listed(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "'" : ", '") + name + "'";
  return text;
}

// For each name that the policy has, its index among the driver's.
std::vector<std::size_t> places_of(const std::vector<std::string>& wanted,
                                   const std::vector<std::string>& given, const std::string& kind) {
  std::map<std::string_view, std::size_t> unclaimed;
  for (std::size_t place = 0; place < given.size(); ++place) {
    if (!unclaimed.emplace(given[place], place).second)
      throw std::invalid_argument("the " + kind + " " + listed({given[place]}) +
                                  " is listed twice");
  }
  std::vector<std::size_t> places;
  std::vector<std::string> missing, unknown;
  for (const std::string& name : wanted) {
    if (const auto node = unclaimed.extract(name)) {
      places.push_back(node.mapped());
    } else {
      missing.push_back(name);
    }
  }
  if (missing.empty() && unclaimed.empty()) return places;
  unknown.reserve(unclaimed.size());
  for (const auto& [name, place] : unclaimed) unknown.emplace_back(name);
  std::string message = "the driver's " + kind + " names are not the policy's";
  if (!unknown.empty()) message += "; unknown to the policy: " + listed(unknown);
  if (!missing.empty()) message += "; missing from the driver: " + listed(missing);
  throw std::invalid_argument(message);
}

}  // namespace

SensorInput::SensorInput(const ControlSettings& settings, const Program& observe, PortArray& ports,
                         const std::vector<std::string>& joint_names,
                         const std::vector<std::string>& foot_names,
                         const std::vector<std::string>& supplied) {
  const auto add = [&](const std::string& name, Reading reading, const Program::Input& port) {
    channels_.push_back(
        {name, reading, ports.add(port.name, port.size), std::vector<std::size_t>(port.size)});
    std::iota(channels_.back().places.begin(), channels_.back().places.end(), 0);
  };
  std::vector<std::string> own_names(settings.joints.size());
  std::ranges::transform(settings.joints, own_names.begin(), &JointControl::name);
  const std::vector<std::size_t> joints = places_of(own_names, joint_names, "joint");
  for (const Sensor& sensor : kSensors) {
    const Program::Input* port = observe.input(sensor.port());
    if (port == nullptr && channels_.size() >= kEncoders) continue;
    add(sensor.name, sensor.reading, {sensor.port(), port == nullptr ? joints.size() : port->size});
    if (sensor.width == Sensor::kJoints) channels_.back().places = joints;
    if (sensor.width == Sensor::kFeet)
      channels_.back().places = places_of(settings.feet, foot_names, "foot");
  }
  for (const std::string& name : supplied) {
    const std::string port = std::string(kSuppliedPort) + name;
    add(name, nullptr, {port, observe.input(port) == nullptr ? 0 : observe.input(port)->size});
  }
}

bool SensorInput::needs(Reading reading) const noexcept {
  return std::ranges::count(channels_, reading, &Channel::reading) > 0;
}

std::size_t SensorInput::size_of(std::string_view name) const noexcept {
  const auto channel = std::ranges::find(channels_, name, &Channel::name);
  return channel == channels_.end() ? 0 : channel->port.size;
}

TickStatus SensorInput::Channel::take(std::span<const double> given,
                                      std::span<double> values) const noexcept {
  if (given.size() != values.size()) return TickStatus::kBadSize;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = given[places[i]];
    if (!(std::abs(values[i]) <= kLargestReading)) return TickStatus::kBadReading;
  }
  if (reading != &Readings::orientation) return TickStatus::kOk;
  const double squared = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  if (std::abs(squared - 1) > kUnitTolerance) return TickStatus::kBadReading;
  if (std::abs(squared - 1) > kRoundingTolerance)
    std::ranges::copy(normalized(rotation_at(values.data())), values.begin());
  return TickStatus::kOk;
}

TickStatus SensorInput::take(const Readings& given, bool only_encoders,
                             std::span<double> array) noexcept {
  std::size_t next_input = 0;
  for (const Channel& channel :
       std::span(channels_).first(only_encoders ? kEncoders : channels_.size())) {
    std::span<const double> values;
    if (channel.reading != nullptr) {
      values = given.*channel.reading;
    } else if (next_input < given.inputs.size()) {
      values = given.inputs[next_input++];
    }
    const TickStatus status = channel.take(values, channel.port.in(array));
    if (status == TickStatus::kOk) continue;
    faulty_ = channel.name.c_str();
    return status;
  }
  forget_fault();
  return TickStatus::kOk;
}

}  // namespace abreast::control
