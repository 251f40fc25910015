#include "abreast/model.h"

#include "model/data.h"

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

const std::vector<std::string>& Model::notes() const { return data_->notes; }

}  // namespace abreast
