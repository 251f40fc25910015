// Which elements and attributes MJCF has, and which of its elements we refuse.
#pragma once

#include <string_view>

#include "formats/xml.h"

namespace abreast {

// Fails at the first element that is unknown or refused, or that has an unknown attribute.
// Readers may then ignore whatever they do not ask for.
void check_schema(const XmlElement& root);

constexpr std::string_view kActuatorTags =
    "general motor position velocity damper intvelocity cylinder muscle";
constexpr std::string_view kRefusedActuatorTags = "orientation pid adhesion dcmotor";

// In the order of SensorType.
constexpr std::string_view kSensorTags =
    "touch accelerometer velocimeter gyro force torque magnetometer jointpos jointvel tendonpos "
    "tendonvel actuatorpos actuatorvel actuatorfrc jointactuatorfrc tendonactuatorfrc ballquat "
    "ballangvel jointlimitpos jointlimitvel jointlimitfrc framepos framequat framexaxis frameyaxis "
    "framezaxis framelinvel frameangvel framelinacc frameangacc subtreecom subtreelinvel "
    "subtreeangmom contact clock rangefinder";

}  // namespace abreast
