// abreast.Model and abreast.ModelError.
#include "abreast/model.h"

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <optional>

namespace py = pybind11;
using abreast::Model;

namespace {

using Folders = decltype(abreast::UrdfOptions::package_dirs);
using Texts = std::map<std::string, std::string>;

Model load(const py::object& path, bool floating_base, bool ground, bool self_collision,
           const std::optional<Folders>& package_dirs) {
  if (py::hasattr(path, "to_xml")) {
    if (floating_base || ground || self_collision || package_dirs)
      throw py::value_error("the keywords of load() are for URDF, and not for an MjSpec");
    return py::module_::import("abreast._simulation.specs").attr("load_spec")(path).cast<Model>();
  }
  const auto file = py::module_::import("os").attr("fspath")(path).cast<std::filesystem::path>();
  const py::gil_scoped_release released;
  return Model::load(file,
                     {floating_base, ground, self_collision, package_dirs.value_or(Folders{})});
}

Model from_xml_string(const std::string& xml, const std::optional<Texts>& assets) {
  return Model::from_xml_string(xml, assets.value_or(Texts{}));
}

// A Python value as MJCF writes it.
std::string attribute_text(const py::handle& given) {
  const py::object value = py::module_::import("numpy").attr("ravel")(given).attr("tolist")();
  std::string text;
  for (const py::handle part : value) {
    if (!text.empty()) text += ' ';
    text += !py::isinstance<py::bool_>(part) ? std::string(py::str(part))
            : part.cast<bool>()              ? "enable"
                                             : "disable";
  }
  return text;
}

Model with_options(const Model& model, const py::kwargs& options) {
  Texts texts;
  for (const auto& [name, value] : options) texts[py::str(name)] = attribute_text(value);
  const py::gil_scoped_release released;
  return model.with_options(texts);
}

py::array_t<double> qpos0(const Model& model) {
  return py::array_t<double>(model.nq(), model.qpos0().data());
}

py::str describe(const Model& model) {
  return py::str("<abreast.Model nq={} nv={} nu={}>").format(model.nq(), model.nv(), model.nu());
}

}  // namespace

void bind_elements(py::module_& module, py::class_<Model>& model);

void bind_model(py::module_& module) {
  auto& error = py::register_exception<abreast::ModelError>(module, "ModelError", PyExc_ValueError);
  error.attr("__module__") = "abreast";
  error.doc() = "A robot file that cannot be simulated. The message names file, line and cause.";

  py::class_<Model> model(module, "Model",
                          "A robot or scene. Immutable; sizes, orders and units are MuJoCo's.");
  model.attr("__module__") = "abreast";
  model
      .def_static("load", &load, py::arg("path"), py::kw_only(), py::arg("floating_base") = false,
                  py::arg("ground") = false, py::arg("self_collision") = false,
                  py::arg("package_dirs") = py::none(),
                  "Read an MJCF or URDF file, or a mujoco.MjSpec. The keywords are for URDF. "
                  "Raises ModelError.")
      .def_static("from_xml_string", &from_xml_string, py::arg("xml"),
                  py::arg("assets") = py::none(), py::call_guard<py::gil_scoped_release>(),
                  "Read MJCF or URDF text. `assets` maps file names to their bytes.")
      .def("with_options", &with_options,
           "A copy with other attributes of MJCF's <option>. True and False set its <flag>s.")
      .def_property_readonly("nq", &Model::nq, "The size of qpos.")
      .def_property_readonly("nv", &Model::nv, "The size of qvel.")
      .def_property_readonly("nu", &Model::nu, "The size of ctrl.")
      .def_property_readonly("timestep", &Model::timestep, "In seconds.")
      .def_property_readonly("qpos0", &qpos0, "A copy of the reference configuration.")
      .def_property_readonly("joint_names", &Model::joint_names)
      .def_property_readonly("body_names", &Model::body_names)
      .def_property_readonly("actuator_names", &Model::actuator_names)
      .def_property_readonly("sensor_names", &Model::sensor_names)
      .def_property_readonly("notes", &Model::notes,
                             "All that the loader repaired, inferred or ignored.")
      .def("to_mjcf", &Model::to_mjcf, py::call_guard<py::gil_scoped_release>(),
           "MJCF text that MuJoCo loads, from any folder, as the same robot.")
      .def("_edited", &abreast::detail::edited)
      .def("_fields", &abreast::detail::fields)
      .def("_names", &abreast::detail::names)
      .def("__repr__", &describe)
      .def(py::pickle([](const Model& self) { return py::bytes(self.to_archive()); },
                      [](const py::bytes& archive) { return Model::from_archive(archive); }));
  bind_elements(module, model);
}
