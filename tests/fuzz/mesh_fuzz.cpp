// A mesh or a height field. The first byte chooses the format.
#include <cstring>

#include "formats/meshes/meshes.h"
#include "fuzz.h"

namespace abreast::fuzz {
namespace {

void append_big_endian(std::string& bytes, std::uint32_t number) {
  for (const unsigned shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
}

// No mutation survives a PNG's checksums. So the input's pixels are not compressed and its chunks
// have no CRC, and both are supplied here.
std::string seal_png(std::string_view chunks) {
  std::string png = "\x89PNG\r\n\x1A\n";
  while (chunks.size() >= 8) {
    std::uint32_t size = 0;
    std::memcpy(&size, chunks.data(), 4);
    const std::string_view type = chunks.substr(4, 4);
    std::string data(chunks.substr(8, __builtin_bswap32(size)));
    chunks.remove_prefix(8 + data.size());
    if (type == "IDAT") {
      uLongf length = compressBound(data.size());
      std::string packed(length, '\0');
      compress2(reinterpret_cast<Bytef*>(packed.data()), &length,
                reinterpret_cast<const Bytef*>(data.data()), data.size(), Z_NO_COMPRESSION);
      data = packed.substr(0, length);
    }
    append_big_endian(png, data.size());
    data.insert(0, type);
    png += data;
    append_big_endian(png, crc_of(data));
  }
  return png;
}

void try_heights(decltype(read_png) read, std::string_view bytes) {
  HeightField field;
  if (!accepts([&] { read(bytes, {"heights", 0, ""}, field); })) return;
  require(field.heights.size() == static_cast<std::size_t>(field.rows) * field.columns,
          "there is a height for each row and column");
}

void try_mesh(std::string_view extension, std::string_view bytes) {
  const Source file{"mesh", 0, ""};
  require(least_faces(bytes, extension) <= bytes.size(), "a face takes up some bytes");
  MeshOptions options;
  options.inertia = static_cast<MeshInertia>(bytes.size() % 4);
  accepts([&] {
    const TriangleMesh mesh = read_mesh(bytes, extension, file);
    require(mesh.later_objects <= mesh.triangles.size(), "later objects are among the triangles");
    shape_mesh(mesh, options, true, file);
  });
}

}  // namespace

void try_input(std::string_view bytes) {
  if (bytes.empty()) return;
  const std::string_view file = bytes.substr(1);
  switch (bytes[0]) {
    case 's':
      return try_mesh(".stl", file);
    case 'o':
      return try_mesh(".obj", file);
    case 'd':
      return try_mesh(".dae", file);
    case 'm':
      return try_mesh(".msh", file);
    case 'h':
      return try_heights(read_binary_heights, file);
    case 'c':
      return try_heights(read_png, seal_png(file));
    default:
      return try_heights(read_png, file);
  }
}

}  // namespace abreast::fuzz
