abreast_add_module(formats
  SOURCES model_edit.cpp archive.cpp attributes.cpp files.cpp load.cpp locating.cpp text.cpp xml.cpp
          meshes/collada.cpp meshes/meshes.cpp meshes/obj.cpp meshes/png.cpp
          meshes/polygons.cpp meshes/stl.cpp
          mjcf/actuators.cpp mjcf/assemble.cpp mjcf/assets.cpp mjcf/bodies.cpp
          mjcf/constraints.cpp mjcf/context.cpp mjcf/export.cpp mjcf/options.cpp mjcf/read.cpp
          mjcf/attached.cpp mjcf/composition.cpp mjcf/naming.cpp mjcf/schema.cpp mjcf/sensors.cpp
          urdf/ground.cpp urdf/inertia.cpp urdf/joints.cpp urdf/names.cpp urdf/shapes.cpp
          urdf/translate.cpp urdf/tree.cpp
  USES model
  LINKS tinyxml2::tinyxml2 ZLIB::ZLIB)
# A file is read once, so more optimisation would cost more time to compile than it saves.
target_compile_options(abreast_formats PRIVATE $<$<CONFIG:Release>:-O1>)
