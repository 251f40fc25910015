// What the readers of MJCF's sections share: the file's conventions and its classes of defaults.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/attributes.h"
#include "formats/mjcf/mjcf.h"

namespace abreast {

class MjcfContext {
 public:
  explicit MjcfContext(const XmlElement& root);

  // The children of all sections with this tag.
  std::vector<const XmlElement*> entries(std::string_view section) const;
  // All <compiler> elements as one.
  const Attributes& compiler() const { return compiler_; }
  // Other elements that may be repeated, as one.
  Attributes merged(std::vector<const XmlElement*> elements) const;

  // The element over the defaults of its class. `kind` is its tag in a <default>, or "general".
  Attributes with_defaults(const XmlElement& element, std::string_view kind,
                           const std::string& enclosing_class = "main") const;
  // The class that holds inside a body or a frame.
  std::string child_class(const XmlElement& element, const std::string& enclosing_class) const;

  double radians(double angle) const;
  Pose pose(const Attributes& attributes) const;

  // Whether `limited`, which may be "auto", makes `range` apply.
  bool is_limited(const Attributes& attributes, const char* limited, const char* range) const;
  Range range(const Attributes& attributes, const char* limited, const char* range) const;

  // Looks for an asset's file. `folder` is the compiler's attribute: "meshdir" or "texturedir".
  Search locate(FileReader& reader, const XmlElement& asset, std::string_view attribute,
                std::string_view folder) const;

 private:
  using Defaults = std::map<std::string, std::vector<const XmlElement*>, std::less<>>;  // by kind

  void read_class(const XmlElement& element, const std::string& name);
  const Defaults& find_class(const std::string& name, const Source& user) const;
  Quaternion orientation(const XmlElement& element, std::string_view form) const;

  const XmlElement& root_;
  XmlElement nothing_;
  Attributes compiler_;
  bool in_degrees_;
  bool automatic_limits_;
  std::string euler_sequence_;
  std::map<std::string, Defaults> classes_;
};

Softness read_softness(const Attributes& attributes, const char* solref, const char* solimp);
Quaternion read_quaternion(const Attributes& attributes, const char* name);
int read_condim(const Attributes& attributes);
// The linear term of a spring or damper, which may have no other.
double read_linear(const Attributes& attributes, const char* name);
// An asset's name, or else its file's.
std::string asset_name(const XmlElement& asset);
// The extension that says how to read a mesh's file.
std::string mesh_extension(const XmlElement& mesh, const Path& file);
HeightField read_height_field(const MjcfContext& context, const XmlElement& element,
                              FileReader& reader);

void read_options(const MjcfContext& context, const XmlElement& root, Description& description);
void read_assets(const MjcfContext& context, FileReader& reader, Description& description);
void read_bodies(const MjcfContext& context, Description& description);
void read_constraints(const MjcfContext& context, Description& description);
void read_actuators(const MjcfContext& context, const XmlElement& root, Description& description);
void read_sensors(const MjcfContext& context, Description& description);

}  // namespace abreast
