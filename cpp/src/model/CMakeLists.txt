abreast_add_module(model
  SOURCES bodies.cpp catalogue.cpp compile.cpp derive.cpp equalities.cpp fields.cpp geoms.cpp
          hull.cpp inverse_inertia.cpp keyframes.cpp mass.cpp mesh.cpp model.cpp pairs.cpp
          sensors.cpp source.cpp spatial.cpp transmissions.cpp tree.cpp
  LINKS Eigen3::Eigen Qhull::qhull_r)
# These run once per model, so more optimisation would cost more time to compile than it saves.
set_source_files_properties(catalogue.cpp compile.cpp fields.cpp source.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
