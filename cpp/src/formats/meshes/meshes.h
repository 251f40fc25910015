// Reads the files that hold meshes and height fields.
#pragma once

#include <string_view>

#include "model/mesh.h"

namespace abreast {

// `extension` is in lower case, with its dot. Every index of the result is valid.
TriangleMesh read_mesh(std::string_view bytes, std::string_view extension, const Source& file);
void check_mesh(const TriangleMesh& mesh, const Source& source);
// A quick count of the polygons in STL, OBJ or COLLADA. It is zero for MSH, and for UTF-16.
std::size_t least_faces(std::string_view bytes, std::string_view extension);

TriangleMesh read_stl(std::string_view bytes, const Source& file);
TriangleMesh read_obj(std::string_view bytes, const Source& file);
TriangleMesh read_collada(std::string_view bytes, const Source& file);
// Of a file that read_obj takes.
bool mujoco_reads_obj(std::string_view text);
bool is_binary_stl(std::string_view bytes);
std::size_t least_stl_faces(std::string_view bytes);
std::size_t least_collada_faces(std::string_view bytes);

// These set rows, columns and heights.
void read_png(std::string_view bytes, const Source& file, HeightField& field);
void read_binary_heights(std::string_view bytes, const Source& file, HeightField& field);

// Removes three numbers from `text`.
Vector3 take_point(std::string_view& text, const Source& source);
void check_mesh_size(std::size_t vertices, std::size_t faces, const Source& source);

}  // namespace abreast
