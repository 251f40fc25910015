// The order in which MuJoCo lists a hull's faces. It decides which edge a patch takes when several
// lie flat enough, so the same contacts need the same order.
#pragma once

#include <utility>
#include <vector>

namespace abreast::narrow {

// A face's longitude and its angle from the pole, in hundredths of a radian.
using Bearing = std::pair<long, long>;

// Takes distinct bearings in the order of their first triangles, and returns their indices.
std::vector<int> order_of_faces(const std::vector<Bearing>& bearings);

}  // namespace abreast::narrow
