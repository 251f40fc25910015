# Each <module>/*_test.cpp is one program, and one test for CTest.
include(${PROJECT_SOURCE_DIR}/third_party/doctest.cmake)
add_library(abreast_test_main STATIC main.cpp)
abreast_compile_options(abreast_test_main)
target_compile_options(abreast_test_main PRIVATE -O0)
target_link_libraries(abreast_test_main PUBLIC doctest::doctest)
# The first compiles faster. The second leaves signals to the supervisor's tests and the sanitizers.
target_compile_definitions(abreast_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                    DOCTEST_CONFIG_NO_POSIX_SIGNALS)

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
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "assertions: +0 ")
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
