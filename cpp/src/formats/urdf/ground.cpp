// Stands a floating robot on the ground.
#include <algorithm>

#include "formats/text.h"
#include "formats/urdf/urdf.h"
#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;

// How far the geom reaches from its origin along a unit vector of its own frame.
double reach(const ModelData& model, const Geom& geom, const Vector3& direction) {
  const auto [x, y, z] = direction;
  const Vector3& size = geom.size;
  switch (geom.type) {
    case GeomType::kCapsule:
      return size[0] + size[1] * std::abs(z);
    case GeomType::kCylinder:
      return size[0] * std::hypot(x, y) + size[1] * std::abs(z);
    case GeomType::kBox:
      return dot(size, {std::abs(x), std::abs(y), std::abs(z)});
    case GeomType::kMesh: {
      const auto along = [&](const Vector3& vertex) { return dot(vertex, direction); };
      return along(std::ranges::max(model.meshes[geom.shape]->vertices, {}, along));
    }
    default:
      return geom.bounding_radius;
  }
}

}  // namespace

void lift_onto_ground(ModelData& model, const Source& source) {
  const std::vector<Pose> poses = world_poses(model);
  std::vector<double> depths(model.bodies.size());  // by root
  for (const ContactPair& pair : model.pairs) {
    if (model.geoms[pair.geom1].type != GeomType::kPlane) continue;
    const Geom& geom = model.geoms[pair.geom2];
    const Pose pose = poses[geom.body] * geom.pose;
    const Vector3 down = rotate(inverse(pose.rotation), {0, 0, -1});
    double& depth = depths[model.bodies[geom.body].root];
    depth = std::max(depth, reach(model, geom, down) - pose.position[2]);
  }
  for (const Joint& joint : model.joints) {
    if (joint.type != JointType::kFree || depths[joint.body] <= 0) continue;
    Body& body = model.bodies[joint.body];
    const double height = std::ceil((body.pose.position[2] + depths[joint.body]) * 1000) / 1000;
    body.pose.position[2] = height;
    model.qpos0[joint.qpos_address + 2] = model.qpos_spring[joint.qpos_address + 2] = height;
    model.notes.push_back(source.message(quote(body.name) + " starts at a height of " +
                                         to_text(height) + " m, just clear of the ground"));
  }
}

void copy_lift(const ModelData& model, MjcfDocument& document) {
  for (XmlElement& section : document.root.children) {
    for (XmlElement& element : section.children) {
      if (element.child("freejoint") == nullptr) continue;
      const auto body = std::ranges::find(model.bodies, *element.find("name"), &Body::name);
      element.set("pos", body->pose.position);
    }
  }
}

}  // namespace abreast
