abreast_add_module(tasks
  SOURCES
    catalogue.cpp environment.cpp episodes.cpp results.cpp setup.cpp stepping.cpp
    functional.cpp records.cpp rollout.cpp
    gymnasium/ant.cpp gymnasium/arms.cpp gymnasium/humanoids.cpp gymnasium/pendulums.cpp
    gymnasium/runners.cpp
    locomotion/anatomy.cpp locomotion/episode.cpp locomotion/ground.cpp locomotion/randomisation.cpp
    locomotion/rewards.cpp locomotion/scene.cpp locomotion/sensors.cpp locomotion/settings.cpp
    locomotion/setup.cpp
    seals/classic.cpp seals/robots.cpp
  USES buffers control formats physics
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(locomotion/scene.cpp locomotion/settings.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
