#include "abreast/status.h"

namespace abreast {

const char* describe(Status status) noexcept {
  switch (status) {
    case Status::kOk:
      return "ok";
    case Status::kBusy:
      return "another thread is using this object: give each thread its own";
    case Status::kNeedsReset:
      return "call reset() first: there has been none yet, or none since a step was interrupted";
    case Status::kBadAction:
      return "the actions have the wrong size, or one of them is not finite";
    case Status::kOutOfMemory:
      return "there is no memory left for the results";
    case Status::kInterrupted:
      return "the call was interrupted";
    case Status::kBadTerm:
      return "one of the task's own terms failed";
  }
  return "unknown status";
}

}  // namespace abreast
