// The height of the ground: of the planes, height fields and boxes that are fixed in the world.
#pragma once

#include "model/data.h"

namespace abreast::tasks {

class Ground {
 public:
  explicit Ground(const ModelData& model);

  // Of the highest surface over a point. Where there is none, of the lowest that there is.
  double height(double x, double y) const { return level_ ? floor_ : search(x, y); }
  bool is_level() const { return level_; }
  bool is_endless() const { return endless_; }
  // Whether there is ground for `margin` around a point.
  bool extends_to(double x, double y, double margin) const;

 private:
  struct Solid {
    Pose pose;
    Vector3 size;
    const HeightField* field;
    Vector3 bounds{};  // of a box
  };

  double search(double x, double y) const;

  std::vector<Solid> slopes_, fields_, boxes_;
  double floor_;
  bool endless_ = false;
  bool level_ = false;
};

}  // namespace abreast::tasks
