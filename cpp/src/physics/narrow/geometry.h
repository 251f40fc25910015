// Points, frames and contact lists in double precision, shared by the narrow phase.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace abreast::narrow {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Left uninitialised by default, so that large buffers on the stack cost nothing.
struct Vec3 {
  double x, y, z;

  double operator[](int axis) const { return this->*kAxes[axis]; }
  double& operator[](int axis) { return this->*kAxes[axis]; }

 private:
  static constexpr double Vec3::* kAxes[3] = {&Vec3::x, &Vec3::y, &Vec3::z};
};

inline Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator-(const Vec3& a) { return {-a.x, -a.y, -a.z}; }
inline Vec3 operator*(const Vec3& a, double s) { return {a.x * s, a.y * s, a.z * s}; }
inline Vec3 operator/(const Vec3& a, double s) { return a * (1 / s); }
inline double dot(const Vec3& a, const Vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline double squared_length(const Vec3& a) { return dot(a, a); }
inline double length(const Vec3& a) { return std::sqrt(dot(a, a)); }
inline Vec3 absolute(const Vec3& a) { return {std::abs(a.x), std::abs(a.y), std::abs(a.z)}; }
inline double sign(double value) { return value < 0 ? -1 : 1; }

inline Vec3 unit_axis(int axis) {
  return {axis == 0 ? 1.0 : 0.0, axis == 1 ? 1.0 : 0.0, axis == 2 ? 1.0 : 0.0};
}

// The direction of `a`, or the x axis if it has none.
inline Vec3 normalized(const Vec3& a) {
  const double size = length(a);
  return size > 1e-150 ? a / size : unit_axis(0);
}

// Some unit vector at right angles to `a`.
inline Vec3 perpendicular(const Vec3& a) {
  return normalized(cross(a, unit_axis(std::abs(a.x) < std::abs(a.y) ? 0 : 1)));
}

// The point nearest to `point` of the box with these half-widths.
inline Vec3 clamp_to_box(const Vec3& point, const Vec3& half) {
  return {std::clamp(point.x, -half.x, half.x), std::clamp(point.y, -half.y, half.y),
          std::clamp(point.z, -half.z, half.z)};
}

// Where a local frame is in an outer one.
struct Placement {
  Vec3 origin{};
  std::array<Vec3, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

  Vec3 turn(const Vec3& local) const {
    return axes[0] * local.x + axes[1] * local.y + axes[2] * local.z;
  }
  Vec3 turn_back(const Vec3& outer) const {
    return {dot(axes[0], outer), dot(axes[1], outer), dot(axes[2], outer)};
  }
  Vec3 to_outer(const Vec3& local) const { return origin + turn(local); }
  Vec3 to_local(const Vec3& outer) const { return turn_back(outer - origin); }
  Placement to_local(const Placement& outer) const {
    return {to_local(outer.origin),
            {turn_back(outer.axes[0]), turn_back(outer.axes[1]), turn_back(outer.axes[2])}};
  }
};

// A list on the stack. What does not fit is dropped.
template <class Item, int kCapacity>
class BoundedList {
 public:
  static constexpr int kMost = kCapacity;

  void push_back(const Item& item) {
    if (!full()) items_[size_++] = item;
  }
  void shrink_to(int size) { size_ = std::min(size, size_); }
  void clear() { size_ = 0; }
  // Fills the gap with the last item.
  void remove(int index) { items_[index] = items_[--size_]; }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool full() const { return size_ == kCapacity; }
  Item& operator[](int index) { return items_[index]; }
  const Item& operator[](int index) const { return items_[index]; }
  Item* begin() { return items_; }
  Item* end() { return items_ + size_; }
  const Item* begin() const { return items_; }
  const Item* end() const { return items_ + size_; }

 private:
  Item items_[kCapacity];
  int size_ = 0;
};

}  // namespace abreast::narrow
