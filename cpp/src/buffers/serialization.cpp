// Layouts and running statistics as JSON. Items are lists, since JSON gives an object no order.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "abreast/layout.h"
#include "abreast/running_moments.h"
#include "buffers/messages.h"

namespace abreast {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 1;
constexpr const char* kLayoutFormat = "abreast.layout";
constexpr const char* kMomentsFormat = "abreast.running_moments";
constexpr const char* kKinds[] = {"dict",     "tuple",          "box",
                                  "discrete", "multi_discrete", "multi_binary"};

// Checks the format and version, and reports any fault of the JSON as an invalid argument.
template <class Read>
auto read_document(std::string_view text, const std::string& format, Read read) {
  try {
    const Json document = Json::parse(text);
    if (const auto actual = document.at("format").get<std::string>(); actual != format) {
      refuse("", "expected the format " + format + ", got " + actual);
    }
    if (const auto version = document.at("version").get<double>(); version != kVersion) {
      refuse("", "this " + format + " has version " + number_text(version) + ", and only version " +
                     std::to_string(kVersion) + " can be read; upgrade Abreast");
    }
    return read(document);
  } catch (const Json::exception& error) {
    // The parser quotes the last bytes that it read, which need not be text.
    const std::string cause = error.what();
    refuse("", "this is not a valid " + format + ": " + cause.substr(0, cause.find("; last read")));
  }
}

Json write_bounds(const std::vector<Number>& bounds, DType dtype) {
  Json list = Json::array();
  for (const Number bound : bounds) {
    if (std::isinf(bound)) {
      list.push_back(bound < 0 ? "-inf" : "inf");
    } else if (is_floating(dtype)) {
      list.push_back(static_cast<double>(bound));
    } else if (bound < 0) {
      list.push_back(static_cast<std::int64_t>(bound));
    } else {
      list.push_back(static_cast<std::uint64_t>(bound));
    }
  }
  return list;
}

const Json::array_t& list_at(const Json& node, const char* key) {
  return node.at(key).get_ref<const Json::array_t&>();
}

std::vector<Number> read_bounds(const Json::array_t& list) {
  std::vector<Number> bounds;
  for (const Json& bound : list) {
    if (bound == "inf" || bound == "-inf") {
      bounds.push_back(bound == "inf" ? INFINITY : -INFINITY);
    } else {
      bounds.push_back(bound.get<Number>());
    }
  }
  return bounds;
}

std::int64_t read_integer(const Json& value) {
  if (!value.is_number_integer()) {
    refuse("", std::string("expected an integer in the layout, got a ") + value.type_name());
  }
  return value.get<std::int64_t>();
}

Json write_space(const Space& space) {
  Json node = {{"kind", kKinds[static_cast<int>(space.kind)]}};
  if (space.is_leaf()) {
    node["dtype"] = dtype_name(space.dtype);
    node["shape"] = space.shape;
    node["low"] = write_bounds(space.low, space.dtype);
    node["high"] = write_bounds(space.high, space.dtype);
    return node;
  }
  Json& items = node["items"] = Json::array();
  for (const Space& item : space.items) {
    items.push_back(write_space(item));
    if (space.kind == Space::Kind::dict) {
      std::visit([&](const auto& key) { items.back()["key"] = key; }, item.key);
    }
  }
  return node;
}

DType read_dtype(const std::string& name) {
  for (int index = 0; index < kNumDTypes; ++index) {
    if (dtype_name(static_cast<DType>(index)) == name) return static_cast<DType>(index);
  }
  refuse("", "the layout has an unknown dtype, " + name);
}

Space read_space(const Json& node, int depth) {
  if (depth > Layout::kMaxDepth) refuse("", "the layout is nested too deeply");
  const auto name = node.at("kind").get<std::string>();
  const auto* kind = std::find(std::begin(kKinds), std::end(kKinds), name);
  if (kind == std::end(kKinds)) refuse("", "the layout has an unknown kind of space, " + name);
  Space space{.kind = static_cast<Space::Kind>(kind - kKinds)};
  if (space.is_leaf()) {
    space.dtype = read_dtype(node.at("dtype").get<std::string>());
    for (const Json& length : list_at(node, "shape")) space.shape.push_back(read_integer(length));
    space.low = read_bounds(list_at(node, "low"));
    space.high = read_bounds(list_at(node, "high"));
    return space;
  }
  for (const Json& item : list_at(node, "items")) {
    Space& added = space.items.emplace_back(read_space(item, depth + 1));
    if (space.kind != Space::Kind::dict) continue;
    const Json& key = item.at("key");
    added.key = key.is_string() ? Space::Key(key.get<std::string>()) : read_integer(key);
  }
  return space;
}

}  // namespace

std::string Layout::to_json() const {
  return Json{{"format", kLayoutFormat}, {"version", kVersion}, {"space", write_space(space())}}
      .dump();
}

Layout Layout::from_json(std::string_view text) {
  return read_document(text, kLayoutFormat, [](const Json& document) {
    return Layout(read_space(document.at("space"), 0));
  });
}

std::string RunningMoments::to_json() const {
  return Json{{"format", kMomentsFormat},
              {"version", kVersion},
              {"count", count_},
              {"mean", mean_},
              {"variance", variance_}}
      .dump();
}

RunningMoments RunningMoments::from_json(std::string_view text) {
  return read_document(text, kMomentsFormat, [](const Json& document) {
    RunningMoments moments(document.at("count").get<double>(),
                           document.at("mean").get<std::vector<double>>(),
                           document.at("variance").get<std::vector<double>>());
    moments.set_frozen(true);
    return moments;
  });
}

}  // namespace abreast
