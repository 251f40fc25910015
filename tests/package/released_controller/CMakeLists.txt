# examples/controller as release 0.1.0 gave it. Never edit it: a later release must build and run it.
cmake_minimum_required(VERSION 3.24)
project(controller LANGUAGES CXX)

find_package(abreast REQUIRED)

# What would run on a robot needs only abreast::control.
add_library(control_loop STATIC loop.cpp test_stand.cpp)
target_link_libraries(control_loop PUBLIC abreast::control)

add_executable(controller main.cpp simulated_robot.cpp)
target_link_libraries(controller PRIVATE control_loop abreast::abreast)
