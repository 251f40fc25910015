abreast_add_module(control
  SOURCES
    action_stage.cpp
    actor_program.cpp
    attitude_filter.cpp
    controller.cpp
    files.cpp
    network.cpp
    observation_terms.cpp
    observer.cpp
    policy.cpp
    policy_file.cpp
    program_file.cpp
    safetensors.cpp
    sensor_input.cpp
    settings.cpp
    test_vectors.cpp
    view.cpp
  USES buffers program
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
abreast_add_kernel(control network SOURCE network_kernel.cpp DEFINES ABREAST_PRECISION=f32)
# These run only while a policy or a task is being made.
set_source_files_properties(actor_program.cpp observation_terms.cpp policy_file.cpp program_file.cpp
                            safetensors.cpp settings.cpp test_vectors.cpp view.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
