abreast_add_module(tasks
  SOURCES
    catalogue.cpp environment.cpp episodes.cpp results.cpp setup.cpp stepping.cpp
    gymnasium/ant.cpp gymnasium/arms.cpp gymnasium/humanoids.cpp gymnasium/pendulums.cpp
    gymnasium/runners.cpp
  USES buffers physics)
