// Lets Python exit while a daemon thread is inside a native call.
//
// Before 3.14, Python ends such a thread with pthread_exit when it next asks for the GIL. That
// unwinds its stack, which C++ answers with std::terminate at the first destructor or noexcept
// function. Once Python is exiting, we let the thread sleep instead, as later Pythons do.
#include <pybind11/pybind11.h>
#include <unistd.h>

#include <exception>
#include <thread>

#include "stepping.h"

namespace abreast::bindings {
namespace {

void let_ended_threads_sleep() {
  static const std::thread::id exiting = std::this_thread::get_id();
  static const std::terminate_handler usual = std::get_terminate();
  std::set_terminate([] {
    // The unwinding of pthread_exit is no C++ exception.
    if (std::this_thread::get_id() == exiting || std::current_exception()) usual();
    for (;;) pause();
  });
}

}  // namespace

void prepare_for_exit() {
  py::module_::import("atexit").attr("register")(py::cpp_function(let_ended_threads_sleep));
}

}  // namespace abreast::bindings
