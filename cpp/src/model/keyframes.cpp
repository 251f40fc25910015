// Completes each keyframe from the model's default state.
#include <algorithm>

#include "model/spatial.h"
#include "model/stages.h"

namespace abreast {
namespace {

void complete(std::vector<double>& values, const std::vector<double>& defaults, const char* name,
              const Source& source) {
  if (values.size() > defaults.size()) {
    source.fail(std::string(name) + " has " + std::to_string(values.size()) +
                " numbers, but the model has room for " + std::to_string(defaults.size()));
  }
  values.insert(values.end(), defaults.begin() + std::ssize(values), defaults.end());
}

void normalise_quaternion(double* first) {
  using namespace spatial;
  const Quaternion given{first[0], first[1], first[2], first[3]};
  std::ranges::copy(norm(given) < kTiny ? kNoRotation : normalized(given), first);
}

}  // namespace

void add_keyframes(const Description& description, ModelData& model) {
  std::vector<double> positions;
  std::vector<double> rotations;
  for (const Body& body : model.bodies) {
    if (body.mocap < 0) continue;
    positions.insert(positions.end(), body.pose.position.begin(), body.pose.position.end());
    rotations.insert(rotations.end(), body.pose.rotation.begin(), body.pose.rotation.end());
  }
  for (const KeyframeSpec& spec : description.keyframes) {
    Keyframe& key = model.keyframes.emplace_back(spec);
    complete(key.qpos, model.qpos0, "qpos", spec.source);
    complete(key.qvel, std::vector<double>(model.dofs.size()), "qvel", spec.source);
    complete(key.act, std::vector<double>(model.na), "act", spec.source);
    complete(key.ctrl, std::vector<double>(model.actuators.size()), "ctrl", spec.source);
    complete(key.mocap_pos, positions, "mpos", spec.source);
    complete(key.mocap_quat, rotations, "mquat", spec.source);
    for (const Joint& joint : model.joints) {
      if (is_scalar(joint.type)) continue;
      normalise_quaternion(&key.qpos[joint.qpos_address + dof_count(joint.type) - 3]);
    }
    for (int i = 0; i < model.nmocap; ++i) normalise_quaternion(&key.mocap_quat[4 * i]);
  }
}

}  // namespace abreast
