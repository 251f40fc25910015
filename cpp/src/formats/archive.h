// A model's files as one string of bytes.
//
// Version 1, little-endian: "abreast model\n", the version (32 bits), the CRC-32 of the rest, and
// then: the main file's path; floating_base, ground and self_collision (a byte each); and three
// lists: package folders (name, path), files found (path), files read (path, bytes). A list or a
// string starts with its length (64 bits).
#pragma once

#include <string>
#include <string_view>

#include "formats/files.h"

namespace abreast {

std::string write_archive(const ModelFiles& files);
ModelFiles read_archive(std::string_view archive);

}  // namespace abreast
