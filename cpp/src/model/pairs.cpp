// Lists the geoms that may touch, with the parameters of their contacts.
#include <algorithm>
#include <cmath>

#include "model/limits.h"
#include "model/stages.h"

namespace abreast {
namespace {

using IndexPair = std::pair<int, int>;
using Solref = std::array<double, 2>;

IndexPair sorted(int a, int b) { return {std::min(a, b), std::max(a, b)}; }
double harmonic_mean(double a, double b) { return a > 0 && b > 0 ? 2 * a * b / (a + b) : 0; }

// Two springs with their dampers, one behind the other.
Solref solref_in_series(const Solref& first, const Solref& second) {
  const auto direct = [](const Solref& r) {
    return r[0] > 0 ? Solref{1 / (r[0] * r[0] * r[1] * r[1]), 2 / r[0]} : Solref{-r[0], -r[1]};
  };
  const auto [k1, b1] = direct(first);
  const auto [k2, b2] = direct(second);
  if (k1 <= 0 || k2 <= 0) return {0, -(k1 > 0 ? b2 : k2 > 0 ? b1 : harmonic_mean(b1, b2))};
  const double stiffness = harmonic_mean(k1, k2);
  const double ratio = (k2 * b1 / std::sqrt(k1) + k1 * b2 / std::sqrt(k2)) / (2 * (k1 + k2));
  const double damping = 2 * std::sqrt(stiffness) * ratio;
  if (first[0] > 0 && second[0] > 0) return {2 / damping, ratio};
  return {-stiffness, -damping};
}

Softness mix_softness(const Softness& a, const Softness& b, SoftnessMix rule) {
  Softness mixed;
  for (int i = 0; i < 5; ++i) mixed.solimp[i] = (a.solimp[i] + b.solimp[i]) / 2;
  const bool standard = a.solref[0] > 0 && b.solref[0] > 0;
  for (int i = 0; i < 2; ++i) {
    mixed.solref[i] =
        standard ? (a.solref[i] + b.solref[i]) / 2 : std::min(a.solref[i], b.solref[i]);
  }
  if (rule == SoftnessMix::kSeries) {
    for (int i = 0; i < 2; ++i) mixed.solimp[i] = harmonic_mean(a.solimp[i], b.solimp[i]);
    if (a.solref != b.solref) mixed.solref = solref_in_series(a.solref, b.solref);
  }
  return mixed;
}

double mix_friction(double a, double b, FrictionMix rule) {
  if (rule == FrictionMix::kGeometric) return std::sqrt(a * b);
  return rule == FrictionMix::kMax ? std::max(a, b) : std::min(a, b);
}

class PairLister {
 public:
  PairLister(const Description& description, const Catalogue& catalogue, ModelData& model)
      : description_(description), catalogue_(catalogue), model_(model) {}

  void run() {
    for (const ExcludeSpec& exclude : description_.excludes) {
      excluded_.insert(sorted(find(ObjectType::kBody, exclude.bodies[0], exclude.source),
                              find(ObjectType::kBody, exclude.bodies[1], exclude.source)));
    }
    add_explicit();
    for (const auto& [first, second] : filtered()) model_.pairs.push_back(mix(first, second));
    std::erase_if(model_.pairs, [&](const auto& pair) { return !has_collider(pair); });
    for (ContactPair& pair : model_.pairs) {
      if (type(pair.geom1) > type(pair.geom2)) std::swap(pair.geom1, pair.geom2);
      for (double& coefficient : pair.friction) coefficient = std::max(coefficient, kLeastFriction);
    }
    // Within two bodies the explicit pairs come first. MuJoCo's midphase sorts the rest by geom.
    std::ranges::stable_sort(model_.pairs, {}, [&](const ContactPair& pair) {
      const bool by_geom = pair.explicit_index < 0 && description_.settings.midphase;
      return std::pair(bodies(pair),
                       by_geom ? IndexPair(pair.geom1, pair.geom2) : IndexPair(-1, -1));
    });
  }

 private:
  // The geoms of one body that collide at all, and the union of their masks.
  struct Colliders {
    int body = 0;
    unsigned contype = 0;
    unsigned conaffinity = 0;
    std::vector<int> geoms;
  };

  static bool compatible(const auto& a, const auto& b) {
    return (a.contype & b.conaffinity) != 0 || (b.contype & a.conaffinity) != 0;
  }

  int find(ObjectType kind, const std::string& name, const Source& user) const {
    return catalogue_.find({kind, name}, user);
  }
  GeomType type(int geom) const { return model_.geoms[geom].type; }
  IndexPair bodies(const ContactPair& pair) const {
    return sorted(model_.geoms[pair.geom1].body, model_.geoms[pair.geom2].body);
  }
  bool has_collider(const ContactPair& pair) const {
    return std::max(type(pair.geom1), type(pair.geom2)) > GeomType::kHeightField;
  }

  void add_explicit() {
    for (const PairSpec& spec : description_.pairs) {
      ContactPair& pair = model_.pairs.emplace_back(spec);
      pair.geom1 = find(ObjectType::kGeom, spec.geoms[0], spec.source);
      pair.geom2 = find(ObjectType::kGeom, spec.geoms[1], spec.source);
      if (pair.geom1 == pair.geom2) spec.source.fail("a geom cannot touch itself");
      if (model_.geoms[pair.geom1].body != bodies(pair).first) std::swap(pair.geom1, pair.geom2);
      explicit_.insert(sorted(pair.geom1, pair.geom2));
    }
    std::ranges::stable_sort(model_.pairs, {}, [&](const auto& pair) { return bodies(pair); });
    int index = 0;
    for (ContactPair& pair : model_.pairs) pair.explicit_index = index++;
  }

  bool bodies_may_touch(int first, int second) const {
    const int weld1 = model_.bodies[first].weld;
    const int weld2 = model_.bodies[second].weld;
    const Body& group1 = model_.bodies[weld1];
    const Body& group2 = model_.bodies[weld2];
    if (weld1 == weld2 || group1.joint_count + group2.joint_count == 0) return false;
    const bool adjacent =
        model_.bodies[group1.parent].weld == weld2 || model_.bodies[group2.parent].weld == weld1;
    if (model_.options.flags.filterparent && adjacent && weld1 != 0 && weld2 != 0) return false;
    return !excluded_.contains({first, second});
  }

  std::vector<Colliders> colliders_by_body() const {
    std::vector<Colliders> result;
    for (int i = 0; i < std::ssize(model_.geoms); ++i) {
      const GeomSpec& geom = *catalogue_.geoms[i];
      if (geom.contype == 0 && geom.conaffinity == 0) continue;
      const int body = model_.geoms[i].body;
      if (result.empty() || result.back().body != body) result.emplace_back().body = body;
      result.back().contype |= geom.contype;
      result.back().conaffinity |= geom.conaffinity;
      result.back().geoms.push_back(i);
    }
    return result;
  }

  std::vector<IndexPair> filtered() const {
    const std::vector<Colliders> all = colliders_by_body();
    std::vector<IndexPair> result;
    for (auto first = all.begin(); first != all.end(); ++first) {
      for (auto second = first + 1; second != all.end(); ++second) {
        if (!compatible(*first, *second) || !bodies_may_touch(first->body, second->body)) continue;
        for (const int a : first->geoms) {
          for (const int b : second->geoms) {
            if (!compatible(*catalogue_.geoms[a], *catalogue_.geoms[b])) continue;
            if (!explicit_.contains({a, b})) result.emplace_back(a, b);
          }
          description_.source.check_limit(
              result.size(), limits::kPairs,
              "pairs of geoms that may touch; narrow them with contype and conaffinity");
        }
      }
    }
    return result;
  }

  ContactPair mix(int first, int second) const {
    const GeomSpec& a = *catalogue_.geoms[first];
    const GeomSpec& b = *catalogue_.geoms[second];
    ContactPair pair;
    pair.geom1 = first;
    pair.geom2 = second;
    pair.margin = a.margin + b.margin;
    pair.gap = a.gap + b.gap;
    Vector3 friction;
    if (a.priority != b.priority) {
      pair.friction_geom = a.priority > b.priority ? first : second;
      const GeomSpec& leader = *catalogue_.geoms[pair.friction_geom];
      pair.condim = leader.condim;
      pair.softness = leader.softness;
      friction = leader.friction;
    } else {
      pair.condim = std::max(a.condim, b.condim);
      pair.softness = mix_softness(a.softness, b.softness, description_.settings.softness_mix);
      for (int i = 0; i < 3; ++i) {
        friction[i] = mix_friction(a.friction[i], b.friction[i], model_.options.friction_mix);
      }
    }
    pair.friction = {friction[0], friction[0], friction[1], friction[2], friction[2]};
    return pair;
  }

  const Description& description_;
  const Catalogue& catalogue_;
  ModelData& model_;
  std::set<IndexPair> excluded_;  // bodies
  std::set<IndexPair> explicit_;  // geoms
};

}  // namespace

void add_pairs(const Description& description, const Catalogue& catalogue, ModelData& model) {
  PairLister(description, catalogue, model).run();
}

}  // namespace abreast
