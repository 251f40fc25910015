// Rollouts for a caller that takes many of one shape.
#pragma once

#include "abreast/rollout.h"

namespace abreast {

// As roll_out, but it writes over `result`'s arrays if there are any, which must be from an earlier
// call of the same shape. Rows of the final observations that it does not write keep their values.
Status roll_out_in_place(Environment& environment, const Policy& policy,
                         const RolloutOptions& options, Rollout& result);

}  // namespace abreast
