// What a controller or a stepping loop calls must not allocate.
#include <array>

#include "abreast/buffer.h"
#include "abreast/buffer_pool.h"
#include "abreast/history.h"
#include "abreast/running_moments.h"
#include "abreast/transfer.h"
#include "allocations.h"
#include "check.h"

using namespace abreast;
using test::allocations_in;

TEST_CASE("a warm pool allocates nothing") {
  BufferPool pool(1000);
  const auto use_two = [&] { return std::array{pool.acquire(), pool.acquire()}; };
  CHECK(allocations_in(use_two) > 0);
  CHECK(allocations_in(use_two) == 0);
}

TEST_CASE("a tick of statistics normalisation and history allocates nothing") {
  RunningMoments moments(2);
  Transform transform(2);
  transform.clip_to(std::array{-9.0, -9.0}, std::array{9.0, 4.0});
  moments.configure(transform);
  const std::array<float, 4> readings = {0, 1, 2, 5};
  std::array<float, 4> frames{};
  std::array<float, 6> history{};
  bool accepted = false;
  const auto tick = [&] {
    accepted = moments.update(readings) && !transform.contains(readings);
    moments.configure(transform, 1e-30);
    accepted &= transform.apply(readings, frames);
    advance_history<float>(history, std::span(frames).first(2), true);
    advance_history<float>(history, std::span(frames).last(2));
  };
  CHECK(allocations_in(tick) == 0);
  CHECK(accepted);
  CHECK(history == std::array<float, 6>{-1, -1, -1, -1, 1, 0.5});
}

TEST_CASE("a transform refuses part of a row") {
  std::array<float, 3> values = {5, 5, 5};
  Transform transform(2);
  transform.clip_to(std::array{0.0, 0.0}, std::array{1.0, 1.0});
  CHECK_FALSE(transform.apply(values, values));
  CHECK(values[0] == 5);
}

TEST_CASE("replaying a transfer allocates nothing") {
  const Layout layout(Space::box({}, DType::int32, {3}));
  std::array<std::int32_t, 3> from = {1, 2, 3};
  std::array<float, 3> to{};
  const Transfer transfer(layout, std::array{ArrayRef::of<std::int32_t>(from)},
                          std::array{ArrayRef::of<float>(to)});
  CHECK(allocations_in([&] { transfer.run(); }) == 0);
  CHECK(to == std::array<float, 3>{1, 2, 3});
}
