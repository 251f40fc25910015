execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
                OUTPUT_VARIABLE pybind11_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(pybind11 3.0 CONFIG REQUIRED HINTS ${pybind11_hint})

# NO_EXTRAS: link-time optimisation would cost a minute and gain nothing in code this thin.
pybind11_add_module(_core NO_EXTRAS
  controller.cpp
  elements.cpp
  environment.cpp
  exiting.cpp
  functional.cpp
  model.cpp
  module.cpp
  layout.cpp
  learner.cpp
  policy.cpp
  program.cpp
  rollout.cpp
  rows.cpp
  terms.cpp
  transfer.cpp
  simulator.cpp
)
abreast_compile_options(_core)
abreast_unity_build(_core)
set_target_properties(_core PROPERTIES UNITY_BUILD_BATCH_SIZE 8)
target_compile_options(_core PRIVATE -O1)
target_link_libraries(_core PRIVATE abreast::abreast)
# Another extension must never bind to our copy of the C++ library, nor we to its copy.
if(APPLE)
  target_link_options(_core PRIVATE LINKER:-exported_symbol,_PyInit__core)
else()
  target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()

if(SKBUILD)
  set_target_properties(_core PROPERTIES INSTALL_RPATH ${abreast_origin})
  install(TARGETS _core DESTINATION abreast COMPONENT python)
else()
  set_target_properties(_core PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/abreast)
endif()
