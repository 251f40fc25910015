#include "abreast/array.h"

#include <stdexcept>
#include <string>

namespace abreast {

std::string_view dtype_name(DType dtype) noexcept {
  constexpr std::string_view kNames[kNumDTypes] = {"bool",   "int8",    "int16",   "int32",
                                                   "int64",  "uint8",   "uint16",  "uint32",
                                                   "uint64", "float16", "float32", "float64"};
  return kNames[static_cast<int>(dtype)];
}

ArrayRef ArrayRef::dense(const void* data, DType dtype, std::span<const std::int64_t> shape) {
  ArrayRef array{.data = static_cast<std::byte*>(const_cast<void*>(data)), .dtype = dtype};
  for (const std::int64_t length : shape) array.add_axis(length, 0);
  auto stride = static_cast<std::int64_t>(item_size(dtype));
  for (int axis = array.axes - 1; axis >= 0; --axis) {
    array.strides[axis] = stride;
    stride *= array.shape[axis];
  }
  return array;
}

void ArrayRef::add_axis(std::int64_t length, std::int64_t stride) {
  if (axes == kMaxAxes) {
    throw std::invalid_argument("an array may have at most " + std::to_string(kMaxAxes) +
                                " axes, batch axes included");
  }
  shape[axes] = length;
  strides[axes++] = stride;
}

}  // namespace abreast
