abreast_add_module(base SOURCES memory.cpp status.cpp)
