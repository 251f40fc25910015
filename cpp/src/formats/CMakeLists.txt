abreast_add_module(formats
  SOURCES archive.cpp attributes.cpp files.cpp load.cpp text.cpp xml.cpp
          meshes/meshes.cpp meshes/obj.cpp meshes/png.cpp meshes/stl.cpp
          mjcf/actuators.cpp mjcf/assemble.cpp mjcf/assets.cpp mjcf/bodies.cpp
          mjcf/constraints.cpp mjcf/context.cpp mjcf/options.cpp mjcf/read.cpp mjcf/schema.cpp
          mjcf/sensors.cpp
  USES model
  LINKS tinyxml2::tinyxml2 ZLIB::ZLIB)
# A file is read once, so more optimisation would cost more time to compile than it saves.
target_compile_options(abreast_formats PRIVATE $<$<CONFIG:Release>:-O1>)
