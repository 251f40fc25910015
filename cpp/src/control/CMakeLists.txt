abreast_add_module(control
  SOURCES
    action_stage.cpp
    attitude_filter.cpp
    controller.cpp
    files.cpp
    intake.cpp
    network.cpp
    observer.cpp
    policy.cpp
    policy_file.cpp
    safetensors.cpp
    settings.cpp
    test_vectors.cpp
  USES buffers
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
abreast_add_kernel(control network SOURCE network_kernel.cpp DEFINES ABREAST_PRECISION=f32)
# A term's rule is told apart faster by comparisons than by an indirect jump.
set_source_files_properties(observer.cpp PROPERTIES COMPILE_OPTIONS -fno-jump-tables)
set_source_files_properties(policy_file.cpp safetensors.cpp settings.cpp test_vectors.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
