#include "tasks/locomotion/terrain.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "model/source.h"
#include "tasks/embodiment/anatomy.h"

namespace abreast::tasks {
namespace {

using Terrain = LocomotionSettings::Terrain;

constexpr int kMostCells = 1023;      // along one side
constexpr double kHeightUnit = 1e-3;  // m

// A point of a tile. Robots start on a level platform in the middle, and the rim is at height zero.
struct Spot {
  double platform() const { return terrain.tile / 8; }
  // How far it is beyond the platform's edge.
  double out() const { return std::max(std::max(std::abs(x), std::abs(y)) - platform(), 0.0); }
  double most_out() const { return terrain.tile / 2 - platform(); }
  // From 0 up to 1, and the same all over a square of this width.
  double noise(double width) const {
    const auto cell = [&](double place) {
      return static_cast<std::uint64_t>((place + terrain.tile) / width);
    };
    return Random::from_seed(seed + cell(x), cell(y)).uniform(0, 1);
  }

  const Terrain& terrain;
  double x, y;        // from the tile's centre
  double difficulty;  // 1 at the hardest level
  std::uint64_t seed;
};

double hill(const Spot& spot) {
  return spot.difficulty * spot.terrain.slope * (spot.most_out() - spot.out());
}

double pyramid(const Spot& spot) {
  const double depth = spot.terrain.step_depth, steps = std::floor(spot.most_out() / depth);
  return spot.difficulty * spot.terrain.step_height *
         std::max(steps - std::ceil(spot.out() / depth), 0.0);
}

double rough(const Spot& spot) {
  return spot.difficulty * spot.terrain.roughness * spot.noise(spot.terrain.step_depth / 2);
}

double boxes(const Spot& spot) {
  if (spot.out() == 0) return 0;
  return spot.difficulty * spot.terrain.step_height *
         (spot.noise(2 * spot.terrain.step_depth) - 0.5);
}

// Moats around the platform, too deep to stand in.
double gaps(const Spot& spot) {
  const double into = std::fmod(spot.out(), spot.most_out() / 3);
  return into > 0 && into <= spot.difficulty * spot.terrain.gap ? -spot.platform() : 0;
}

struct Kind {
  std::string_view name;
  double (*height)(const Spot&);
};

// "Up" and "down" are as a robot meets them on its way from the middle.
constexpr Kind kKinds[] = {
    {"flat", [](const Spot&) { return 0.0; }},
    {"rough", rough},
    {"slope_up", [](const Spot& spot) { return -hill(spot); }},
    {"slope_down", hill},
    {"stairs_up", [](const Spot& spot) { return -pyramid(spot); }},
    {"stairs_down", pyramid},
    {"boxes", boxes},
    {"gaps", gaps},
};

const Kind& kind_called(const std::string& name) {
  const Kind* kind = std::ranges::find(kKinds, name, &Kind::name);
  require(kind != std::end(kKinds), "there is no kind of terrain " + quote(name));
  return *kind;
}

HeightMap evenly_rough(const Terrain& terrain) {
  const double cells = std::round(terrain.size / terrain.spacing);
  require(cells >= 1 && cells <= kMostCells, "the terrain's size must be from 1 to " +
                                                 std::to_string(kMostCells) + " times its spacing");
  const int points = static_cast<int>(cells) + 1;
  HeightMap map{points, points, terrain.size, terrain.size, 0, terrain.roughness};
  Random random = Random::from_seed(terrain.seed, 0);
  for (int i = 0; i < points * points; ++i)
    map.heights.push_back(static_cast<int>(random.bits() % 256));
  return map;
}

HeightMap tiled(const Terrain& terrain) {
  const int kinds = static_cast<int>(terrain.kinds.size());
  const double per_tile = std::round(terrain.tile / terrain.spacing);
  require(terrain.levels >= 1 && terrain.tile > 0 && per_tile >= 8 &&
              per_tile * std::max(kinds, terrain.levels) <= kMostCells,
          "a tile of terrain must be at least 8 times the spacing, and its levels or its kinds "
          "side by side at most " +
              std::to_string(kMostCells) + " times");
  for (const double size :
       {terrain.roughness, terrain.step_height, terrain.slope, terrain.gap, terrain.tile})
    require(size >= 0 && size <= 100, "the sizes of the terrain's features must be from 0 to 100");
  require(terrain.step_depth >= terrain.spacing,
          "the terrain's steps must be at least as deep as its spacing");
  const int cells = static_cast<int>(per_tile);
  HeightMap map{.rows = kinds * cells + 1,
                .columns = terrain.levels * cells + 1,
                .length = terrain.levels * terrain.tile,
                .width = kinds * terrain.tile,
                .is_centred = true};
  const auto from_centre = [&](int point, int tile) {
    return terrain.tile * (point - (tile + 0.5) * cells) / cells;
  };
  for (int row = map.rows - 1; row >= 0; --row) {
    const int strip = std::min(row / cells, kinds - 1);
    const Kind& kind = kind_called(terrain.kinds[strip]);
    for (int column = 0; column < map.columns; ++column) {
      const int level = std::min(column / cells, terrain.levels - 1);
      const Spot spot{terrain, from_centre(column, level), from_centre(row, strip),
                      (level + 1.0) / terrain.levels,
                      Random::from_seed(terrain.seed, strip * terrain.levels + level).bits()};
      map.heights.push_back(static_cast<int>(std::lround(kind.height(spot) / kHeightUnit)));
    }
  }
  const auto [lowest, highest] = std::ranges::minmax(map.heights);
  map.lowest = lowest * kHeightUnit;
  map.highest = std::max(highest, lowest + 1) * kHeightUnit;
  return map;
}

}  // namespace

HeightMap make_terrain(const Terrain& terrain) {
  return terrain.kinds.empty() ? evenly_rough(terrain) : tiled(terrain);
}

}  // namespace abreast::tasks
