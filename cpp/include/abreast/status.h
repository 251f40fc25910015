// How a step ended. Stepping never throws.
#pragma once

namespace abreast {

enum class Status {
  kOk,
  kBusy,         // another thread is using the object; nothing changed
  kNeedsReset,   // nothing changed
  kBadAction,    // the actions have the wrong size, or one is not finite; nothing changed
  kOutOfMemory,  // there was no room for the results; nothing changed
  kInterrupted,  // the interrupt check asked to stop; the next call may demand a reset
  kBadTerm,      // a task's own term failed, and counted for nothing; the call is otherwise whole
};

const char* describe(Status status) noexcept;

// A long call asks this on the calling thread every few tens of milliseconds. True stops the call.
using InterruptCheck = bool (*)();

}  // namespace abreast
