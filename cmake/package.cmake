# What `cmake --install` puts in place for find_package(abreast). Each library has an export file of
# its own, so that abreast::control can be loaded without the other's dependencies.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/abreast)

# abreast_install(<component> <target>...)
function(abreast_install component)
  set_target_properties(${ARGN} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  set_property(TARGET ${ARGN} APPEND PROPERTY INSTALL_RPATH ${abreast_origin})
  install(TARGETS ${ARGN} EXPORT ${component}-targets
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${component}-targets NAMESPACE abreast:: DESTINATION ${package_folder})
endfunction()

abreast_install(control abreast_control_library)
if(NOT ABREAST_CONTROL_ONLY)
  set(linked_packages "")
  set(built_dependencies "")
  if(NOT BUILD_SHARED_LIBS)
    # A static library leaves its dependencies to the program. Those that we built come with it.
    get_property(built_dependencies GLOBAL PROPERTY abreast_built_dependencies)
    set(linked_packages Threads)
    foreach(dependency IN ITEMS Qhull::qhull_r tinyxml2::tinyxml2 ZLIB::ZLIB)
      get_target_property(imported ${dependency} IMPORTED)
      if(imported)
        string(REGEX REPLACE "::.*" "" package ${dependency})
        list(APPEND linked_packages ${package})
      endif()
    endforeach()
  endif()
  abreast_install(abreast abreast ${built_dependencies})
  # CMake leaves out link paths within the source tree, where a virtual environment often lies.
  foreach(prefix IN LISTS abreast_pypi_prefixes)
    set_property(TARGET abreast APPEND PROPERTY INSTALL_RPATH ${prefix}/lib ${prefix}/lib64)
  endforeach()
endif()

configure_file(${CMAKE_CURRENT_LIST_DIR}/abreast-config.cmake.in abreast-config.cmake @ONLY)
write_basic_package_version_file(abreast-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/abreast-config.cmake
              ${PROJECT_BINARY_DIR}/abreast-config-version.cmake DESTINATION ${package_folder})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/cpp/include/abreast TYPE INCLUDE)
file(GLOB notices ${PROJECT_SOURCE_DIR}/third_party/*.NOTICE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${notices} DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/abreast)
