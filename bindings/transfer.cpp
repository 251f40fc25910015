// Binds transfer.h. Each side of a transfer is a list with an array for each leaf, or one flat
// array.
#include "abreast/transfer.h"

#include <pybind11/numpy.h>

#include <bit>
#include <optional>

#include "buffers.h"

namespace py = pybind11;

namespace abreast::bindings {
namespace {

// A source of a bound plan must be read where it lies, since a converted copy would go stale.
enum class Role { source, bound_source, target };

[[noreturn]] void refuse(const std::string& path, const std::string& problem) {
  throw py::value_error(path.empty() ? problem : "'" + path + "': " + problem);
}

std::optional<DType> dtype_of(const py::dtype& dtype) {
  if (dtype.kind() == 'b') return DType::boolean;
  const auto size = static_cast<std::size_t>(dtype.itemsize());
  if (size > 8) return std::nullopt;
  const auto widen = [&](DType narrowest) {
    return static_cast<DType>(static_cast<int>(narrowest) +
                              std::countr_zero(size / item_size(narrowest)));
  };
  if (dtype.kind() == 'i') return widen(DType::int8);
  if (dtype.kind() == 'u') return widen(DType::uint8);
  if (dtype.kind() == 'f') return widen(DType::float16);
  return std::nullopt;
}

py::array to_array(py::handle value, Role role, const std::string& path) {
  const bool is_array = py::isinstance<py::array>(value);
  py::array array = is_array ? py::reinterpret_borrow<py::array>(value) : py::array::ensure(value);
  if (!array || (!is_array && role != Role::source)) {
    refuse(path, std::string(role == Role::source ? "cannot make an array of this "
                                                  : "expected a NumPy array, got ") +
                     Py_TYPE(value.ptr())->tp_name);
  }
  if (role == Role::target && !array.writeable()) refuse(path, "the destination is read-only");
  if (array.dtype().byteorder() == (std::endian::native == std::endian::little ? '>' : '<')) {
    if (role != Role::source) refuse(path, "expected an array in this machine's byte order");
    return array.attr("astype")(array.dtype().attr("newbyteorder")());
  }
  return array;
}

// The arrays of one side, kept alive.
struct Side {
  Side(const Layout& layout, py::handle values, Role role, Order order = Order::c) {
    if (!PyList_Check(values.ptr())) {
      add(values, role, "");
      refs = layout.unflatten(refs.front(), order);
      return;
    }
    const auto leaves = layout.leaves();
    if (py::len(values) != leaves.size()) refuse("", "expected an array for each leaf");
    refs.reserve(leaves.size());
    arrays.reserve(leaves.size());
    for (const py::handle value : values) add(value, role, leaves[refs.size()].path);
  }

  void add(py::handle value, Role role, const std::string& path) {
    const py::array& array = arrays.emplace_back(to_array(value, role, path));
    const std::optional<DType> dtype = dtype_of(array.dtype());
    if (!dtype) {
      refuse(path, "expected booleans, integers or floats of up to 64 bits, got " +
                       std::string(Py_TYPE(value.ptr())->tp_name) + " with dtype " +
                       std::string(py::str(array.dtype())));
    }
    ArrayRef& ref = refs.emplace_back();
    ref.data = static_cast<std::byte*>(const_cast<void*>(array.data()));
    ref.dtype = *dtype;
    for (py::ssize_t axis = 0; axis < array.ndim(); ++axis) {
      ref.add_axis(array.shape()[axis], array.strides()[axis]);
    }
    elements += array.size();
  }

  std::vector<py::array> arrays;
  std::vector<ArrayRef> refs;
  py::ssize_t elements = 0;
};

Order order_of(bool fortran) { return fortran ? Order::fortran : Order::c; }
Inexact inexact_of(bool lossy) { return lossy ? Inexact::allow : Inexact::refuse; }

void transfer(const Layout& layout, py::handle sources, py::handle targets,
              const Transform* transform, bool lossy, bool fortran) {
  const Side from(layout, sources, Role::source, order_of(fortran));
  const Side to(layout, targets, Role::target, order_of(fortran));
  const Transfer plan(layout, from.refs, to.refs, transform, inexact_of(lossy));
  // For less, letting other threads run would cost more than the copy.
  constexpr py::ssize_t kManyElements = 65536;
  std::optional<py::gil_scoped_release> unlocked;
  if (from.elements >= kManyElements) unlocked.emplace();
  plan.run();
}

bool contains(const Layout& layout, py::handle sources, const Transform& bounds) {
  return BoundsCheck(layout, Side(layout, sources, Role::source).refs, bounds).run();
}

// A block that its owner replaces now and then. See abreast._structured.following.
struct Followed {
  py::handle owner, attribute;
  const std::byte* data;
  py::ssize_t bytes;
};

// Numbers the blocks that the sources lie in. `trails` has None or (owner, attribute, block) for
// each leaf.
std::vector<Followed> followed_blocks(const py::list& trails, std::span<ArrayRef> sources) {
  std::vector<Followed> blocks;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    if (trails[index].is_none()) continue;
    const py::tuple trail = trails[index];
    const py::array block = trail[2];
    const Followed next{trail[0], trail[1], static_cast<const std::byte*>(block.data()),
                        block.nbytes()};
    if (blocks.empty() || !blocks.back().owner.is(next.owner) || blocks.back().data != next.data) {
      blocks.push_back(next);
    }
    sources[index].block = static_cast<int>(blocks.size()) - 1;
  }
  return blocks;
}

template <class Plan>
struct Bound {
  // Recursion keeps every block referenced until the plan has run.
  PyObject* follow_and_run(std::size_t index = 0) {
    if (index == blocks.size()) {
      if constexpr (std::is_void_v<decltype(plan.run())>) {
        plan.run();
        Py_RETURN_NONE;
      } else {
        return PyBool_FromLong(plan.run());
      }
    }
    Followed& block = blocks[index];
    const py::array latest = py::getattr(block.owner, block.attribute);
    if (latest.nbytes() != block.bytes ||
        !py::detail::check_flags(latest.ptr(), py::array::c_style)) {
      throw py::value_error("the environment's observation has changed size since it was bound");
    }
    const auto* data = static_cast<const std::byte*>(latest.data());
    plan.move_sources(static_cast<int>(index), data - block.data);
    block.data = data;
    return follow_and_run(index + 1);
  }

  static PyObject* call(PyObject* state, PyObject*) noexcept {
    try {
      return static_cast<Bound*>(PyCapsule_GetPointer(PyTuple_GET_ITEM(state, 0), nullptr))
          ->follow_and_run();
    } catch (...) {
      py::detail::try_translate_exceptions();
      return nullptr;
    }
  }

  Plan plan;
  std::vector<Followed> blocks;
};

// A plain C function, because pybind11's dispatch takes longer than the copy does. What the plan
// points to is held in a tuple, where the garbage collector can see it.
template <class Plan>
py::object as_function(Plan plan, std::vector<Followed> blocks, const py::tuple& needed) {
  static PyMethodDef definition = {"replay", Bound<Plan>::call, METH_NOARGS, nullptr};
  const py::capsule bound(new Bound<Plan>{std::move(plan), std::move(blocks)},
                          [](void* bound) { delete static_cast<Bound<Plan>*>(bound); });
  PyObject* function = PyCFunction_New(&definition, py::make_tuple(bound, needed).ptr());
  if (function == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(function);
}

py::object bound_transfer(const Layout& layout, const py::object& sources,
                          const py::object& targets, const py::object& transform, bool lossy,
                          bool fortran, const py::list& trails) {
  Side from(layout, sources, Role::bound_source, order_of(fortran));
  const Side to(layout, targets, Role::target, order_of(fortran));
  std::vector<Followed> blocks = followed_blocks(trails, from.refs);
  Transfer plan(layout, from.refs, to.refs, transform.cast<const Transform*>(), inexact_of(lossy));
  return as_function(std::move(plan), std::move(blocks),
                     py::make_tuple(sources, targets, transform, trails));
}

py::object bound_contains(const Layout& layout, const py::object& sources, const py::object& bounds,
                          const py::list& trails) {
  Side from(layout, sources, Role::bound_source);
  std::vector<Followed> blocks = followed_blocks(trails, from.refs);
  return as_function(BoundsCheck(layout, from.refs, bounds.cast<const Transform&>()),
                     std::move(blocks), py::make_tuple(sources, bounds, trails));
}

}  // namespace

void bind_transfer(py::module_& module) {
  module.def("transfer", transfer);
  module.def("contains", contains);
  module.def("bound_transfer", bound_transfer);
  module.def("bound_contains", bound_contains);
}

}  // namespace abreast::bindings
