// Eigen's views of Abreast's arrays, and back. No other header includes Eigen, so use any version.
#pragma once

#include <Eigen/Core>
#include <span>
#include <type_traits>

namespace abreast {

// A vector on the same memory, read-only if the span is.
template <class T, std::size_t Extent>
auto as_vector(std::span<T, Extent> values) {
  using Vector = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, 1>;
  using View = Eigen::Map<std::conditional_t<std::is_const_v<T>, const Vector, Vector>>;
  return View(values.data(), std::ssize(values));
}

// The same as a matrix with `rows` rows, such as one for each environment. They must be whole.
template <class T, std::size_t Extent>
auto as_matrix(std::span<T, Extent> values, Eigen::Index rows) {
  using Matrix =
      Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using View = Eigen::Map<std::conditional_t<std::is_const_v<T>, const Matrix, Matrix>>;
  return View(values.data(), rows, rows == 0 ? 0 : std::ssize(values) / rows);
}

// A vector with no gaps, as Abreast's functions take them.
template <class Vector>
  requires(Vector::IsVectorAtCompileTime != 0 && Vector::InnerStrideAtCompileTime == 1)
auto as_span(Vector& vector) {
  return std::span(vector.data(), static_cast<std::size_t>(vector.size()));
}

}  // namespace abreast
