// Binds rows.h, as the indexing of a whole Batch in one call.
#include "abreast/rows.h"

#include <pybind11/numpy.h>

#include "abreast/layout.h"
#include "buffers.h"

namespace py = pybind11;

namespace abreast::bindings {
namespace {

using Indices = py::array_t<std::int64_t, py::array::c_style>;

py::object checked(PyObject* result) {
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

bool is_plain_array(py::handle value) {
  return Py_IS_TYPE(value.ptr(), py::detail::npy_api::get().PyArray_Type_);
}

// Null where NumPy must do it: for objects, rows with gaps, and to report a bad index.
py::object gathered(const py::array& array, std::span<const std::int64_t> indices) {
  constexpr int kMostAxes = 8;
  const py::dtype dtype = array.dtype();
  const auto axes = static_cast<int>(array.ndim());
  if (axes == 0 || axes > kMostAxes ||
      std::string_view("biufc").find(dtype.kind()) == std::string_view::npos) {
    return {};
  }
  Py_intptr_t shape[kMostAxes] = {static_cast<Py_intptr_t>(indices.size())};
  py::ssize_t row_bytes = dtype.itemsize();
  for (int axis = axes - 1; axis > 0; --axis) {
    shape[axis] = array.shape()[axis];
    if (shape[axis] != 1 && array.strides()[axis] != row_bytes) return {};
    row_bytes *= shape[axis];
  }
  // py::array's constructor would allocate two vectors, which takes as long as the copy.
  const auto& numpy = py::detail::npy_api::get();
  py::object result = checked(numpy.PyArray_NewFromDescr_(
      numpy.PyArray_Type_, dtype.inc_ref().ptr(), axes, shape, nullptr, nullptr, 0, nullptr));
  const Rows rows{static_cast<const std::byte*>(array.data()), array.shape()[0], array.strides()[0],
                  static_cast<std::size_t>(row_bytes)};
  void* target = py::reinterpret_borrow<py::array>(result).mutable_data();
  return gather_rows(rows, indices, static_cast<std::byte*>(target)) ? result : py::object();
}

struct Indexer {
  py::object of_batch(py::handle batch, int depth) const {
    if (depth > Layout::kMaxDepth) throw py::value_error("this Batch is nested too deeply");
    const py::object source = checked(PyObject_GenericGetDict(batch.ptr(), nullptr));
    const auto items = py::reinterpret_borrow<py::dict>(checked(PyDict_Copy(source.ptr())));
    for (const auto& [key, value] : items) items[key] = of_item(key, value, depth);
    py::object rows = checked(type->tp_alloc(type, 0));
    if (PyObject_GenericSetDict(rows.ptr(), items.ptr(), nullptr) != 0)
      throw py::error_already_set();
    return rows;
  }

  py::object of_item(py::handle key, py::handle value, int depth) const {
    if (!is_plain_array(value)) {
      return PyObject_TypeCheck(value.ptr(), type) ? of_batch(value, depth + 1)
                                                   : other(key, value, index);
    }
    if (!indices.empty()) {
      if (py::object rows = gathered(py::reinterpret_borrow<py::array>(value), indices))
        return rows;
    }
    return checked(PyObject_GetItem(value.ptr(), index.ptr()));
  }

  PyTypeObject* type;
  py::handle index, other;
  std::span<const std::int64_t> indices{};  // If `index` is a vector of them.
};

// `other(key, leaf, index)` indexes each leaf that is not a NumPy array.
py::object index_batch(const py::type& type, py::handle batch, py::handle index, py::handle other) {
  Indexer indexer{reinterpret_cast<PyTypeObject*>(type.ptr()), index, other};
  if (is_plain_array(index) && Indices::check_(index)) {
    const auto indices = py::reinterpret_borrow<Indices>(index);
    if (indices.ndim() == 1) indexer.indices = {indices.data(), std::size_t(indices.size())};
  }
  return indexer.of_batch(batch, 0);
}

}  // namespace

void bind_rows(py::module_& module) { module.def("index_batch", index_batch); }

}  // namespace abreast::bindings
