abreast_add_module(control
  SOURCES
    action_stage.cpp attitude_filter.cpp controller.cpp files.cpp network.cpp observer.cpp policy.cpp
    sensor_input.cpp
  SET_UP
    actor_program.cpp observation_terms.cpp policy_file.cpp program_file.cpp safetensors.cpp
    settings.cpp test_vectors.cpp view.cpp
  USES buffers program
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
abreast_add_kernel(control network SOURCE network_kernel.cpp DEFINES ABREAST_PRECISION=f32)
