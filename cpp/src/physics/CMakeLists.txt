add_subdirectory(narrow)

abreast_add_module(physics
  SOURCES
    batch_state.cpp box_tree.cpp divergence.cpp engine.cpp parameter_kinds.cpp parameter_store.cpp simulator.cpp snapshot.cpp
    scratch_parameters.cpp queries.cpp rays.cpp readout_table.cpp
    plan/constraints.cpp plan/contacts.cpp plan/folding.cpp plan/forces.cpp plan/planner.cpp
    plan/reshaping.cpp plan/scenery.cpp plan/tree.cpp
  USES model narrow simd threads)
if(ABREAST_SIMD_TARGETS MATCHES "avx")
  set(narrow narrowfma)
  target_compile_definitions(abreast_physics PRIVATE ABREAST_HAS_NARROW_FMA)
endif()
foreach(precision f32 f64)
  abreast_add_kernel(physics physics_${precision} SOURCE kernel/kernel.cpp
                     DEFINES ABREAST_PRECISION=${precision} ALSO ${narrow})
endforeach()
