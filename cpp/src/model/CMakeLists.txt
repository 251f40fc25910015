abreast_add_module(model
  SOURCES
    bodies.cpp derive.cpp equalities.cpp geoms.cpp hull.cpp inverse_inertia.cpp keyframes.cpp mass.cpp
    mesh.cpp model.cpp moments.cpp pairs.cpp sensors.cpp spatial.cpp transmissions.cpp tree.cpp
    wrapping.cpp
  SET_UP arrays.cpp catalogue.cpp compile.cpp fields.cpp source.cpp
  LINKS $<BUILD_INTERFACE:Eigen3::Eigen> Qhull::qhull_r)
# Eigen's allocator depends on -march. In a namespace of its own, our copy of its inline functions
# can never be merged with that of a program which uses Eigen too.
set_source_files_properties(inverse_inertia.cpp PROPERTIES COMPILE_DEFINITIONS Eigen=abreast_eigen)
# Qhull's header defines macros with common names.
set_source_files_properties(hull.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
