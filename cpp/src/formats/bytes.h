// Reads the fixed-size values of binary files.
#pragma once

#include <bit>
#include <cstring>
#include <string_view>
#include <utility>

#include "model/source.h"

namespace abreast {

static_assert(std::endian::native == std::endian::little, "files are read as they lie in memory");

class ByteReader {
 public:
  ByteReader(std::string_view bytes, Source source) : rest_(bytes), source_(std::move(source)) {}

  std::size_t left() const { return rest_.size(); }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) source_.fail("the data is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Value>
  Value read() {
    Value value;
    std::memcpy(&value, &take(sizeof value).front(), sizeof value);
    return value;
  }

 private:
  std::string_view rest_;
  Source source_;
};

}  // namespace abreast
