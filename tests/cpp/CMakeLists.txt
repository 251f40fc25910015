# Each <module>/*_test.cpp is one program, and one test for CTest.
add_library(abreast_test_main STATIC check.cpp)
abreast_compile_options(abreast_test_main)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
# Neither a Mac nor an emulator has seccomp, and a sanitizer has locks and system calls of its own.
if(APPLE OR CMAKE_CROSSCOMPILING_EMULATOR OR CMAKE_TEST_LAUNCHER OR ABREAST_SANITIZE)
  list(REMOVE_ITEM sources control/real_time_test.cpp)
endif()
foreach(source IN LISTS sources)
  string(REGEX REPLACE "(.*)/(.*)\\.cpp" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  abreast_internal_options(${name})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  target_include_directories(${name} PRIVATE .)
  target_compile_definitions(${name} PRIVATE ABREAST_TEST_MODELS="${PROJECT_SOURCE_DIR}/tests/models")
  target_link_libraries(${name} PRIVATE abreast::abreast abreast_test_main)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_link_libraries(buffers_eigen_test PRIVATE Eigen3::Eigen)

# For the tutorial in docs/tasks.md, which the Python tests follow.
if(ABREAST_BUILD_PYTHON)
  file(GLOB example ${PROJECT_SOURCE_DIR}/examples/controller/*.cpp)
  add_executable(example_controller ${example})
  target_compile_options(example_controller PRIVATE $<$<CONFIG:Release>:-O1>)
  target_link_libraries(example_controller PRIVATE abreast::abreast)
endif()

get_property(kernels GLOBAL PROPERTY abreast_kernels)
foreach(kernel IN LISTS kernels)
  string(REGEX MATCH "[^_]+$" simd ${kernel})
  add_test(NAME ${kernel}_keeps_to_itself
           COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DTARGET=${simd} -DOBJECT=$<TARGET_OBJECTS:${kernel}>
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/kernel_symbols.cmake)
endforeach()
