abreast_add_module(model
  SOURCES arrays.cpp bodies.cpp catalogue.cpp compile.cpp derive.cpp equalities.cpp fields.cpp
          geoms.cpp hull.cpp inverse_inertia.cpp keyframes.cpp mass.cpp mesh.cpp model.cpp pairs.cpp
          sensors.cpp source.cpp spatial.cpp transmissions.cpp tree.cpp
          moments.cpp wrapping.cpp
  LINKS $<BUILD_INTERFACE:Eigen3::Eigen> Qhull::qhull_r)
# Eigen's allocator depends on -march. In a namespace of its own, our copy of its inline functions
# can never be merged with that of a program which uses Eigen too.
set_source_files_properties(inverse_inertia.cpp PROPERTIES COMPILE_DEFINITIONS Eigen=abreast_eigen)
# These run once per model, so more optimisation would cost more time to compile than it saves.
set_source_files_properties(arrays.cpp catalogue.cpp compile.cpp fields.cpp source.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
