#include "learning/descent.h"

#include <algorithm>
#include <stdexcept>

namespace abreast::learning {

Partition::Partition(std::size_t num_envs, const detail::LearnerSettings& settings) {
  if (std::min({settings.horizon, settings.epochs, settings.minibatches}) < 1)
    throw std::invalid_argument("horizon, epochs and minibatches must be at least 1");
  const auto ceiling = [](std::size_t count, std::size_t each) {
    return (count + each - 1) / each;
  };
  unit_rows = settings.recurrent > 0 ? settings.horizon : 1;
  units = num_envs * settings.horizon / unit_rows;
  minibatches = std::min<std::size_t>(settings.minibatches, units);
  tile_units = settings.recurrent > 0 ? kTileSequences : kTileRows;
  const std::size_t shard_units = std::max(kShardRows / unit_rows, tile_units);
  shards = std::min(kMostShards, ceiling(ceiling(units, minibatches), shard_units));
}

Descent::Descent(const Network& actor, const Network& critic, const Partition& partition,
                 Workers& workers)
    : partition_(partition),
      workers_(workers),
      optimisers_{{actor, partition.shards}, {critic, partition.shards}},
      shard_losses_(partition.shards) {}

// Calls job(role, slice). In every stage the actor's jobs come first, so that a thread mostly meets
// the same network, and finds it in its cache.
template <class Job>
void Descent::for_each_slice(Job job) {
  const auto count = [&](Role role) { return optimisers_[role].network().slices().size(); };
  workers_.run(count(kActor) + count(kCritic), [&](Workspace& /*unused*/, std::size_t i) {
    i < count(kActor) ? job(kActor, i) : job(kCritic, i - count(kActor));
  });
}

Tile Descent::tile_of(const Shuffle& shuffle, std::size_t first, std::size_t end,
                      std::vector<int>& rows) const {
  const std::size_t count = end - first, even = count + count % 2;
  for (std::size_t unit = 0; unit < even; ++unit) {
    const std::size_t start = unit < count ? shuffle[first + unit] : 0;
    for (std::size_t step = 0; step < partition_.unit_rows; ++step)
      rows[step * even + unit] =
          unit < count ? static_cast<int>(start + step * partition_.units) : -1;
  }
  return {rows.data(), even * partition_.unit_rows, even};
}

Losses Descent::differentiate(const Samples& samples, const Objective& objective,
                              const Shuffle& shuffle, std::size_t minibatch) {
  const std::size_t shards = partition_.shards, tile_units = partition_.tile_units;
  const std::size_t start = partition_.units * minibatch / partition_.minibatches;
  const std::size_t count = partition_.units * (minibatch + 1) / partition_.minibatches - start;
  workers_.run(2 * shards, [&](Workspace& workspace, std::size_t i) {
    const Role role = i < shards ? kActor : kCritic;
    const std::size_t shard = i % shards, end = start + count * (shard + 1) / shards;
    const Kernel& kernel = optimisers_[role].network().kernel();
    const NetworkView& network = optimisers_[role].network().view();
    float* gradient = optimisers_[role].shard(shard);
    float* scratch = workspace.scratch.data();
    float loss = 0;
    for (std::size_t first = start + count * shard / shards; first < end; first += tile_units) {
      const Tile tile = tile_of(shuffle, first, std::min(first + tile_units, end), workspace.rows);
      loss += role == kActor
                  ? kernel.actor_gradient(network, samples, tile, objective, gradient, scratch)
                  : kernel.critic_gradient(network, samples, tile, gradient, scratch);
    }
    (role == kActor ? shard_losses_[shard].actor : shard_losses_[shard].critic) = loss;
  });
  for_each_slice(
      [&](Role role, std::size_t slice) { optimisers_[role].add_shards(slice, shards); });
  Losses losses{static_cast<float>(count * partition_.unit_rows)};
  for (const Losses& each : shard_losses_) losses += each;
  return losses;
}

void Descent::step(double rows, const std::array<double, 2>& rates, long long updates) {
  for_each_slice([&](Role role, std::size_t slice) { optimisers_[role].tie(slice); });
  const AdamStep steps[] = {optimisers_[kActor].plan(rows, rates[kActor], updates),
                            optimisers_[kCritic].plan(rows, rates[kCritic], updates)};
  for_each_slice(
      [&](Role role, std::size_t slice) { optimisers_[role].descend(slice, steps[role]); });
}

}  // namespace abreast::learning
