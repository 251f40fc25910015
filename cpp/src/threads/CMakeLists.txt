abreast_add_module(threads SOURCES thread_pool.cpp USES base LINKS Threads::Threads)
