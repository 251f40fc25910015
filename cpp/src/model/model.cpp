#include "abreast/model.h"

#include <algorithm>

#include "model/data.h"
#include "model/source.h"

namespace abreast {
namespace {

template <class Element>
std::vector<std::string> names_of(const std::vector<Element>& elements) {
  std::vector<std::string> names;
  names.reserve(elements.size());
  for (const Element& element : elements) names.push_back(element.name);
  return names;
}

}  // namespace

int Model::nq() const { return data_->nq; }
int Model::nv() const { return static_cast<int>(data_->dofs.size()); }
int Model::nu() const { return static_cast<int>(data_->actuators.size()); }
double Model::timestep() const { return data_->options.timestep; }
std::span<const double> Model::qpos0() const { return data_->qpos0; }

std::vector<std::string> Model::joint_names() const { return names_of(data_->joints); }
std::vector<std::string> Model::body_names() const { return names_of(data_->bodies); }
std::vector<std::string> Model::actuator_names() const { return names_of(data_->actuators); }
std::vector<std::string> Model::sensor_names() const { return names_of(data_->sensors); }

std::vector<std::string> Model::names(std::string_view kind) const {
  if (kind == "body") return body_names();
  if (kind == "joint") return joint_names();
  if (kind == "geom") return names_of(data_->geoms);
  if (kind == "site") return names_of(data_->sites);
  if (kind == "tendon") return names_of(data_->tendons);
  if (kind == "actuator") return actuator_names();
  if (kind == "sensor") return sensor_names();
  if (kind == "key") return names_of(data_->keyframes);
  throw std::invalid_argument(
      quote(kind) + " is not one of body, joint, geom, site, tendon, actuator, sensor and key");
}

int Model::id(std::string_view kind, std::string_view name) const {
  const std::vector<std::string> all = names(kind);
  const auto found = std::ranges::find(all, name);
  if (found != all.end() && !name.empty()) return static_cast<int>(found - all.begin());
  Suggestion suggestion(name);
  for (const std::string& other : all) {
    if (!other.empty()) suggestion.offer(other);
  }
  const std::string hint = suggestion.text();
  throw std::invalid_argument("there is no " + std::string(kind) + " called " + quote(name) +
                              (hint.empty() ? "; the model names none" : hint));
}

const std::vector<std::string>& Model::notes() const { return data_->notes; }

}  // namespace abreast
