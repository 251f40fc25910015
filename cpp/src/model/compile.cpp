// Runs the stages that turn a description into a model.
#include <cmath>

#include "model/inverse_inertia.h"
#include "model/limits.h"
#include "model/moments.h"
#include "model/stages.h"

namespace abreast {
namespace {

void check_counts(const Description& description) {
  const Source& source = description.source;
  std::size_t geoms = 0;
  for (const BodySpec& body : description.bodies) geoms += body.geoms.size();
  source.check_limit(description.bodies.size(), limits::kBodies, "bodies");
  source.check_limit(geoms, limits::kGeoms, "geoms");
  source.check_limit(description.tendons.size(), limits::kElements, "tendons");
  source.check_limit(description.actuators.size(), limits::kElements, "actuators");
  source.check_limit(description.equalities.size(), limits::kElements, "equalities");
  source.check_limit(description.sensors.size(), limits::kElements, "sensors");
  source.check_limit(description.keyframes.size(), limits::kKeyframes, "keyframes");
}

// Chooses the stiffness and damping that give a joint's own inertia the response asked for.
void tune_springs(const Catalogue& catalogue, ModelData& model) {
  for (std::size_t i = 0; i < model.joints.size(); ++i) {
    const auto [time_constant, ratio] = catalogue.joints[i]->springdamper;
    if (time_constant <= 0 || ratio <= 0) continue;
    Joint& joint = model.joints[i];
    const std::span dofs = std::span(model.dofs).subspan(joint.dof_address, dof_count(joint.type));
    double weight = 0;
    for (const Dof& dof : dofs) weight += dof.invweight0;
    const double inertia = static_cast<double>(dofs.size()) / weight;
    joint.stiffness = inertia / (time_constant * time_constant * ratio * ratio);
    for (Dof& dof : dofs) {
      dof.damping += 2 * inertia / time_constant - catalogue.joints[i]->dof.damping;
    }
  }
}

// Turns each servo's damping ratio into a gain, for the inertia that it feels at qpos0.
void tune_servos(const Description& description, const InverseInertia& inverse, ModelData& model) {
  for (std::size_t i = 0; i < model.actuators.size(); ++i) {
    const double ratio = description.actuators[i].dampratio;
    if (ratio <= 0) continue;
    Actuator& servo = model.actuators[i];
    if (servo.gain[0] < 0) description.actuators[i].source.fail("dampratio needs a positive kp");
    std::vector<double> moments(model.dofs.size());
    find_moments(model, servo, moments);
    const double weight = inverse.along(moments);
    servo.bias[2] = weight > 0 ? -2 * ratio * std::sqrt(servo.gain[0] / weight) : 0;
  }
}

// MuJoCo does the same at run time.
void replace_mixed_solrefs(const Source& source, ModelData& model) {
  bool replaced = false;
  const auto replace = [&](Softness& softness) {
    if ((softness.solref[0] > 0) == (softness.solref[1] > 0)) return;
    softness.solref = Softness{}.solref;
    replaced = true;
  };
  for (Joint& joint : model.joints) replace(joint.limit_softness);
  for (Dof& dof : model.dofs) replace(dof.friction_softness);
  for (ContactPair& pair : model.pairs) replace(pair.softness);
  for (Equality& equality : model.equalities) replace(equality.softness);
  for (Tendon& tendon : model.tendons) {
    replace(tendon.limit_softness);
    replace(tendon.friction_softness);
  }
  if (!replaced) return;
  model.notes.push_back(source.message("a solref with just one positive number became \"0.02 1\""));
}

}  // namespace

ModelData compile(Description description) {
  check_counts(description);
  ModelData model;
  model.name = description.name;
  model.options = description.options;
  model.notes = std::move(description.notes);

  const Mentions mentions(description);
  shape_geoms(description, mentions, model);
  infer_inertias(description);
  if (description.settings.discard_visual) discard_visual_geoms(description, mentions);
  if (description.settings.fuse_static) fuse_static_bodies(description, mentions);
  align_free_bodies(description);

  const Catalogue catalogue(description);
  add_tree(description, model);
  add_pairs(description, catalogue, model);
  add_tendons(description, catalogue, model);
  add_actuators(description, catalogue, model);
  add_equalities(description, catalogue, model);
  add_sensors(description, catalogue, model);
  add_keyframes(description, model);
  replace_mixed_solrefs(description.source, model);

  const InverseInertia inverse(model);
  if (const int dof = inverse.singular_dof(); dof >= 0) {
    catalogue.joints[model.dofs[dof].joint]->source.fail(
        "it moves no mass that later joints do not move alike; change an axis, or add inertia");
  }
  derive_constants(model);
  tune_springs(catalogue, model);
  tune_servos(description, inverse, model);
  return model;
}

}  // namespace abreast
