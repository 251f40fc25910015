// Nested spaces, and the one order in which their values lie in flat memory.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "abreast/array.h"

namespace abreast {

// A Gymnasium space. A dict's items keep the order in which they are given.
struct Space {
  enum class Kind { dict, tuple, box, discrete, multi_discrete, multi_binary };
  using Key = std::variant<std::string, std::int64_t>;

  // Without bounds, a box holds all that its dtype does.
  static Space box(Key key, DType dtype, std::vector<std::int64_t> shape,
                   std::vector<Number> low = {}, std::vector<Number> high = {});
  static Space dict(Key key, std::vector<Space> items);
  static Space tuple(Key key, std::vector<Space> items);

  bool is_leaf() const noexcept { return kind != Kind::dict && kind != Kind::tuple; }
  bool operator==(const Space&) const = default;

  Kind kind = Kind::box;
  Key key{};  // In the parent, if that is a dict.
  std::vector<Space> items{};

  DType dtype = DType::float32;
  std::vector<std::int64_t> shape{};
  // Inclusive, for the discrete kinds too. One for all elements, or one each in C order.
  std::vector<Number> low{}, high{};
};

struct Leaf {
  Number low(std::size_t index) const { return space->low[space->low.size() == 1 ? 0 : index]; }
  Number high(std::size_t index) const { return space->high[space->high.size() == 1 ? 0 : index]; }

  const Space* space;
  std::string path;            // Keys and tuple indices joined by '/'. Empty for the root.
  std::size_t size;            // Elements in one row of a batch.
  std::size_t offset;          // Of its first element in a flat row.
  std::size_t segment;         // Index in Layout::segments().
  std::size_t segment_offset;  // Of its first element in a row of that segment.
};

// The leaves of one dtype, side by side in layout order.
struct Segment {
  DType dtype;
  std::size_t size;
};

// How a leaf of several axes lies in a flat row.
enum class Order { c, fortran };

// Immutable, and cheap to copy. Leaves are in depth-first order.
class Layout {
 public:
  static constexpr int kMaxDepth = 64;
  static constexpr std::size_t kMaxSize = std::size_t{1} << 40U;

  // Throws std::invalid_argument, naming the path, if the space is not valid.
  explicit Layout(Space space);

  // Versioned text that holds the order, dtypes, shapes and bounds exactly.
  std::string to_json() const;
  static Layout from_json(std::string_view text);

  const Space& space() const noexcept { return parts_->space; }
  std::span<const Leaf> leaves() const noexcept { return parts_->leaves; }
  std::span<const Segment> segments() const noexcept { return parts_->segments; }
  std::size_t size() const noexcept { return parts_->size; }
  bool operator==(const Layout& other) const { return space() == other.space(); }

  // Throws std::invalid_argument if there is no such leaf.
  const Leaf& leaf(std::string_view path) const;

  // A view of each leaf in `flat`, whose last axis must have size() elements.
  std::vector<ArrayRef> unflatten(const ArrayRef& flat, Order order = Order::c) const;

 private:
  struct Parts {
    void add(Space& node, const std::string& path, int depth);
    void add_leaf(Space& node, const std::string& path);

    Space space;
    std::vector<Leaf> leaves;
    std::vector<Segment> segments;
    std::size_t size = 0;
  };
  std::shared_ptr<const Parts> parts_;
};

}  // namespace abreast
