// Found by comparing with the mesh_polyvert of MuJoCo's wheels: the faces come as a chained hash
// table lists them, whose size is prime and doubles, and in which the newest comes first.
#include "physics/narrow/face_order.h"

#include <bit>
#include <cstdint>
#include <list>

namespace abreast::narrow {
namespace {

std::uint64_t hash_of(const Bearing& bearing) {
  const auto first = std::bit_cast<std::uint64_t>(static_cast<double>(bearing.first));
  const auto second = std::bit_cast<std::uint64_t>(static_cast<double>(bearing.second));
  return first ^ (second + 0x9E3779B9U + (first << 6U) + (first >> 2U));
}

std::size_t prime_from(std::size_t number) {
  for (std::size_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return prime_from(number + 1);
  }
  return number;
}

struct Table {
  std::vector<int> listed() const {
    std::vector<int> all;
    for (const std::size_t bucket : used) {
      all.insert(all.end(), buckets[bucket].begin(), buckets[bucket].end());
    }
    return all;
  }

  std::vector<std::list<int>> buckets;
  std::list<std::size_t> used;  // the buckets that hold any, in the order of listing
};

Table grown(const Table& old, const std::vector<Bearing>& bearings) {
  Table table;
  table.buckets.resize(prime_from(2 * old.buckets.size() + 1));
  for (const int face : old.listed()) {
    const std::size_t bucket = hash_of(bearings[face]) % table.buckets.size();
    std::list<int>& chain = table.buckets[bucket];
    if (chain.empty()) table.used.push_back(bucket);
    chain.insert(table.used.back() == bucket ? chain.end() : chain.begin(), face);
  }
  return table;
}

}  // namespace

std::vector<int> order_of_faces(const std::vector<Bearing>& bearings) {
  Table table;
  table.buckets.resize(2);
  for (std::size_t face = 0; face < bearings.size(); ++face) {
    if (face == table.buckets.size()) table = grown(table, bearings);
    const std::size_t bucket = hash_of(bearings[face]) % table.buckets.size();
    if (table.buckets[bucket].empty()) table.used.push_front(bucket);
    table.buckets[bucket].push_front(static_cast<int>(face));
  }
  return table.listed();
}

}  // namespace abreast::narrow
