// Gives each geom its size, frame and mass, reading only the meshes that the physics needs.
#include <algorithm>

#include "model/limits.h"
#include "model/spatial.h"
#include "model/stages.h"

namespace abreast {
namespace {

using namespace spatial;

// The least primitive whose bounding box holds the mesh's.
Vector3 fit_to_bounds(GeomType type, const MeshShape& mesh) {
  const Vector3& half = mesh.bounds.half;
  const double radius = std::max(half[0], half[1]);
  if (type == GeomType::kSphere) return {std::ranges::max(half), 0, 0};
  if (type == GeomType::kCapsule) return {radius, half[2] - radius, 0};
  return type == GeomType::kCylinder ? Vector3{radius, half[2], 0} : half;
}

// A primitive about as large as the box that has the mesh's inertia.
Vector3 fit_to_inertia(GeomType type, const MeshShape& mesh) {
  const Vector3& gyration = mesh.mass.gyration;
  const double sum = gyration[0] + gyration[1] + gyration[2];
  Vector3 half;
  for (int i = 0; i < 3; ++i) half[i] = std::sqrt(std::max(0.0, 1.5 * (sum - 2 * gyration[i])));
  const double radius = (half[0] + half[1]) / 2;
  if (type == GeomType::kSphere) return {(half[0] + half[1] + half[2]) / 3, 0, 0};
  if (type == GeomType::kCapsule) return {radius, std::max(0.0, half[2] - radius / 2), 0};
  return type == GeomType::kCylinder ? Vector3{radius, half[2], 0} : half;
}

void place_on_mesh(GeomSpec& geom, const MeshShape& mesh, bool fit_bounding_box) {
  geom.pose = geom.pose * mesh.frame;
  if (geom.type == GeomType::kMesh) {
    geom.size = mesh.reach;
    geom.bounds = mesh.bounds;
  } else if (fit_bounding_box) {
    geom.pose.position = geom.pose * mesh.bounds.middle;
    geom.size = fit_to_bounds(geom.type, mesh) * geom.fitscale;
  } else {
    geom.size = fit_to_inertia(geom.type, mesh) * geom.fitscale;
  }
}

// With its heights stretched to span 0 to 1.
std::shared_ptr<const HeightField> normalise(HeightFieldSpec& spec) {
  HeightField& field = spec.field;
  if (std::ranges::min(field.size) <= 0) spec.source.fail("all four sizes must be positive");
  if (field.rows < 2 || field.columns < 2) spec.source.fail("needs at least 2 rows and 2 columns");
  const auto [low, high] = std::ranges::minmax(field.heights);
  for (float& height : field.heights) height = high > low ? (height - low) / (high - low) : 0;
  return std::make_shared<const HeightField>(std::move(field));
}

class GeomShaper {
 public:
  GeomShaper(Description& description, const Mentions& mentions, ModelData& model)
      : description_(description),
        mentions_(mentions),
        model_(model),
        mesh_names_("mesh", description.meshes),
        meshes_(description.meshes.size()),
        has_rangefinder_(
            std::ranges::count(description.sensors, SensorType::kRangefinder, &Sensor::type) > 0) {}

  void run() {
    for (HeightFieldSpec& spec : description_.height_fields) {
      field_names_.add(spec.field.name, spec.source);
      model_.height_fields.push_back(normalise(spec));
    }
    for (const BodySpec& body : description_.bodies) {
      for (const GeomSpec& geom : body.geoms) request_mesh(geom, body);
    }
    open_meshes();
    read_meshes();
    for (BodySpec& body : description_.bodies) {
      for (GeomSpec& geom : body.geoms) shape(geom);
    }
  }

 private:
  struct Mesh {
    bool needed = false;
    bool needs_hull = false;
    OpenMesh file;
    MeshShape shape;
    int hull_index = -1;
    int surface_index = -1;
  };

  static bool has_mesh(const GeomSpec& geom) {
    if (geom.type == GeomType::kPlane || geom.type == GeomType::kHeightField) return false;
    return geom.type == GeomType::kMesh || !geom.asset.empty();
  }

  void request_mesh(const GeomSpec& geom, const BodySpec& body) {
    if (!has_mesh(geom)) return;
    if (geom.asset.empty()) geom.source.fail("a mesh geom needs the attribute \"mesh\"");
    const int index = mesh_names_.find(geom.asset, geom.source);
    Mesh& mesh = meshes_[index];
    mesh.needed |= has_rangefinder_ && geom.visible && description_.meshes[index].missing.empty();
    const bool physical =
        geom.contype != 0 || geom.conaffinity != 0 || mentions_.has(ObjectType::kGeom, geom.name);
    const bool in_world = &body == description_.bodies.data();
    mesh.needed |= physical || (!in_world && gives_inertia(geom, body, description_.settings));
    mesh.needs_hull |= physical && geom.type == GeomType::kMesh;
  }

  // All before any is read, so that a model beyond a limit is refused at once.
  void open_meshes() {
    std::size_t faces = 0;
    for (std::size_t i = 0; i < meshes_.size(); ++i) {
      const MeshSpec& spec = description_.meshes[i];
      Mesh& mesh = meshes_[i];
      if (!spec.missing.empty()) {
        if (mesh.needed)
          spec.source.fail("a mesh for collision or inertia is missing; " + spec.missing);
        model_.notes.push_back(spec.source.message("a visual mesh is missing; " + spec.missing));
      }
      if (!mesh.needed) continue;
      mesh.file = spec.open();
      faces += mesh.file.least_faces;
      spec.source.check_limit(faces, limits::kTotalMeshFaces, "faces in all meshes");
    }
  }

  void read_meshes() {
    std::vector<MeshSurface> surfaces;
    std::size_t faces = 0;
    for (std::size_t i = 0; i < meshes_.size(); ++i) {
      const MeshSpec& spec = description_.meshes[i];
      Mesh& mesh = meshes_[i];
      if (!mesh.needed) continue;
      TriangleMesh triangles = mesh.file.read();
      faces += std::max(triangles.triangles.size(), triangles.vertices.size());
      spec.source.check_limit(faces, limits::kTotalMeshFaces, "faces in all meshes");
      mesh.shape = shape_mesh(std::move(triangles), spec.options, mesh.needs_hull, spec.source);
      mesh.surface_index = static_cast<int>(surfaces.size());
      surfaces.push_back(std::move(mesh.shape.surface));
      if (!mesh.needs_hull) continue;
      mesh.hull_index = static_cast<int>(model_.meshes.size());
      mesh.shape.hull.name = spec.name;
      model_.meshes.push_back(std::make_shared<const ConvexMesh>(std::move(mesh.shape.hull)));
    }
    model_.surfaces = std::make_shared<const std::vector<MeshSurface>>(std::move(surfaces));
  }

  void shape(GeomSpec& geom) const {
    MassShape mass;
    if (has_mesh(geom)) {
      const Mesh& mesh = meshes_[mesh_names_.find(geom.asset, geom.source)];
      if (!mesh.needed) {
        geom.size = {};
        geom.visible = false;
        return;
      }
      place_on_mesh(geom, mesh.shape, description_.settings.fit_bounding_box);
      if (geom.type == GeomType::kMesh) geom.shape = mesh.hull_index;
      geom.surface = mesh.surface_index;
      mass = mesh.shape.mass;
    }
    geom.bounding_radius = bounding_radius(geom.type, geom.size);
    if (geom.type == GeomType::kHeightField) {
      geom.shape = field_names_.find(geom.asset, geom.source);
      const auto [x, y, top, base] = model_.height_fields[geom.shape]->size;
      geom.size = {x, y, top / 4 + base / 2};
      geom.bounding_radius = norm(Vector3{x, y, std::max(top, base)});
    }
    if (geom.type != GeomType::kMesh) {
      const int count = size_count(geom.type);
      if (std::any_of(geom.size.begin(), geom.size.begin() + count,
                      [](double s) { return s <= 0; })) {
        geom.source.fail("this shape needs " + std::to_string(count) + " positive size(s)");
      }
      mass = mass_shape(geom.type, geom.size, geom.shell);
    }
    const double total = mass.measure > 0 ? geom.mass.value_or(geom.density * mass.measure) : 0;
    geom.inertial = {geom.pose, total, mass.gyration * total};
  }

  Description& description_;
  const Mentions& mentions_;
  ModelData& model_;
  Names mesh_names_;
  Names field_names_{"height field"};
  std::vector<Mesh> meshes_;
  bool has_rangefinder_;
};

}  // namespace

int size_count(GeomType type) {
  if (type < GeomType::kSphere || type == GeomType::kMesh) return 0;
  if (type == GeomType::kSphere) return 1;
  return type == GeomType::kCapsule || type == GeomType::kCylinder ? 2 : 3;
}

double bounding_radius(GeomType type, const Vector3& size) {
  switch (type) {
    case GeomType::kPlane:
      return 0;
    case GeomType::kSphere:
      return size[0];
    case GeomType::kCapsule:
      return size[0] + size[1];
    case GeomType::kCylinder:
      return std::hypot(size[0], size[1]);
    case GeomType::kEllipsoid:
      return std::ranges::max(size);
    default:
      return norm(size);
  }
}

void shape_geoms(Description& description, const Mentions& mentions, ModelData& model) {
  GeomShaper(description, mentions, model).run();
}

}  // namespace abreast
