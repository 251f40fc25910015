// MJCF's <attach> and <replicate>, which copy parts of this model or of others.
#pragma once

#include <functional>

#include "formats/mjcf/mjcf.h"

namespace abreast {

// Gives the whole tree of the file that a <model> asset names, and that file's folder.
using OpenModel = std::function<std::pair<XmlElement, Path>(const XmlElement& asset)>;

// Writes the copies out, so that the tree has neither of the two elements, and no <model>.
// `elements` counts those of all files and copies that make one document.
void compose(XmlElement& root, const OpenModel& open_model, FileReader& reader,
             std::size_t& elements, std::vector<std::string>& notes);

}  // namespace abreast
