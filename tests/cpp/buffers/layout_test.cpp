#include "abreast/layout.h"

#include <array>
#include <stdexcept>

#include "abreast/buffer.h"
#include "abreast/transfer.h"
#include "check.h"

using namespace abreast;

namespace {

Layout robot() {
  return Layout(Space::dict({}, {Space::box("speed", DType::float32, {2}, {-1}, {1}),
                                 Space::tuple("camera", {Space::box({}, DType::uint8, {1, 3})}),
                                 Space::box("angle", DType::float32, {}, {0}, {2})}));
}

}  // namespace

TEST_CASE("leaves keep the given order and share a segment per dtype") {
  const Layout layout = robot();
  CHECK(layout.size() == 6);
  CHECK(layout.segments().size() == 2);
  CHECK(layout.leaves()[1].path == "camera/0");
  CHECK(layout.leaves()[1].high(2) == 255);
  CHECK(layout.leaf("angle").offset == 5);
  CHECK(layout.leaf("angle").segment_offset == 2);
  CHECK_THROWS_WITH_AS((void)layout.leaf("angel"), Contains("'angel'"), std::invalid_argument);
}

TEST_CASE("a buffer flattens with clip and cast") {
  const Layout layout = robot();
  const Buffer buffer(layout, 2);
  buffer.values<float>(layout.leaf("speed"), 1)[1] = -7;
  buffer.values<std::uint8_t>(layout.leaf("camera/0"), 1)[2] = 200;
  buffer.values<float>(layout.leaf("angle"), 0)[0] = 0.5;
  CHECK(buffer.flat<float>().empty());
  CHECK(buffer.values<double>(layout.leaf("angle")).empty());

  std::array<double, 12> flat{};
  const std::int64_t shape[] = {2, 6};
  Transform clip(layout.size());
  clip.clip_to(layout);
  const auto targets = layout.unflatten(ArrayRef::dense(flat.data(), DType::float64, shape));
  Transfer(layout, buffer.leaves(), targets, &clip).run();
  CHECK(flat == std::array<double, 12>{0, 0, 0, 0, 0, 0.5, 0, -1, 0, 0, 200, 0});
}

TEST_CASE("a layout survives json") {
  // Near the top of uint64, as far as a Number is exact.
  constexpr unsigned kDigits = std::min(std::numeric_limits<Number>::digits, 64);
  const auto high = static_cast<Number>((UINT64_MAX >> (64U - kDigits)) - 1);
  const Layout wide(Space::box({}, DType::uint64, {2}, {0, 1}, {high}));
  for (const Layout& layout : {robot(), wide}) CHECK(Layout::from_json(layout.to_json()) == layout);
  CHECK(robot() != wide);
}

TEST_CASE("an invalid space is refused by path") {
  const auto make = [](const Space& item) { return Layout(Space::dict({}, {item, item})); };
  CHECK_THROWS_WITH_AS(make(Space::box("a", DType::int8, {})), Contains("'a': this key"),
                       std::invalid_argument);
  CHECK_THROWS_WITH_AS(make(Space::box("a", DType::int8, {-1})), Contains("negative"),
                       std::invalid_argument);
  CHECK_THROWS_WITH_AS(make(Space::box("a", DType::int8, {}, {1}, {0})), Contains("above"),
                       std::invalid_argument);
  CHECK_THROWS_WITH_AS(make(Space::box("a", DType::int8, {}, {-200})), Contains("of int8"),
                       std::invalid_argument);
}
