#include "abreast/eigen.h"

#include <array>

#include "check.h"

TEST_CASE("eigen sees the same memory with a row for each environment") {
  std::array<double, 6> values{0, 1, 2, 3, 4, 5};
  abreast::as_matrix(std::span(values), 2)(1, 0) = 7;
  CHECK(values[3] == 7);
  CHECK(abreast::as_vector(std::span<const double>(values))(3) == 7);

  const Eigen::Vector3d command(1, 2, 3);
  const std::span<const double> view = abreast::as_span(command);
  CHECK(view.data() == command.data());
  CHECK(view.size() == 3);
}
