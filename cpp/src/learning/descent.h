// Gradient descent on minibatches, for the actor and the critic at once. Threads share every stage.
#pragma once

#include "learning/optimiser.h"
#include "learning/shuffle.h"
#include "learning/workers.h"

namespace abreast::learning {

enum Role : std::size_t { kActor, kCritic };

// How a rollout is cut up. What is shuffled is a unit: one row, or for a GRU all the rows of one
// environment. A minibatch is cut into shards by its size alone. Each has a gradient of its own,
// and those are added in order, so no bit depends on the threads.
struct Partition {
  // Smaller shards would spend their time on adding.
  static constexpr std::size_t kShardRows = 256, kMostShards = 64;
  static constexpr std::size_t kTileSequences = 12;

  Partition(std::size_t num_envs, const detail::LearnerSettings& settings);

  std::size_t unit_rows, units, minibatches, tile_units, shards;
};

// Sums over the rows of a minibatch.
struct Losses {
  void operator+=(const Losses& other) {
    rows += other.rows;
    actor += other.actor;
    critic += other.critic;
  }

  float rows = 0, actor = 0, critic = 0;
};

class Descent {
 public:
  Descent(const Network& actor, const Network& critic, const Partition& partition,
          Workers& workers);

  const Optimiser& optimiser(Role role) const { return optimisers_[role]; }

  // Leaves the gradients of the minibatch's summed losses in the optimisers' totals.
  Losses differentiate(const Samples& samples, const Objective& objective, const Shuffle& shuffle,
                       std::size_t minibatch);
  // Takes a step down those totals, which are sums over `rows`. `updates` counts this step too.
  void step(double rows, const std::array<double, 2>& rates, long long updates);

 private:
  template <class Job>
  void for_each_slice(Job job);
  // Of the units from place `first` of the shuffle up to `end`.
  Tile tile_of(const Shuffle& shuffle, std::size_t first, std::size_t end,
               std::vector<int>& rows) const;

  Partition partition_;
  Workers& workers_;
  Optimiser optimisers_[2];
  std::vector<Losses> shard_losses_;
};

}  // namespace abreast::learning
