# Built by benchmarks/controller.py: the library with all its kernels, as a robot would link it.
cmake_minimum_required(VERSION 3.24)
project(controller_benchmark LANGUAGES CXX)

set(ABREAST_CONTROL_ONLY ON CACHE BOOL "")
add_subdirectory(../.. abreast)

add_executable(ticks ticks.cpp)
target_link_libraries(ticks PRIVATE abreast::control)
add_executable(empty empty.cpp)
foreach(program IN ITEMS ticks empty)
  target_link_options(${program} PRIVATE -s)
endforeach()
