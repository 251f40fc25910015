// URDF, the format of ROS.
#pragma once

#include "formats/mjcf/mjcf.h"

namespace abreast {

// The same robot in MJCF, with the options in `reader`. Each element keeps the place in the URDF
// file that it came from, so later errors point there.
MjcfDocument translate_urdf(const XmlElement& robot, FileReader& reader);

// URDF puts the base at the origin, which is usually inside the ground. This raises each free body
// until nothing that it carries is below z = 0.
void lift_onto_ground(ModelData& model, const Source& source);
// Puts the free bodies of a translation where the model has them.
void copy_lift(const ModelData& model, MjcfDocument& document);

}  // namespace abreast
