#include "abreast/layout.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "buffers/messages.h"

namespace abreast {
namespace {

std::pair<Number, Number> range_of(DType dtype) {
  constexpr Number kInfinity = std::numeric_limits<Number>::infinity();
  if (is_floating(dtype)) return {-kInfinity, kInfinity};
  if (dtype == DType::boolean) return {0, 1};
  const Number all_ones = static_cast<Number>(~std::uint64_t{0} >> (64 - 8 * item_size(dtype)));
  if (dtype >= DType::uint8) return {0, all_ones};
  return {-(all_ones + 1) / 2, (all_ones - 1) / 2};
}

std::size_t count_elements(const Space& leaf, const std::string& path) {
  if (leaf.shape.size() > kMaxAxes) {
    refuse(path, "a leaf may have at most " + std::to_string(kMaxAxes) + " axes");
  }
  double count = 1;
  double span = 1;  // Counts an empty axis as one, since strides are still products of the others.
  for (const std::int64_t length : leaf.shape) {
    count *= static_cast<double>(length);
    span *= static_cast<double>(std::max<std::int64_t>(length, 1));
    if (length < 0 || span > Layout::kMaxSize) {
      refuse(path, "the shape " + shape_text(leaf.shape) + " is negative or beyond 2^40 elements");
    }
  }
  return static_cast<std::size_t>(count);
}

// Leaves one bound if all are equal, so that equal spaces compare equal however they were given.
void tidy_bounds(std::vector<Number>& bounds, Number fallback, const Leaf& leaf) {
  if (bounds.size() > 1 && bounds.size() != leaf.size) {
    refuse(leaf.path, "expected 1 or " + std::to_string(leaf.size) + " bounds, got " +
                          std::to_string(bounds.size()));
  }
  const DType dtype = leaf.space->dtype;
  const auto [least, most] = range_of(dtype);
  for (Number& bound : bounds) {
    if (dtype == DType::float32) bound = static_cast<float>(bound);
    if (dtype == DType::float64) bound = static_cast<double>(bound);
    if (!(least <= bound && bound <= most) || (!is_floating(dtype) && bound != std::trunc(bound))) {
      refuse(leaf.path, "the bound " + number_text(bound) + " is not a value of " +
                            std::string(dtype_name(dtype)));
    }
  }
  if (bounds.empty() || leaf.size == 0) bounds = {fallback};
  if (std::ranges::adjacent_find(bounds, std::not_equal_to{}) == bounds.end()) {
    bounds = std::vector{bounds.front()};
  }
}

std::string key_text(const Space::Key& key) {
  const auto* name = std::get_if<std::string>(&key);
  return name != nullptr ? *name : std::to_string(std::get<std::int64_t>(key));
}

}  // namespace

Space Space::box(Key key, DType dtype, std::vector<std::int64_t> shape, std::vector<Number> low,
                 std::vector<Number> high) {
  return {.key = std::move(key),
          .dtype = dtype,
          .shape = std::move(shape),
          .low = std::move(low),
          .high = std::move(high)};
}

Space Space::dict(Key key, std::vector<Space> items) {
  return {.kind = Kind::dict, .key = std::move(key), .items = std::move(items)};
}

Space Space::tuple(Key key, std::vector<Space> items) {
  return {.kind = Kind::tuple, .key = std::move(key), .items = std::move(items)};
}

void Layout::Parts::add(Space& node, const std::string& path, int depth) {
  if (depth > kMaxDepth) {
    refuse(path, "a space may be nested at most " + std::to_string(kMaxDepth) + " deep");
  }
  if (node.is_leaf()) return add_leaf(node, path);
  std::set<Space::Key> keys;
  std::int64_t index = 0;
  for (Space& item : node.items) {
    if (node.kind == Space::Kind::tuple) item.key = index++;
    const std::string item_path = (depth == 0 ? "" : path + "/") + key_text(item.key);
    if (!keys.insert(item.key).second) refuse(item_path, "this key occurs twice");
    add(item, item_path, depth + 1);
  }
}

void Layout::Parts::add_leaf(Space& node, const std::string& path) {
  auto segment = std::ranges::find(segments, node.dtype, &Segment::dtype);
  if (segment == segments.end()) segment = segments.insert(segment, {node.dtype, 0});
  const Leaf& leaf = leaves.emplace_back(Leaf{
      .space = &node,
      .path = path,
      .size = count_elements(node, path),
      .offset = size,
      .segment = static_cast<std::size_t>(segment - segments.begin()),
      .segment_offset = segment->size,
  });
  segment->size += leaf.size;
  size += leaf.size;
  if (size > kMaxSize) refuse(path, "a layout may have at most 2^40 elements");

  const auto [least, most] = range_of(node.dtype);
  tidy_bounds(node.low, least, leaf);
  tidy_bounds(node.high, most, leaf);
  for (std::size_t index = 0; index < std::max(node.low.size(), node.high.size()); ++index) {
    if (leaf.low(index) > leaf.high(index)) {
      refuse(path, "the lower bound " + number_text(leaf.low(index)) + " is above the upper, " +
                       number_text(leaf.high(index)));
    }
  }
  if (node.kind != Space::Kind::box && is_floating(node.dtype)) {
    refuse(path, "a discrete space needs an integer dtype");
  }
}

Layout::Layout(Space space) {
  auto parts = std::make_shared<Parts>();
  parts->space = std::move(space);
  parts->space.key = {};
  parts->add(parts->space, "", 0);
  parts_ = std::move(parts);
}

const Leaf& Layout::leaf(std::string_view path) const {
  const auto found = std::ranges::find(parts_->leaves, path, &Leaf::path);
  if (found == parts_->leaves.end()) refuse(std::string(path), "the layout has no such leaf");
  return *found;
}

std::vector<ArrayRef> Layout::unflatten(const ArrayRef& flat, Order order) const {
  const int last = flat.axes - 1;
  if (last < 0 || std::cmp_not_equal(flat.shape[last], size())) {
    std::string problem = "expected a flat array with " + std::to_string(size()) +
                          " values on its last axis, got shape " + shape_text(flat);
    const auto cut = std::ranges::find_if(leaves(), [&](const Leaf& leaf) {
      return last >= 0 && std::cmp_greater(leaf.offset + leaf.size, flat.shape[last]);
    });
    if (cut != leaves().end() && !cut->path.empty()) {
      problem += ", which has no room for '" + cut->path + "'";
    }
    refuse("", problem);
  }
  std::vector<ArrayRef> views;
  views.reserve(leaves().size());
  for (const Leaf& leaf : leaves()) {
    ArrayRef& view = views.emplace_back(flat);
    std::int64_t stride = flat.strides[last];
    view.data += static_cast<std::int64_t>(leaf.offset) * stride;
    view.axes = last;
    for (const std::int64_t length : leaf.space->shape) view.add_axis(length, 0);
    for (int step = 0; step < view.axes - last; ++step) {
      const int axis = order == Order::c ? view.axes - 1 - step : last + step;
      view.strides[axis] = stride;
      stride *= view.shape[axis];
    }
  }
  return views;
}

}  // namespace abreast
