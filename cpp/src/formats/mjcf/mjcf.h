// MJCF, MuJoCo's format. URDF is translated to it, so both take the same way into a Description.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/files.h"
#include "formats/xml.h"
#include "model/description.h"

namespace abreast {

// One tree in today's MJCF, without includes.
struct MjcfDocument {
  XmlElement root;
  std::vector<std::string> notes{};
  bool from_urdf = false;
  // What a URDF file knows and MJCF cannot say, by the name of the mesh or joint.
  std::map<std::string, std::string> missing_meshes{};  // where we looked
  std::map<std::string, double> speed_limits{};
};

// Expands includes, updates old spellings, and checks the name of every element and attribute.
MjcfDocument assemble_mjcf(XmlElement root, FileReader& reader, std::size_t elements);

// The description reads its meshes on demand, so both arguments must outlive it.
Description read_mjcf(const MjcfDocument& document, FileReader& reader);

// Text that MuJoCo loads from any folder. The document must be one that compiles.
std::string write_mjcf(const MjcfDocument& document, FileReader& reader);

}  // namespace abreast
