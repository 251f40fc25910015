# The driver for Unitree's robots, and its stand-in. Of Abreast, they link only abreast::control.
enable_language(C)
find_package(CycloneDDS REQUIRED)
find_package(Threads REQUIRED)

# Without type information, DDS matches the robot's topics by the types' names, as it must to suit
# every version of the firmware.
idlc_generate(TARGET unitree_messages FILES wire/g1.idl wire/go2.idl NO_TYPE_INFO)

add_library(unitree_wire STATIC wire/bus.cpp wire/messages.cpp wire/robots.cpp)
abreast_compile_options(unitree_wire)
target_include_directories(unitree_wire PUBLIC .)
target_link_libraries(unitree_wire PUBLIC CycloneDDS::ddsc PRIVATE unitree_messages)

function(abreast_add_program name)
  add_executable(${name} ${ARGN})
  abreast_compile_options(${name})
  target_link_libraries(${name} PRIVATE unitree_wire)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                        INSTALL_RPATH ${abreast_origin}/../${CMAKE_INSTALL_LIBDIR})
  install(TARGETS ${name})
endfunction()

include(GNUInstallDirs)
abreast_add_program(abreast-unitree driver/link.cpp driver/main.cpp driver/operator.cpp
                    driver/options.cpp driver/reporter.cpp)
target_link_libraries(abreast-unitree PRIVATE abreast::control Threads::Threads)

include(${PROJECT_SOURCE_DIR}/third_party/mujoco.cmake)
if(TARGET mujoco::mujoco)
  abreast_add_program(abreast-unitree-stand-in stand_in/body.cpp stand_in/main.cpp
                      stand_in/stand_in.cpp)
  target_link_libraries(abreast-unitree-stand-in PRIVATE mujoco::mujoco)
  # CMake leaves out link paths within the source tree, where a virtual environment often lies.
  set_property(TARGET abreast-unitree-stand-in APPEND PROPERTY INSTALL_RPATH ${abreast_mujoco_folder})
else()
  message(WARNING "The stand-in robot is left out, as it needs MuJoCo: pip install 'mujoco~=4.2.0'")
endif()
