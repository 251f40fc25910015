// Every instruction set that this build holds and this processor runs, against scalar code.
#include "buffers/kernels.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "check.h"

using namespace abreast;

namespace {

std::vector<const Kernels*> all_kernels() {
  std::vector<const Kernels*> kernels;
  for (const Target target :
       {Target::portable, Target::neon, Target::sse2, Target::avx2, Target::avx512}) {
    if (is_supported(target)) kernels.push_back(&kernels_for(target));
  }
  return kernels;
}

double clip(double value, double low, double high) {
  return value < low ? low : value > high ? high : value;
}

double scalar(double value, const Stages& stages, std::size_t column) {
  if (stages.mode == Mode::cast) return value;
  if (stages.mode == Mode::denormalize) {
    value = value * stages.radius[column] + stages.centre[column];
  }
  value = clip(value, stages.low[column], stages.high[column]);
  if (stages.mode != Mode::normalize) return value;
  return clip((value - stages.centre[column]) / stages.radius[column], -stages.limit, stages.limit);
}

template <class T>
std::vector<T> draw(std::mt19937& random, std::size_t count, double least, double most) {
  std::vector<T> values(count);
  for (T& value : values) value = std::uniform_real_distribution(least, most)(random);
  return values;
}

template <class T>
std::byte* bytes(std::vector<T>& values) {
  return reinterpret_cast<std::byte*>(values.data());
}

// Rows are padded, and the padding must stay as it was.
template <class Source, class Target>
void compare(const Kernels& kernels, Mode mode, std::size_t columns, bool in_place) {
  constexpr std::size_t kRows = 3;
  const std::size_t stride = columns + 3;
  std::mt19937 random(columns);
  const auto low = draw<double>(random, columns, -2, 0), high = draw<double>(random, columns, 0, 2);
  const std::vector<float> low_float(low.begin(), low.end()), high_float(high.begin(), high.end());
  const auto centre = draw<double>(random, columns, -1, 1);
  const auto radius = draw<double>(random, columns, 0.1, 3);
  const Stages stages{
      mode,          low.data(),    high.data(), low_float.data(), high_float.data(),
      centre.data(), radius.data(), 1.5};

  auto source = draw<Source>(random, kRows * stride, -3, 3);
  for (const Source special : {NAN, INFINITY, -INFINITY, -0.0F}) {
    source[random() % source.size()] = special;
  }
  source[columns - 1] = NAN;
  std::vector<Target> actual(source.begin(), source.end()), expected = actual;
  for (std::size_t index = 0; index < source.size(); ++index) {
    if (index % stride < columns) expected[index] = scalar(source[index], stages, index % stride);
  }
  kernels.transform[sizeof(Source) == 8][sizeof(Target) == 8](
      {in_place ? bytes(actual) : bytes(source),
       static_cast<std::ptrdiff_t>(stride * sizeof(Source)), bytes(actual),
       static_cast<std::ptrdiff_t>(stride * sizeof(Target)), kRows, columns, stages});
  CHECK(std::equal(bytes(actual), bytes(actual) + actual.size() * sizeof(Target), bytes(expected)));
}

}  // namespace

TEST_CASE("transforms give the scalar bits in body and tail") {
  CHECK_FALSE(all_kernels().empty());
  for (const Kernels* kernels : all_kernels()) {
    for (const Mode mode : {Mode::cast, Mode::clip, Mode::normalize, Mode::denormalize}) {
      for (std::size_t columns = 1; columns <= 50; ++columns) {
        compare<float, double>(*kernels, mode, columns, false);
        compare<double, float>(*kernels, mode, columns, false);
        for (const bool in_place : {false, true}) {
          compare<float, float>(*kernels, mode, columns, in_place);
          compare<double, double>(*kernels, mode, columns, in_place);
        }
      }
    }
  }
}

TEST_CASE("the bounds check sees a fault in any column") {
  for (const Kernels* kernels : all_kernels()) {
    for (std::size_t columns = 1; columns <= 40; ++columns) {
      const std::vector<double> low(columns, -1), high(columns, 1);
      std::vector<float> values(columns, 1);
      const Pass pass{
          bytes(values), 0, nullptr, 0, 1, columns, {Mode::clip, low.data(), high.data()}};
      CHECK(kernels->within_bounds[0](pass));
      for (float& value : values) {
        for (const float fault : {NAN, 1.0000001F, -INFINITY}) {
          value = fault;
          CHECK_FALSE(kernels->within_bounds[0](pass));
        }
        value = -1;
      }
    }
  }
}

TEST_CASE("moments give the scalar bits") {
  constexpr std::size_t kRows = 7;
  for (const Kernels* kernels : all_kernels()) {
    for (std::size_t columns = 1; columns <= 40; ++columns) {
      std::mt19937 random(columns);
      const auto values = draw<float>(random, kRows * columns, -5, 9);
      std::vector<double> means(columns), squares(columns);
      kernels->moments[0](values.data(), kRows, columns, means.data(), squares.data());
      for (std::size_t column = 0; column < columns; ++column) {
        const auto at = [&](std::size_t row) -> double { return values[row * columns + column]; };
        double sum = 0, square = 0;
        for (std::size_t row = 0; row < kRows; ++row) sum += at(row) - at(0);
        const double mean = at(0) + sum / kRows;
        for (std::size_t row = 0; row < kRows; ++row) square += (at(row) - mean) * (at(row) - mean);
        CHECK(means[column] == mean);
        CHECK(squares[column] == square);
      }
    }
  }
}
