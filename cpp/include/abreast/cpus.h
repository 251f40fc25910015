// How many threads are worth starting.
#pragma once

namespace abreast {

// The number of CPUs that this process may use, by its affinity and its control groups' quotas.
int available_cpus();

}  // namespace abreast
