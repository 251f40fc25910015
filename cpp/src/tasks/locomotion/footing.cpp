#include "tasks/locomotion/footing.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/spatial.h"

namespace abreast::tasks {
namespace {

constexpr int kSteps = 4;  // of the grid of samples, from its middle to each side
constexpr int kSide = 2 * kSteps + 1;
// In standing heights.
constexpr double kMostUneven = 0.6, kLeastHeadroom = 1.5;
// Ground is a slope if it strays from a plane by less than this share of that plane's rise.
constexpr double kMostStray = 0.3;

// From the base's vertical to the farthest of the standing robot's shapes.
double standing_radius(const Embodiment& robot) {
  using spatial::operator*;
  const ModelData& model = robot.model();
  const std::vector<double> qpos = robot.standing_qpos();
  double radius = 0;
  for (std::size_t i = 0; i < model.geoms.size(); ++i) {
    if (!robot.anatomy.robot_geoms[i]) continue;
    const Geom& geom = model.geoms[i];
    const Vector3 centre = spatial::pose_at(model, geom.body, qpos) * geom.pose.position;
    radius = std::max(radius, std::hypot(centre[0], centre[1]) + geom.bounding_radius);
  }
  return radius;
}

}  // namespace

FootingSearch::FootingSearch(const Embodiment& robot)
    : ground_(robot.ground()),
      height_(robot.settings.robot.height),
      reach_(ground_.solid_count() == 0 ? height_ : std::max(height_, standing_radius(robot))),
      over_(robot.model().qpos0[robot.anatomy.base_qpos + 2]) {}

Footing FootingSearch::at(double x, double y) const {
  Footing footing{x, y, ground_.height(x, y, over_)};
  // A ramp may rise above the height at which the robot's file has it.
  const double over = std::max(over_, footing.z + height_);
  const auto floor_at = [&](double east, double north) {
    const Ground::Column column = ground_.column(x + east, y + north, over);
    footing.is_fit &=
        column.has_floor() && column.ceiling - column.floor > kLeastHeadroom * height_;
    return column.has_floor() ? column.floor : footing.z;
  };

  // The grid is symmetric, so least squares gives each slope on its own.
  std::array<Vector3, static_cast<std::size_t>(kSide) * kSide> samples{};
  double squares = 0;
  for (int i = 0; i < kSide * kSide; ++i) {
    const int row = i / kSide - kSteps, column = i % kSide - kSteps;
    const double east = reach_ * row / kSteps, north = reach_ * column / kSteps;
    samples[i] = {east, north, floor_at(east, north)};
    footing.slope_x += east * samples[i][2];
    footing.slope_y += north * samples[i][2];
    squares += east * east;
  }
  footing.slope_x /= squares;
  footing.slope_y /= squares;

  double low = 0, high = 0;
  const auto include = [&](const Vector3& point) {
    const double level = point[2] - footing.slope_x * point[0] - footing.slope_y * point[1];
    low = std::min(low, level);
    high = std::max(high, level);
  };
  const auto measure = [&] {
    low = high = footing.z;
    std::ranges::for_each(samples, include);
  };
  measure();
  if (high - low >= kMostStray * 2 * reach_ * std::hypot(footing.slope_x, footing.slope_y)) {
    footing.slope_x = footing.slope_y = 0;
    measure();
  }
  // A thin wall or post can stand between the samples.
  for (std::size_t solid = 0; solid < ground_.solid_count(); ++solid) {
    const Vector3 core = ground_.core_point(solid, {x, y, footing.z + height_});
    const double east = core[0] - x, north = core[1] - y;
    if (std::max(std::abs(east), std::abs(north)) <= reach_)
      include({east, north, floor_at(east, north)});
  }
  footing.z = high;
  footing.is_fit &= high - low <= kMostUneven * height_;
  return footing;
}

Footing FootingSearch::find(const std::array<double, 2>& wanted,
                            const std::array<double, 2>& home) const {
  const Footing first = at(wanted[0], wanted[1]);
  if (first.is_fit) return first;
  const double east = wanted[0] - home[0], north = wanted[1] - home[1];
  for (const double share : {0.75, 0.5, 0.25, 0.0}) {
    const Footing nearer = at(home[0] + share * east, home[1] + share * north);
    if (nearer.is_fit) return nearer;
  }
  // A sunflower's spiral covers the plane evenly, from the middle outwards.
  constexpr int kTries = 200;
  constexpr double kGoldenAngle = 2 * std::numbers::pi * (2 - std::numbers::phi);
  for (int i = 1; i <= kTries; ++i) {
    const double radius = reach_ * std::sqrt(i), angle = std::atan2(north, east) + kGoldenAngle * i;
    const Footing around =
        at(home[0] + radius * std::cos(angle), home[1] + radius * std::sin(angle));
    if (around.is_fit) return around;
  }
  return first;
}

}  // namespace abreast::tasks
