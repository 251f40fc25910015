abreast_add_module(base SOURCES memory.cpp quotas.cpp status.cpp)
