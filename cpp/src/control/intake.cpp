#include "control/intake.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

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
std::vector<std::size_t> bind(const std::vector<std::string>& wanted,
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

Intake::Intake(const ControlSettings& settings, const Observer& observer,
               const std::vector<std::string>& joint_names,
               const std::vector<std::string>& foot_names) {
  std::vector<std::string> own_names(settings.joints.size());
  std::ranges::transform(settings.joints, own_names.begin(), &JointControl::name);
  const std::vector<std::size_t> joints = bind(own_names, joint_names, "joint");
  for (const Sensor& sensor : kSensors) {
    if (channels_.size() >= kEncoders && !observer.needs(sensor.reading)) continue;
    std::vector<std::size_t> places(sensor.size(settings));
    std::iota(places.begin(), places.end(), 0);
    if (sensor.width == Sensor::kJoints) places = joints;
    if (sensor.width == Sensor::kFeet) places = bind(settings.feet, foot_names, "foot");
    channels_.push_back({&sensor, places, std::vector<double>(places.size())});
  }
}

bool Intake::needs(Reading reading) const noexcept {
  return std::ranges::any_of(
      channels_, [&](const Channel& channel) { return channel.sensor->reading == reading; });
}

TickStatus Intake::Channel::take(std::span<const double> given) noexcept {
  if (given.size() != values.size()) return TickStatus::kBadSize;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = given[places[i]];
    if (!(std::abs(values[i]) <= kLargestReading)) return TickStatus::kBadReading;
  }
  if (sensor->reading != &Readings::orientation) return TickStatus::kOk;
  const double squared = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  if (std::abs(squared - 1) > kUnitTolerance) return TickStatus::kBadReading;
  if (std::abs(squared - 1) > kRoundingTolerance)
    std::ranges::copy(normalized(rotation_at(values.data())), values.begin());
  return TickStatus::kOk;
}

TickStatus Intake::take(const Readings& given, bool only_encoders, Readings& taken) noexcept {
  for (Channel& channel :
       std::span(channels_).first(only_encoders ? kEncoders : channels_.size())) {
    const Reading reading = channel.sensor->reading;
    if (const TickStatus status = channel.take(given.*reading); status != TickStatus::kOk) {
      faulty_ = channel.sensor->name;
      return status;
    }
    taken.*reading = channel.values;
  }
  forget_fault();
  return TickStatus::kOk;
}

}  // namespace abreast::control
