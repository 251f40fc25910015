// A random order of the numbers below a count, in which any place can be looked up by itself. So no
// thread has to shuffle for the others.
#pragma once

#include <bit>

#include "base/random.h"

namespace abreast::learning {

class Shuffle {
 public:
  Shuffle(std::uint64_t count, Random random)
      : count_(count), bits_(std::bit_width(count - 1)), mask_((std::uint64_t{1} << bits_) - 1) {
    for (std::uint64_t& key : keys_) key = random.bits();
  }

  // Each round is a bijection of the numbers below a power of two. Repeating them until the result
  // is below the count gives a bijection of those (Black and Rogaway, 2002).
  std::uint64_t operator[](std::uint64_t place) const {
    do {
      for (const std::uint64_t key : keys_) {
        place = (place * (key | 1U) + (key >> 32U)) & mask_;
        place ^= place >> (bits_ / 2 + 1);
      }
    } while (place >= count_);
    return place;
  }

 private:
  std::uint64_t count_;
  unsigned bits_;
  std::uint64_t mask_;
  std::uint64_t keys_[3]{};
};

}  // namespace abreast::learning
