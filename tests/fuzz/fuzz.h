// What the fuzz targets share. A reader may refuse its input with std::invalid_argument. Any other
// exception is a finding, like a sanitizer's report or a broken promise.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace abreast::fuzz {

// Each target defines this.
void try_input(std::string_view bytes);
// And it may define this, for first inputs that seeds.py cannot make.
[[gnu::weak]] std::vector<std::string> own_seeds();

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

template <class Read>
bool accepts(Read read) {
  try {
    read();
    return true;
  } catch (const std::invalid_argument& error) {
    require(*error.what() != '\0', "a refusal names its cause");
    return false;
  }
}

inline std::uint32_t crc_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace abreast::fuzz

// NOLINTBEGIN(misc-definitions-in-headers): a target is one source file.

// The first argument, if it is a folder, is the corpus.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const auto make_seeds = &abreast::fuzz::own_seeds;
  const std::filesystem::path corpus = *count > 1 ? (*arguments)[1] : "";
  if (make_seeds == nullptr || !is_directory(corpus)) return 0;
  int index = 0;
  for (const std::string& seed : make_seeds())
    std::ofstream(corpus / ("own-" + std::to_string(index++)), std::ios::binary) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  abreast::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}

// NOLINTEND(misc-definitions-in-headers)
