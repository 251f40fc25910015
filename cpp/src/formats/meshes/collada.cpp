// The geometry of a COLLADA file: the polygons of its scene, in metres. As in ROS, for which such
// files are made, <up_axis> is ignored.
#include <algorithm>
#include <charconv>
#include <map>
#include <numbers>

#include "formats/attributes.h"
#include "formats/meshes/welder.h"
#include "formats/text.h"
#include "model/limits.h"
#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;

// The images of the three axes, and of the origin.
struct Transform {
  Matrix3 axes = axes_of(kNoRotation);
  Vector3 origin{};

  Vector3 turn(const Vector3& v) const { return axes[0] * v[0] + axes[1] * v[1] + axes[2] * v[2]; }
  Vector3 move(const Vector3& point) const { return origin + turn(point); }
  Transform then_locally(const Transform& inner) const {
    return {{turn(inner.axes[0]), turn(inner.axes[1]), turn(inner.axes[2])}, move(inner.origin)};
  }
  bool mirrors() const { return dot(axes[0], cross(axes[1], axes[2])) < 0; }
};

Transform scaling(double x, double y, double z) { return {{{{x, 0, 0}, {0, y, 0}, {0, 0, z}}}}; }

std::vector<double> numbers_in(const XmlElement& element) {
  std::vector<double> numbers;
  std::string_view text = element.text;
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
    const std::optional<double> number = to_finite(word);
    if (!number) element.source.fail(number_problem(word));
    numbers.push_back(*number);
  }
  return numbers;
}

const XmlElement& required_child(const XmlElement& parent, std::string_view tag) {
  const XmlElement* child = parent.child(tag);
  if (child == nullptr) parent.source.fail("it has no <" + std::string(tag) + ">");
  return *child;
}

const XmlElement& input_for(const XmlElement& parent, std::string_view semantic) {
  for (const XmlElement* input : parent.all("input")) {
    if (Attributes(*input).text("semantic") == semantic) return *input;
  }
  parent.source.fail("it has no input for " + std::string(semantic));
}

Transform read_transform(const XmlElement& element) {
  const std::vector<double> n = numbers_in(element);
  const std::size_t expected = element.name == "matrix" ? 16 : element.name == "rotate" ? 4 : 3;
  if (n.size() != expected)
    element.source.fail("expected " + std::to_string(expected) + " numbers");
  const Vector3 first{n[0], n[1], n[2]};
  if (element.name == "translate") return {.origin = first};
  if (element.name == "scale") return scaling(n[0], n[1], n[2]);
  if (element.name == "rotate") {
    if (norm(first) < kTiny) return {};
    return {axes_of(about_axis(first / norm(first), n[3] / 180 * std::numbers::pi))};
  }
  return {{{{n[0], n[4], n[8]}, {n[1], n[5], n[9]}, {n[2], n[6], n[10]}}}, {n[3], n[7], n[11]}};
}

// False if `text` does not hold it.
bool skip_past(std::string_view part, std::string_view& text) {
  const std::size_t at = text.find(part);
  if (at != std::string_view::npos) text.remove_prefix(at + part.size());
  return at != std::string_view::npos;
}

class ColladaReader {
 public:
  explicit ColladaReader(const XmlElement& root) : root_(root) { index(root); }

  TriangleMesh read() {
    const XmlElement* asset = root_.child("asset");
    const XmlElement* unit = asset == nullptr ? nullptr : asset->child("unit");
    const double metres = unit == nullptr ? 1 : Attributes(*unit).number("meter", 1);
    const Transform to_metres = scaling(metres, metres, metres);
    if (const XmlElement* scene = find_scene()) add_node(*scene, to_metres, 0);
    if (!welder_.empty()) return welder_.release();
    for (const XmlElement* library : root_.all("library_geometries")) {
      for (const XmlElement* geometry : library->all("geometry"))
        add_geometry(*geometry, to_metres);
    }
    return welder_.release();
  }

 private:
  void index(const XmlElement& element) {
    if (const std::string* id = element.find("id"))
      by_id_.try_emplace({element.name, "#" + *id}, &element);
    for (const XmlElement& child : element.children) index(child);
  }

  // Exporters give elements of different kinds the same id, so the kind is part of the key.
  const XmlElement& follow(const XmlElement& from, const char* attribute, const char* tag) const {
    const auto found = by_id_.find({tag, Attributes(from).text(attribute)});
    if (found == by_id_.end()) from.source_of(attribute).fail("no such element is in this file");
    return *found->second;
  }

  const XmlElement* find_scene() const {
    const XmlElement* scene = root_.child("scene");
    const XmlElement* instance = scene == nullptr ? nullptr : scene->child("instance_visual_scene");
    if (instance != nullptr) return &follow(*instance, "url", "visual_scene");
    const XmlElement* library = root_.child("library_visual_scenes");
    return library == nullptr ? nullptr : library->child("visual_scene");
  }

  // Instances can multiply a small file without end, so every visit is paid for.
  void visit(const XmlElement& element) {
    visited_ += 1 + element.children.size() + element.text.size() / 256;
    element.source.check_limit(visited_, 2 * limits::kXmlElements,
                               "XML elements, instances counted");
  }

  void add_node(const XmlElement& node, Transform transform, std::size_t depth) {
    node.source.check_limit(depth, limits::kDepth, "nested elements");
    visit(node);
    for (const XmlElement& child : node.children) {
      if (word_index("matrix translate rotate scale", child.name) < 0) continue;
      visit(child);
      transform = transform.then_locally(read_transform(child));
    }
    for (const XmlElement& child : node.children) {
      if (child.name == "node") add_node(child, transform, depth + 1);
      if (child.name == "instance_node")
        add_node(follow(child, "url", "node"), transform, depth + 1);
      if (child.name == "instance_geometry")
        add_geometry(follow(child, "url", "geometry"), transform);
    }
  }

  void add_geometry(const XmlElement& geometry, const Transform& transform) {
    visit(geometry);
    const XmlElement* mesh = geometry.child("mesh");
    if (mesh == nullptr) return;
    visit(*mesh);
    const std::vector<Welder::Corner> points =
        read_points(required_child(*mesh, "vertices"), transform);
    for (const XmlElement& child : mesh->children) {
      if (word_index("triangles polylist polygons trifans tristrips", child.name) >= 0) {
        add_primitives(child, points, transform.mirrors());
      }
    }
  }

  std::vector<Welder::Corner> read_points(const XmlElement& vertices, const Transform& transform) {
    const XmlElement& source = follow(input_for(vertices, "POSITION"), "source", "source");
    const XmlElement& array = required_child(source, "float_array");
    for (const XmlElement* element : {&vertices, &source, &array}) visit(*element);
    const Attributes accessor(
        required_child(required_child(source, "technique_common"), "accessor"));
    const std::size_t stride = std::max(3, accessor.integer("stride", 3));
    const std::vector<double> numbers = numbers_in(array);
    std::vector<Welder::Corner> points;
    for (std::size_t i = std::max(0, accessor.integer("offset", 0)); i + 3 <= numbers.size();
         i += stride) {
      points.push_back(
          Welder::corner(transform.move({numbers[i], numbers[i + 1], numbers[i + 2]})));
    }
    return points;
  }

  // Each <p> interleaves the indices of all inputs. Only the vertices' are kept.
  void add_primitives(const XmlElement& element, const std::vector<Welder::Corner>& points,
                      bool mirrored) {
    visit(element);
    if (element.child("p") == nullptr) return;
    std::size_t stride = 1;
    for (const XmlElement* input : element.all("input")) {
      stride = std::max<std::size_t>(stride, Attributes(*input).integer("offset", 0) + 1LL);
    }
    const std::size_t offset = Attributes(input_for(element, "VERTEX")).integer("offset", 0);
    for (const XmlElement* list : element.all("p")) {
      visit(*list);
      const std::vector<double> indices = numbers_in(*list);
      if (stride > indices.size()) continue;
      std::vector<Welder::Corner> corners;
      for (std::size_t i = offset; i < indices.size(); i += stride) {
        if (indices[i] < 0 || indices[i] >= static_cast<double>(points.size())) {
          list->source.fail("a face refers to a vertex that does not exist");
        }
        corners.push_back(points[static_cast<std::size_t>(indices[i])]);
      }
      add_polygons(element, corners, mirrored);
    }
  }

  void add_polygons(const XmlElement& element, std::span<const Welder::Corner> corners,
                    bool mirrored) {
    std::vector<double> sizes{static_cast<double>(corners.size())};
    if (element.name == "triangles") sizes.assign(corners.size() / 3, 3);
    if (element.name == "polylist") {
      visit(element);
      visit(required_child(element, "vcount"));
      sizes = numbers_in(required_child(element, "vcount"));
    }
    const bool strip = element.name == "tristrips";
    for (const double size : sizes) {
      if (size < 0 || size > static_cast<double>(corners.size()))
        element.source.fail("it has too few indices");
      const auto count = static_cast<std::size_t>(size);
      for (std::size_t i = 2; i < count; ++i) {
        std::array triangle{corners[strip ? i - 2 : 0], corners[i - 1], corners[i]};
        if (mirrored != (strip && i % 2 == 1)) std::swap(triangle[0], triangle[1]);
        welder_.add(triangle, element.source);
      }
      corners = corners.subspan(count);
    }
  }

  const XmlElement& root_;
  std::map<std::pair<std::string, std::string>, const XmlElement*> by_id_;
  std::size_t visited_ = 0;
  Welder welder_;
};

}  // namespace

// By the counts that the elements declare, each trusted only as far as its text has room for it.
std::size_t least_collada_faces(std::string_view bytes) {
  using Tags = std::array<std::string_view, 2>;
  constexpr std::size_t kLeastFaceBytes = 6;  // "0 1 2 "
  std::size_t faces = 0;
  for (const auto& [start_tag, end_tag] :
       {Tags{"<triangles", "</triangles"}, Tags{"<polylist", "</polylist"}}) {
    for (std::string_view rest = bytes; skip_past(start_tag, rest);) {
      std::string_view attributes = rest.substr(0, rest.find('>'));
      rest.remove_prefix(attributes.size());
      if (attributes.ends_with('/')) continue;
      const std::size_t room = rest.size();
      if (!skip_past(end_tag, rest)) break;
      std::size_t count = 0;
      if (skip_past("count=", attributes) && !attributes.empty())
        std::from_chars(attributes.data() + 1, attributes.data() + attributes.size(), count);
      faces += std::min(count, (room - rest.size()) / kLeastFaceBytes);
    }
  }
  return faces;
}

TriangleMesh read_collada(std::string_view bytes, const Source& file) {
  file.check_limit(bytes.size(), limits::kXmlBytes, "bytes of XML");
  std::size_t elements = 0;
  const XmlElement root = parse_xml(bytes, file, elements);
  if (root.name != "COLLADA") root.source.fail("not a COLLADA file");
  return ColladaReader(root).read();
}

}  // namespace abreast
