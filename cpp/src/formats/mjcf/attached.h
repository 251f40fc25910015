// What a model needs in order to mean the same inside another.
#pragma once

#include "formats/mjcf/context.h"

namespace abreast {

// Restates the child's angles, and the paths of its files, in the terms of the parent. Refuses at
// `user` a child whose other compiler settings differ. `folder` is that of the child's main file.
void adapt_to_parent(XmlElement& child, const Path& folder, const XmlElement& parent,
                     FileReader& reader, const Source& user);

// An attached model's keyframes have to survive a new order of joints and actuators. So the first
// of these leaves each joint, actuator and mocap body a share of each keyframe, under the name
// `label` + the keyframe's number. The second puts the shares together again, for the keyframes
// that have been given such a name as their "label", and removes them.
void share_out_keyframes(XmlElement& root, const std::string& label);
void gather_keyframes(XmlElement& root);
// Takes the shares from an element and all below it.
void forget_keyframes(XmlElement& element);

}  // namespace abreast
