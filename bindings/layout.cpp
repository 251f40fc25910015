// Binds layout.h and what is built on it. abreast._structured is the public face.
#include "abreast/layout.h"

#include <pybind11/numpy.h>

#include "abreast/buffer.h"
#include "abreast/buffer_pool.h"
#include "abreast/history.h"
#include "abreast/running_moments.h"
#include "abreast/transform.h"
#include "buffers.h"
#include "stepping.h"

namespace py = pybind11;

namespace abreast::bindings {
namespace {

template <class T>
std::vector<T> vector_of(const py::object& values) {
  const Contiguous<T> array(values);
  return {array.data(), array.data() + array.size()};
}

template <class Values>
py::array copy_of(const Values& values) {
  return py::array(static_cast<py::ssize_t>(values.size()), values.data());
}

py::array bytes_on(std::shared_ptr<std::byte> block, std::size_t size) {
  using Owner = std::shared_ptr<std::byte>;
  const auto* data = reinterpret_cast<const std::uint8_t*>(block.get());
  const py::capsule owner(new Owner(std::move(block)),
                          [](void* owner) { delete static_cast<Owner*>(owner); });
  return py::array(static_cast<py::ssize_t>(size), data, owner);
}

// In Python a space is (kind, key, items) or (kind, key, dtype, shape, low, high), with the enums
// as numbers.
Space to_space(const py::tuple& node) {
  Space space{.kind = static_cast<Space::Kind>(node[0].cast<int>())};
  if (py::isinstance<py::str>(node[1])) {
    space.key = node[1].cast<std::string>();
  } else {
    space.key = node[1].cast<std::int64_t>();
  }
  if (!space.is_leaf()) {
    for (const py::handle item : node[2]) space.items.push_back(to_space(item.cast<py::tuple>()));
    return space;
  }
  space.dtype = static_cast<DType>(node[2].cast<int>());
  for (const py::handle length : node[3]) space.shape.push_back(length.cast<std::int64_t>());
  space.low = vector_of<Number>(node[4]);
  space.high = vector_of<Number>(node[5]);
  return space;
}

py::tuple from_space(const Space& space) {
  const int kind = static_cast<int>(space.kind);
  const auto key = std::visit([](const auto& value) { return py::cast(value); }, space.key);
  if (space.is_leaf()) {
    return py::make_tuple(kind, key, static_cast<int>(space.dtype), copy_of(space.shape),
                          copy_of(space.low), copy_of(space.high));
  }
  py::list items;
  for (const Space& item : space.items) items.append(from_space(item));
  return py::make_tuple(kind, key, items);
}

py::list placements(const Layout& layout) {
  py::list rows;
  for (const Leaf& leaf : layout.leaves()) {
    rows.append(py::make_tuple(leaf.offset, leaf.segment, leaf.segment_offset));
  }
  return rows;
}

py::list segments(const Layout& layout) {
  py::list rows;
  for (const Segment& segment : layout.segments()) {
    rows.append(py::make_tuple(dtype_name(segment.dtype), segment.size));
  }
  return rows;
}

// Each array is a matrix of bytes with one contiguous row for each environment.
void advance(const py::array& earlier, const py::array& frames, py::array later,
             const Contiguous<bool>& restart, bool fill_zeros) {
  const py::ssize_t rows = restart.size();
  for (const py::array* array : {&earlier, &frames, static_cast<const py::array*>(&later)}) {
    if (array->ndim() != 2 || array->shape(0) != rows || array->itemsize() != 1 ||
        (array->shape(1) > 1 && array->strides(1) != 1) || earlier.size() != later.size()) {
      throw py::value_error("a history needs matrices of bytes, with a row for each environment");
    }
  }
  if (frames.size() == 0) return;
  advance_history({.earlier = static_cast<const std::byte*>(earlier.data()),
                   .earlier_stride = earlier.strides(0),
                   .frames = static_cast<const std::byte*>(frames.data()),
                   .frame_stride = frames.strides(0),
                   .later = static_cast<std::byte*>(later.mutable_data()),
                   .later_stride = later.strides(0),
                   .rows = static_cast<std::size_t>(rows),
                   .frame_bytes = static_cast<std::size_t>(frames.shape(1)),
                   .depth = static_cast<std::size_t>(later.shape(1) / frames.shape(1)),
                   .restart = restart.data(),
                   .fill = fill_zeros ? HistoryFill::zeros : HistoryFill::first_frame});
}

void bind_transforms(py::module_& module) {
  using enum Transform::Direction;
  using enum Transform::Unscalable;
  py::class_<Transform>(module, "Transform")
      .def(py::init([](std::size_t size, bool is_inverse) {
        return Transform(size, is_inverse ? inverse : forward);
      }))
      .def("clip_to", [](Transform& self, const Layout& layout) { self.clip_to(layout); })
      .def("limit_to", [](Transform& self, double limit) { self.limit_to(limit); })
      .def("normalize_by", [](Transform& self, const Layout& layout, bool ignore_unbounded) {
        self.normalize_by(layout, ignore_unbounded ? pass_through : refuse);
      });

  py::class_<RunningMoments>(module, "RunningMoments")
      .def(py::init([](double count, const py::object& mean, const py::object& variance) {
        return RunningMoments(count, vector_of<double>(mean), vector_of<double>(variance));
      }))
      .def_static("from_json", &RunningMoments::from_json)
      .def("to_json", &RunningMoments::to_json)
      .def("update",
           [](RunningMoments& self, const py::object& rows) {
             return py::array_t<float>::check_(rows)
                        ? self.update(span_of(Contiguous<float>(rows)))
                        : self.update(span_of(Contiguous<double>(rows)));
           })
      .def("configure", &RunningMoments::configure)
      .def("frozen", &RunningMoments::frozen)
      .def("set_frozen", &RunningMoments::set_frozen)
      .def("count", &RunningMoments::count)
      .def("mean", [](const RunningMoments& self) { return copy_of(self.mean()); })
      .def("variance", [](const RunningMoments& self) { return copy_of(self.variance()); });

  module.def("advance_history", advance);
}

}  // namespace

void bind_layout(py::module_& module) {
  py::class_<Layout>(module, "Layout")
      .def(py::init([](const py::tuple& space) { return Layout(to_space(space)); }))
      .def_static("from_json", &Layout::from_json)
      .def("to_json", &Layout::to_json)
      .def("equals", &Layout::operator==)
      .def("space", [](const Layout& self) { return from_space(self.space()); })
      .def("size", &Layout::size)
      .def("placements", placements)
      .def("segments", segments)
      .def("segment_starts",
           [](const Layout& self, std::size_t rows) {
             return copy_of(Buffer::segment_starts(self, rows));
           })
      .def("allocate", [](const Layout& self, std::size_t rows) {
        return bytes_on(Buffer(self, rows).storage(), Buffer::segment_starts(self, rows).back());
      });

  py::class_<BufferPool>(module, "BufferPool")
      .def(py::init<std::size_t>())
      .def("acquire",
           [](BufferPool& self) { return bytes_on(self.acquire(), self.block_bytes()); });

  bind_transforms(module);
}

}  // namespace abreast::bindings
