abreast_add_module(tasks
  SOURCES
    catalogue.cpp environment.cpp episodes.cpp functional.cpp records.cpp results.cpp
    robot_runner.cpp rollout.cpp setup.cpp stepping.cpp
    embodiment/ground.cpp locomotion/footing.cpp locomotion/terrain.cpp
    programs/linked_recipe.cpp programs/placement.cpp programs/program_runner.cpp
    gymnasium/ant.cpp gymnasium/arms.cpp gymnasium/humanoids.cpp gymnasium/pendulums.cpp
    gymnasium/runners.cpp seals/classic.cpp seals/robots.cpp
  SET_UP
    embodiment/actuator_drive.cpp embodiment/anatomy.cpp embodiment/embodiment.cpp
    embodiment/footsteps.cpp embodiment/reward_terms.cpp embodiment/sensors.cpp embodiment/truth.cpp
    own_task.cpp programs/declarations.cpp programs/own_terms.cpp programs/recipe.cpp
    locomotion/callbacks.cpp locomotion/curriculum.cpp locomotion/locomotion.cpp
    locomotion/randomisation.cpp locomotion/scene.cpp locomotion/settings.cpp locomotion/start.cpp
  USES buffers control formats physics program
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
