// Resolves what each equality joins.
#include "model/spatial.h"
#include "model/stages.h"

namespace abreast {
namespace {

using namespace spatial;

void join_sites(Equality& equality, const ModelData& model) {
  const Site& first = model.sites[equality.object1];
  const Site& second = model.sites[equality.object2];
  equality.object1 = first.body;
  equality.object2 = second.body;
  equality.frame1 = first.pose;
  equality.frame2 = second.pose;
}

void join_bodies(const EqualitySpec& spec, Equality& equality, const std::vector<Pose>& poses) {
  if (equality.object2 < 0) equality.object2 = 0;
  const Pose second_in_first = inverse(poses[equality.object1]) * poses[equality.object2];
  equality.closed_at_qpos0 = !spec.both_frames_given;
  if (spec.type == EqualityType::kConnect) {
    equality.frame2.position = inverse(second_in_first) * equality.frame1.position;
  } else if (!spec.both_frames_given) {
    equality.frame1 = second_in_first * equality.frame2;
  }
}

}  // namespace

void add_equalities(const Description& description, const Catalogue& catalogue, ModelData& model) {
  const std::vector<Pose> poses = world_poses(model);
  for (const EqualitySpec& spec : description.equalities) {
    Equality& equality = model.equalities.emplace_back(spec);
    equality.object1 = catalogue.find(spec.objects[0], spec.source);
    equality.object2 = catalogue.find(spec.objects[1], spec.source);
    if (equality.object1 == equality.object2) spec.source.fail("it joins an element to itself");
    const ObjectType kind = spec.objects[0].type;
    if (kind == ObjectType::kSite) join_sites(equality, model);
    if (kind == ObjectType::kBody) join_bodies(spec, equality, poses);
    if (kind != ObjectType::kJoint) continue;
    for (const int joint : {equality.object1, equality.object2}) {
      if (joint >= 0 && !is_scalar(model.joints[joint].type)) {
        spec.source.fail(quote(model.joints[joint].name) + " must be a hinge or a slide");
      }
    }
  }
}

}  // namespace abreast
