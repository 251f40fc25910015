// MuJoCo's fields on abreast.Model: model.jnt_range, model.joint("knee").range and
// model.opt.gravity.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <variant>

#include "abreast/model.h"

namespace py = pybind11;
using abreast::Model;

namespace {

// A number, or a read-only array.
py::object field(const Model& model, const std::string& name) {
  constexpr const char* kTypes[] = {"float64", "int32", "bool"};
  const abreast::ModelArray source = model.array(name);
  py::object array = py::array_t<double>(source.shape, source.values.data())
                         .attr("astype")(kTypes[static_cast<int>(source.type)]);
  array.attr("setflags")(false);
  return source.shape.empty() ? array.attr("item")() : array;
}

// The model's fields that start with a prefix, without that prefix.
std::vector<std::string> fields_under(const std::string& prefix) {
  std::vector<std::string> names;
  for (const std::string& name : Model::array_names()) {
    if (name.starts_with(prefix)) names.push_back(name.substr(prefix.size()));
  }
  return names;
}

struct Element {
  Model model;
  std::string kind;
  int id;
  std::string name;
};

struct Options {
  Model model;
};

Element look_up(const Model& model, const std::string& kind,
                const std::variant<int, std::string>& key) {
  const std::vector<std::string> names = model.names(kind);
  if (const int* id = std::get_if<int>(&key)) {
    if (*id >= 0 && *id < std::ssize(names)) return {model, kind, *id, names[*id]};
    throw py::index_error("there is no " + kind + " " + std::to_string(*id) + "; the model has " +
                          std::to_string(names.size()));
  }
  try {
    const auto& name = std::get<std::string>(key);
    return {model, kind, model.id(kind, name), name};
  } catch (const std::invalid_argument& error) {
    throw py::key_error(error.what());
  }
}

// As in MuJoCo, an element's single number is an array of one.
py::object row_of(const Element& element, const std::string& name) {
  const py::object array = field(element.model, name);
  if (array.attr("ndim").cast<int>() > 1) return array[py::int_(element.id)];
  return array[py::slice(element.id, element.id + 1, 1)];
}

// A joint's part of an array over qpos or qvel. It ends where the next joint's part starts.
py::object joint_part(const Element& joint, const std::string& name, const char* addresses) {
  const py::object array = field(joint.model, name);
  std::vector<double> starts = joint.model.array(addresses).values;
  starts.push_back(static_cast<double>(py::len(array)));
  return array[py::slice(static_cast<int>(starts[joint.id]), static_cast<int>(starts[joint.id + 1]),
                         1)];
}

py::object element_field(const Element& element, const std::string& name) {
  const bool joint = element.kind == "joint";
  const std::string prefix = joint ? "jnt_" : element.kind + "_";
  const std::vector<std::string> own = fields_under(prefix);
  if (std::ranges::count(own, name) > 0) return row_of(element, prefix + name);
  if (joint && std::ranges::count(fields_under("dof_"), name) > 0)
    return joint_part(element, "dof_" + name, "jnt_dofadr");
  if (joint && (name == "qpos0" || name == "qpos_spring"))
    return joint_part(element, name, "jnt_qposadr");
  throw py::attribute_error(py::str("a model's {} has no field {!r}; it has id, name, {}")
                                .format(element.kind, name, py::str(", ").attr("join")(own)));
}

}  // namespace

void bind_elements(py::module_& module, py::class_<Model>& model) {
  py::class_<Element>(module, "ModelElement", "A body, joint or other part, with MuJoCo's fields.")
      .def_readonly("id", &Element::id)
      .def_readonly("name", &Element::name)
      .def("__getattr__", &element_field)
      .def("__repr__", [](const Element& self) {
        return py::str("<{} {} {!r}>").format(self.kind, self.id, self.name);
      });
  for (const char* kind :
       {"body", "joint", "geom", "site", "tendon", "actuator", "sensor", "key"}) {
    model.def(
        kind,
        [kind](const Model& self, const std::variant<int, std::string>& name) {
          return look_up(self, kind, name);
        },
        py::arg("name"), "The element that has this name or index.");
  }

  py::class_<Options> options(module, "ModelOptions", "A model's options. They are read-only.");
  for (const std::string& name : fields_under("opt.")) {
    options.def_property_readonly(
        name.c_str(), [name](const Options& self) { return field(self.model, "opt." + name); });
  }
  model.def_property_readonly("opt", [](const Model& self) { return Options{self}; });
  for (const std::string& name : Model::array_names()) {
    if (name.starts_with("opt.") || py::hasattr(model, name.c_str())) continue;
    model.def_property_readonly(name.c_str(),
                                [name](const Model& self) { return field(self, name); });
  }
}
