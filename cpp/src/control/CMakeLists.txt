abreast_add_module(control
  SOURCES action_stage.cpp attitude_filter.cpp observer.cpp settings.cpp
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# A term's rule is told apart faster by comparisons than by an indirect jump.
set_source_files_properties(observer.cpp PROPERTIES COMPILE_OPTIONS -fno-jump-tables)
set_source_files_properties(settings.cpp PROPERTIES COMPILE_OPTIONS -O1)
