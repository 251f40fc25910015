// The ground: all shapes that are fixed in the world and that something collides with.
#pragma once

#include "model/data.h"

namespace abreast::tasks {

class Ground {
 public:
  static constexpr double kNone = std::numeric_limits<double>::infinity();

  // What the vertical through a point meets.
  struct Column {
    bool has_floor() const { return floor > -kNone; }

    double floor = -kNone;   // the top of what lies below the point, or around it
    double ceiling = kNone;  // the underside of the next thing above that
  };

  // The model must outlive it. Throws std::invalid_argument for a height field that is tilted.
  explicit Ground(const ModelData& model);

  Column column(double x, double y, double z) const;
  // Of the floor at a point. Over a gap, it is that of the lowest ground that there is.
  double height(double x, double y, double z) const;
  bool is_empty() const { return lowest_ == kNone; }
  bool is_level() const { return level_; }
  // Whether a robot never comes to a height field's edge, since there is a plane or no field.
  bool is_endless() const { return !planes_.empty() || fields_.empty(); }
  // Whether a height field goes on for `margin` around a point.
  bool extends_to(double x, double y, double margin) const;
  // Solids are all shapes but the planes and the height fields.
  std::size_t solid_count() const { return solids_.size(); }
  // The point nearest to `near` on a solid's core: a wall's middle plane, or a post's axis.
  Vector3 core_point(std::size_t solid, const Vector3& near) const;

 private:
  struct Field {
    Pose pose;
    const HeightField* heights;
  };
  struct Solid {
    // Where the vertical through a point enters it, and leaves it. Empty if the first is greater.
    std::array<double, 2> span(double x, double y) const;

    Pose pose;
    const Geom* geom;
    const ConvexMesh* hull;
    Vector3 bounds;  // half the sides of an upright box around it
  };

  std::vector<Pose> planes_;
  std::vector<Field> fields_;
  std::vector<Solid> solids_;
  double lowest_ = kNone;
  bool level_ = false;
};

}  // namespace abreast::tasks
