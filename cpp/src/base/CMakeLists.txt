abreast_add_module(base SOURCES memory.cpp quotas.cpp spelling.cpp status.cpp system.cpp)
