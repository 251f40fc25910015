abreast_add_module(supervisor
  SOURCES bound_policy.cpp monitor.cpp recorder.cpp ring_log.cpp supervisor.cpp
  USES control)
