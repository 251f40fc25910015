// The name and shape of each readout.
#include "physics/engine.h"

namespace abreast {
namespace {

struct Entry {
  Readout readout;
  std::string_view name;      // empty: only the library itself reads it
  int (*count)(const Plan&);  // the first axis
  std::size_t width;          // the second, or 0 if there is none
};

int bodies(const Plan& plan) { return plan.bodies.size; }
int sites(const Plan& plan) { return plan.sites.size; }
int geoms(const Plan& plan) { return plan.geom_frames.size; }
int tendons(const Plan& plan) { return plan.tendons.size; }
int actuators(const Plan& plan) { return plan.nu; }
int dofs(const Plan& plan) { return plan.nv; }

constexpr Entry kEntries[] = {
    {kXpos, "xpos", bodies, 3},
    {kXquat, "xquat", bodies, 4},
    {kXmat, "xmat", bodies, 9},
    {kXipos, "xipos", bodies, 3},
    {kCenterOfMass, "", [](const Plan&) { return 3; }, 0},
    {kSubtreeCom, "subtree_com", bodies, 3},
    {kSiteXpos, "site_xpos", sites, 3},
    {kSiteXmat, "site_xmat", sites, 9},
    {kGeomXpos, "geom_xpos", geoms, 3},
    {kGeomXmat, "geom_xmat", geoms, 9},
    {kCinert, "cinert", bodies, 10},
    {kCvel, "cvel", bodies, 6},
    {kCdof, "cdof", dofs, 6},
    {kTendonLength, "ten_length", tendons, 0},
    {kTendonVelocity, "ten_velocity", tendons, 0},
    {kActuatorForce, "actuator_force", actuators, 0},
    {kQfrcActuator, "qfrc_actuator", dofs, 0},
    {kQacc, "qacc", dofs, 0},
    {kQfrcConstraint, "qfrc_constraint", dofs, 0},
    {kCfrcExt, "cfrc_ext", bodies, 6},
    {kSensorData, "sensordata", [](const Plan& plan) { return plan.nsensordata; }, 0},
    {kContactCount, "", [](const Plan&) { return 1; }, 0},
    {kContacts, "", [](const Plan& plan) { return plan.max_contacts; }, kContactWidth},
};
static_assert(std::size(kEntries) == kReadoutCount &&
              std::ranges::is_sorted(kEntries, {}, &Entry::readout));

}  // namespace

std::optional<Readout> find_readout(std::string_view name) {
  const Entry* found = std::ranges::find(kEntries, name, &Entry::name);
  if (name.empty() || found == std::end(kEntries)) return {};
  return found->readout;
}

std::vector<std::string> readout_names() {
  std::vector<std::string> names;
  for (const Entry& entry : kEntries) {
    if (!entry.name.empty()) names.emplace_back(entry.name);
  }
  return names;
}

std::vector<std::size_t> readout_shape(const Plan& plan, Readout readout) {
  const Entry& entry = kEntries[readout];
  const std::size_t count = entry.count(plan);
  if (entry.width == 0) return {count};
  return {count, entry.width};
}

std::size_t readout_size(const Plan& plan, Readout readout) {
  const Entry& entry = kEntries[readout];
  return entry.count(plan) * std::max<std::size_t>(entry.width, 1);
}

}  // namespace abreast
