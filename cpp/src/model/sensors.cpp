// Resolves what each sensor measures, and lays out sensordata.
#include <bit>

#include "model/limits.h"
#include "model/stages.h"

namespace abreast {
namespace {

std::size_t output_size(const Sensor& sensor) {
  using enum SensorType;
  switch (sensor.type) {
    case kTouch:
    case kJointPos:
    case kJointVel:
    case kTendonPos:
    case kTendonVel:
    case kActuatorPos:
    case kActuatorVel:
    case kActuatorFrc:
    case kJointActuatorFrc:
    case kTendonActuatorFrc:
    case kJointLimitPos:
    case kJointLimitVel:
    case kJointLimitFrc:
    case kClock:
    case kRangefinder:
      return 1;
    case kBallQuat:
    case kFrameQuat:
      return 4;
    case kContact: {
      const unsigned scalars = sensor.contact_data & (kContactFound | kContactDistance);
      const std::size_t slot =
          std::popcount(scalars) + 3 * std::popcount(sensor.contact_data & ~scalars);
      return slot * sensor.contact_count;
    }
    default:
      return 3;
  }
}

void check_joint(const Sensor& sensor, const Joint& joint, const Source& source) {
  using enum SensorType;
  if (sensor.type == kBallQuat || sensor.type == kBallAngVel) {
    if (joint.type != JointType::kBall) source.fail(quote(joint.name) + " must be a ball joint");
  } else if (sensor.type >= kJointLimitPos && sensor.type <= kJointLimitFrc) {
    if (!joint.range.limited()) source.fail(quote(joint.name) + " must have a range");
  } else if (!is_scalar(joint.type)) {
    source.fail(quote(joint.name) + " must be a hinge or a slide");
  }
}

bool drives_ball(const Actuator& actuator, const ModelData& model) {
  return actuator.target_type == ObjectType::kJoint &&
         model.joints[actuator.target].type == JointType::kBall;
}

}  // namespace

void add_sensors(const Description& description, const Catalogue& catalogue, ModelData& model) {
  for (const SensorSpec& spec : description.sensors) {
    Sensor& sensor = model.sensors.emplace_back(spec);
    sensor.object_type = spec.objects[0].type;
    sensor.object = catalogue.find(spec.objects[0], spec.source);
    sensor.reference_type = spec.objects[1].type;
    sensor.reference = catalogue.find(spec.objects[1], spec.source);
    if (sensor.object_type == ObjectType::kJoint) {
      check_joint(sensor, model.joints[sensor.object], spec.source);
    }
    if (spec.type == SensorType::kActuatorPos &&
        drives_ball(model.actuators[sensor.object], model)) {
      spec.source.refuse("the position of an actuator on a ball joint");
    }
    const std::size_t size = output_size(sensor);
    spec.source.check_limit(model.nsensordata + size, limits::kSensorData, "sensor values");
    sensor.address = model.nsensordata;
    sensor.size = static_cast<int>(size);
    model.nsensordata += sensor.size;
  }
}

}  // namespace abreast
