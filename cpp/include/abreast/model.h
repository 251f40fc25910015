// A robot or scene, read from a file.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace abreast {

// A file that cannot be simulated. The message names the file, the line and the cause.
class ModelError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// What a URDF file cannot say for itself.
struct UrdfOptions {
  bool floating_base = false;   // a free joint between the world and the root link
  bool ground = false;          // a plane at z = 0
  bool self_collision = false;  // off, because makers' collision shapes overlap
  std::map<std::string, std::filesystem::path> package_dirs;  // where package://name/ lies
};

// A copy of one of a model's fields, row-major. A size, such as "nbody", has no axes.
struct ModelArray {
  enum class Type { kFloat64, kInt32, kBool };

  std::vector<double> values;
  std::vector<std::size_t> shape;
  Type type = Type::kFloat64;  // what the values stand for
};

struct ModelData;

// Immutable, so copies share one set of data and any thread may read it. Sizes, orders and units
// are MuJoCo's.
class Model {
 public:
  // Reads MJCF or URDF. Throws ModelError.
  static Model load(const std::filesystem::path& path, const UrdfOptions& options = {});
  // The same from text. Other files are looked for in `assets`, which holds their bytes by name,
  // and then from `folder`, which is the working folder unless given.
  static Model from_xml_string(const std::string& xml,
                               const std::map<std::string, std::string>& assets = {},
                               const std::filesystem::path& folder = {});

  // A copy with other attributes of MJCF's <option>, such as {"timestep", "0.001"}. The values
  // "enable" and "disable" set an attribute of its <flag>. Throws ModelError.
  Model with_options(const std::map<std::string, std::string>& options) const;

  // The files that the model was read from, packed in a versioned format. from_archive gives the
  // same model bit for bit, on a machine that has none of them.
  std::string to_archive() const;
  static Model from_archive(const std::string& archive);

  // MJCF that MuJoCo loads, from any folder, as the same robot. It names asset files by their
  // absolute paths, and writes out those that MuJoCo cannot read or that have changed or gone.
  std::string to_mjcf() const;

  int nq() const;
  int nv() const;
  int nu() const;
  double timestep() const;
  std::span<const double> qpos0() const;

  // An element without a name has an empty one.
  std::vector<std::string> joint_names() const;
  std::vector<std::string> body_names() const;
  std::vector<std::string> actuator_names() const;
  std::vector<std::string> sensor_names() const;

  // `kind` is "body", "joint", "geom", "site", "tendon", "actuator", "sensor" or "key". These and
  // array() throw std::invalid_argument for an unknown name, and suggest the nearest.
  std::vector<std::string> names(std::string_view kind) const;
  int id(std::string_view kind, std::string_view name) const;

  // By the names of MuJoCo's mjModel, such as "jnt_range", "nbody" and "opt.gravity".
  static std::vector<std::string> array_names();
  ModelArray array(std::string_view name) const;

  // All that the loader repaired, inferred or ignored.
  const std::vector<std::string>& notes() const;

  // For the library's own modules: ModelData is not defined in any public header.
  explicit Model(std::shared_ptr<const ModelData> data) : data_(std::move(data)) {}
  const ModelData& data() const { return *data_; }

 private:
  std::shared_ptr<const ModelData> data_;
};

// For the library's own tests and tools. It may change in any release.
namespace detail {

// The numbers of a compiled model, such as "bodies.mass", with one row for each element.
using Fields = std::map<std::string, std::vector<std::vector<double>>>;
Fields fields(const Model& model);
// The names of its "geoms", "sites" and "keyframes".
std::map<std::string, std::vector<std::string>> names(const Model& model);
// With changes to its MJCF tree, in the XML that formats/model_edit.h describes.
Model edited(const Model& model, const std::string& model_edit);

}  // namespace detail

}  // namespace abreast
