# These run only while a task is being made.
set(recording
    embodiment/actuator_drive.cpp embodiment/anatomy.cpp embodiment/embodiment.cpp
    embodiment/reward_terms.cpp embodiment/sensors.cpp embodiment/truth.cpp
    locomotion/callbacks.cpp locomotion/curriculum.cpp locomotion/locomotion.cpp
    locomotion/randomisation.cpp locomotion/scene.cpp locomotion/settings.cpp locomotion/start.cpp
    own_task.cpp programs/declarations.cpp programs/own_terms.cpp programs/recipe.cpp)
abreast_add_module(tasks
  SOURCES
    catalogue.cpp environment.cpp episodes.cpp results.cpp robot_runner.cpp setup.cpp stepping.cpp
    functional.cpp records.cpp rollout.cpp
    gymnasium/ant.cpp gymnasium/arms.cpp gymnasium/humanoids.cpp gymnasium/pendulums.cpp
    gymnasium/runners.cpp
    programs/linked_recipe.cpp programs/placement.cpp programs/program_runner.cpp
    embodiment/ground.cpp locomotion/footing.cpp locomotion/terrain.cpp
    seals/classic.cpp seals/robots.cpp
    ${recording}
  USES buffers control formats physics program
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(${recording} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
