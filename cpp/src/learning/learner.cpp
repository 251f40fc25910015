// An update: epochs of minibatches, each cut into shards that threads work through.
#include "abreast/learner.h"

#include <algorithm>
#include <stdexcept>

#include "abreast/array.h"
#include "abreast/cpus.h"
#include "learning/experience.h"
#include "learning/optimiser.h"
#include "learning/shuffle.h"

namespace abreast::detail {
namespace {

using namespace learning;

// A minibatch is cut into shards by its size alone. Each has a gradient of its own, and those are
// added in order, so no bit depends on the threads. Smaller shards would spend their time on
// adding.
constexpr std::size_t kShardRows = 256, kMostShards = 64;
constexpr std::size_t kTileSequences = 12;
constexpr double kLeastRate = 1e-5, kMostRate = 1e-2;  // that the actor's adapts to
// A run's independent uses of its seed.
enum Stream : std::uint64_t { kActorWeights, kCriticWeights, kFirstShuffle };

// Sums over the rows of a minibatch.
struct Losses {
  void operator+=(const Losses& other) {
    rows += other.rows;
    actor += other.actor;
    critic += other.critic;
  }

  float rows = 0, actor = 0, critic = 0;
};

const LearnerSettings& checked(const LearnerSettings& settings) {
  if (std::min({settings.horizon, settings.epochs, settings.minibatches,
                settings.num_threads.value_or(1)}) < 1)
    throw std::invalid_argument("horizon, epochs, minibatches and num_threads must be at least 1");
  return settings;
}

Architecture actor_of(const Policy& stages, const LearnerSettings& settings) {
  return {stages.observation_size(),   settings.recurrent,    settings.actor,
          stages.action_size(),        settings.activation,   true,
          settings.observation_mirror, settings.action_mirror};
}

Architecture critic_of(const Environment& environment, const LearnerSettings& settings) {
  const std::size_t own = environment.critic_size();
  return {own > 0 ? own : environment.observation_size(),
          0,
          settings.critic,
          1,
          settings.activation,
          false,
          settings.critic_mirror,
          {{0}, {1}}};
}

std::size_t ceiling(std::size_t count, std::size_t each) { return (count + each - 1) / each; }

}  // namespace

class Learner::Parts {
 public:
  Parts(const Environment& environment, const Policy& stages, const LearnerSettings& settings)
      : settings_(checked(settings)),
        stages_(stages),
        infos_(environment.info_fields()),
        kernel_(choose_kernel(settings.bfloat16)),
        experience_(environment, settings),
        unit_rows_(settings.recurrent > 0 ? settings.horizon : 1),
        units_(experience_.num_envs() * settings.horizon / unit_rows_),
        minibatches_(std::min<std::size_t>(settings.minibatches, units_)),
        tile_units_(settings.recurrent > 0 ? kTileSequences : kTileRows),
        shards_(std::min(kMostShards, ceiling(ceiling(units_, minibatches_),
                                              std::max(kShardRows / unit_rows_, tile_units_)))),
        actor_(kernel_, actor_of(stages, settings)),
        critic_(kernel_, critic_of(environment, settings)),
        optimisers_{{kernel_, actor_, shards_}, {kernel_, critic_, shards_}},
        statistics_{
            {stages.observation_size(), stages.settings(), settings.observation_mirror},
            {critic_of(environment, settings).inputs, stages.settings(), settings.critic_mirror},
            {1, stages.settings()}},
        pool_(std::min(settings.num_threads.value_or(available_cpus()), 2 * int{kMostShards})),
        shard_losses_(shards_),
        actor_rate_(settings.learning_rate) {
    if (stages.observation_size() != environment.observation_size() ||
        stages.log_std().size() != environment.action_bounds().size())
      throw std::invalid_argument("the policy's stages must fit the task, and have a log_std");
    // Every robot starts near the zero action.
    actor_.randomize(Random::from_seed(settings.seed, kActorWeights), 0.01);
    critic_.randomize(Random::from_seed(settings.seed, kCriticWeights), 1);
    std::ranges::copy(stages.log_std(), actor_.log_std().begin());
    const std::size_t rows = std::max(kTileRows, tile_units_ * unit_rows_);
    const std::size_t size = std::max(kernel_.scratch_size(actor_.view(), rows),
                                      kernel_.scratch_size(critic_.view(), rows));
    for (int i = 0; i < pool_.workers(); ++i)
      workspaces_.push_back({Floats(size), std::vector<int>(rows)});
  }

 private:
  friend class Learner;
  enum Role : std::size_t { kActor, kCritic, kReturns };

  // Calls job(optimiser's role, slice) for every slice of both networks.
  template <class Job>
  void for_each_slice(Job job) {
    const std::size_t first = actor_.slices().size();
    const auto work = [&](int /*worker*/, std::size_t i) {
      i < first ? job(kActor, i) : job(kCritic, i - first);
    };
    pool_.run(static_cast<int>(first + critic_.slices().size()), work, [] {});
  }

  // Leaves the minibatch's gradients in the optimisers' totals.
  Losses differentiate(int step) {
    const std::size_t epoch = step / minibatches_, minibatch = step % minibatches_;
    const Shuffle shuffle(units_, Random::from_seed(settings_.seed + Random::mix(iterations_),
                                                    kFirstShuffle + epoch));
    const std::size_t first = units_ * minibatch / minibatches_;
    const std::size_t count = units_ * (minibatch + 1) / minibatches_ - first;
    const auto work = [&](int worker, std::size_t i) {
      const std::size_t shard = i % shards_;
      differentiate_shard(i < shards_ ? kActor : kCritic, shard, shuffle,
                          first + count * shard / shards_, first + count * (shard + 1) / shards_,
                          workspaces_[worker]);
    };
    pool_.run(static_cast<int>(2 * shards_), work, [] {});
    for_each_slice(
        [&](Role role, std::size_t slice) { optimisers_[role].add_shards(slice, shards_); });
    Losses losses{static_cast<float>(count * unit_rows_)};
    for (const Losses& each : shard_losses_) losses += each;
    return losses;
  }

  // The shard has the units from place `first` of the shuffle up to `end`.
  void differentiate_shard(Role role, std::size_t shard, const Shuffle& shuffle, std::size_t first,
                           std::size_t end, Workspace& workspace) {
    const Objective objective{schedule_.imitates, static_cast<float>(settings_.clip)};
    float* gradient = optimisers_[role].shard(shard);
    float* scratch = workspace.scratch.data();
    float loss = 0;
    for (; first < end; first += tile_units_) {
      const std::size_t count = std::min(tile_units_, end - first), even = count + count % 2;
      for (std::size_t unit = 0; unit < even; ++unit) {
        const std::size_t start = unit < count ? shuffle[first + unit] : 0;
        for (std::size_t step = 0; step < unit_rows_; ++step)
          workspace.rows[step * even + unit] =
              unit < count ? static_cast<int>(start + step * units_) : -1;
      }
      const Tile tile{workspace.rows.data(), even * unit_rows_, even};
      loss +=
          role == kActor
              ? kernel_.actor_gradient(actor_.view(), samples_, tile, objective, gradient, scratch)
              : kernel_.critic_gradient(critic_.view(), samples_, tile, gradient, scratch);
    }
    (role == kActor ? shard_losses_[shard].actor : shard_losses_[shard].critic) = loss;
  }

  void descend(int step, const Losses& losses) {
    if (step / minibatches_ + 1 == static_cast<std::size_t>(settings_.epochs))
      last_epoch_ += losses;
    // The entropy of a Gaussian is its summed log_std, and a constant.
    const double bonus = schedule_.imitates ? 0 : settings_.entropy * schedule_.pace * losses.rows;
    float* by_log_std = optimisers_[kActor].total() + actor_.view().log_std_offset;
    for (std::size_t i = 0; i < actor_.log_std().size(); ++i)
      by_log_std[i] -= static_cast<float>(bonus);
    for_each_slice([&](Role role, std::size_t slice) { optimisers_[role].tie(slice); });
    ++updates_;
    const double rate = settings_.learning_rate * schedule_.pace;
    const AdamStep steps[] = {
        optimisers_[kActor].plan(losses.rows, schedule_.imitates ? rate : actor_rate_, updates_),
        optimisers_[kCritic].plan(losses.rows, rate, updates_)};
    for_each_slice(
        [&](Role role, std::size_t slice) { optimisers_[role].descend(slice, steps[role]); });
    if (settings_.least_std_share > 0) keep_exploring();
  }

  void keep_exploring() const {
    const auto fall =
        static_cast<float>(std::log(settings_.least_std_share * std::sqrt(schedule_.pace)));
    const std::span<float> log_std = actor_.log_std();
    for (std::size_t i = 0; i < log_std.size(); ++i)
      log_std[i] = std::max(log_std[i], stages_.log_std()[i] + fall);
  }

  void report_rollout() {
    const double rows = totals_[kRows], episodes = totals_[kEpisodes];
    figures_ = {{"rollout/steps", rows},
                {"rollout/seconds", totals_[kSeconds]},
                {"rollout/reward", totals_[kReward] / rows}};
    if (episodes > 0) {
      figures_["episode/count"] = episodes;
      figures_["episode/return"] = totals_[kEpisodeReturn] / episodes;
      figures_["episode/length"] = totals_[kEpisodeLength] / episodes;
      figures_["episode/terminated"] = totals_[kTerminated] / episodes;
    }
    std::size_t at = kFirstInfo;
    for (const InfoField& field : infos_) {
      if (field.shape.empty()) figures_["info/" + field.name] = totals_[at] / rows;
      at += element_count(field.shape);
    }
  }

  LearnerSettings settings_;
  Policy stages_;
  std::vector<InfoField> infos_;
  const learning::Kernel& kernel_;
  Experience experience_;
  // What is shuffled is a unit: one row, or for a GRU all the rows of one environment.
  std::size_t unit_rows_, units_, minibatches_, tile_units_, shards_;
  Network actor_, critic_;
  Optimiser optimisers_[2];
  Statistics statistics_[3];
  ThreadPool pool_;
  std::vector<Workspace> workspaces_;
  std::vector<Losses> shard_losses_;
  double actor_rate_;
  long long updates_ = 0, iterations_ = 0;

  // Of the update in progress.
  Schedule schedule_;
  std::vector<double> totals_;
  Samples samples_{};
  Losses last_epoch_;
  std::map<std::string, double> figures_;
};

Learner::Learner(const Environment& environment, const Policy& stages,
                 const LearnerSettings& settings)
    : parts_(std::make_unique<Parts>(environment, stages, settings)) {}
Learner::Learner(Learner&& other) noexcept = default;
Learner& Learner::operator=(Learner&& other) noexcept = default;
Learner::~Learner() = default;

void Learner::set_teacher(const Policy& teacher, std::vector<int> columns) {
  parts_->experience_.set_teacher(teacher, std::move(columns));
}

Status Learner::iterate(Environment& environment, const Schedule& schedule,
                        InterruptCheck interrupted) {
  if (const Status status = collect(environment, schedule, interrupted); status != Status::kOk)
    return status;
  begin_update(totals(), schedule);
  for (int step = 0; step < steps_per_update(); ++step) {
    if (interrupted != nullptr && interrupted()) return Status::kInterrupted;
    parts_->descend(step, parts_->differentiate(step));
  }
  end_update();
  return Status::kOk;
}

Status Learner::collect(Environment& environment, const Schedule& schedule,
                        InterruptCheck interrupted) {
  Parts& p = *parts_;
  const Status status = p.experience_.collect(environment, policy(), interrupted);
  if (status != Status::kOk) return status;
  const auto& [actor_inputs, critic_inputs, returns] = p.statistics_;
  p.experience_.evaluate({p.kernel_, p.critic_, actor_inputs, critic_inputs, returns},
                         schedule.imitates, p.pool_, p.workspaces_);
  return status;
}

const std::vector<double>& Learner::totals() const { return parts_->experience_.totals(); }

void Learner::begin_update(std::span<const double> totals, const Schedule& schedule) {
  Parts& p = *parts_;
  if (totals.size() != this->totals().size() || !(totals[kRows] > 0))
    throw std::invalid_argument("these are not the totals of this learner's rollouts");
  p.totals_.assign(totals.begin(), totals.end());
  p.schedule_ = schedule;
  p.last_epoch_ = {};

  // The critic predicts returns in units of their spread. When those change, its last layer is
  // rescaled so that no value does (van Hasselt et al., 2016).
  const double rows = totals[kRows];
  Statistics& returns = p.statistics_[Parts::kReturns];
  const double old_mean = returns.mean(0), old_scale = returns.inverse_deviation(0);
  returns.update(rows, &totals[kReturn]);
  const double scale = returns.inverse_deviation(0);
  p.critic_.rescale_outputs(scale / old_scale, (old_mean - returns.mean(0)) * scale);

  const double mean = totals[kAdvantage] / rows;
  const double spread = std::sqrt(std::max(totals[kAdvantageSquare] / rows - mean * mean, 0.0));
  p.samples_ = p.experience_.samples();
  p.samples_.advantage_mean = static_cast<float>(mean);
  p.samples_.advantage_scale = static_cast<float>(1 / (spread + 1e-8));
  p.samples_.return_mean = static_cast<float>(returns.mean(0));
  p.samples_.return_scale = static_cast<float>(scale);
}

int Learner::steps_per_update() const {
  return static_cast<int>(
      std::min<std::size_t>(parts_->settings_.epochs * parts_->minibatches_, 1U << 30U));
}

std::vector<float> Learner::gradient(int step) {
  if (parts_->samples_.log_probabilities == nullptr)
    throw std::invalid_argument("a gradient needs a rollout, and an update that has begun");
  const Losses losses = parts_->differentiate(step);
  std::vector<float> result;
  for (const Optimiser& each : parts_->optimisers_)
    each.network().append_unpadded(each.total(), result);
  result.insert(result.end(), {losses.rows, losses.actor, losses.critic});
  return result;
}

void Learner::descend(int step, std::span<const float> gradient) {
  if (gradient.size() != parts_->actor_.count() + parts_->critic_.count() + 3)
    throw std::invalid_argument("this is not a gradient of this learner's networks");
  for (const Optimiser& each : parts_->optimisers_) {
    each.network().pad(gradient.data(), each.total());
    gradient = gradient.subspan(each.network().count());
  }
  parts_->descend(step, {gradient[0], gradient[1], gradient[2]});
}

void Learner::end_update() {
  Parts& p = *parts_;
  if (p.totals_.empty()) throw std::invalid_argument("no update has begun");
  p.report_rollout();
  const double figure = p.last_epoch_.actor / p.last_epoch_.rows;
  p.figures_[p.schedule_.imitates ? "update/imitation_loss" : "update/kl"] = figure;
  if (!p.schedule_.imitates) {
    // Keeping the policy's change near a target spares each task a learning rate of its own.
    const double room = p.settings_.target_kl * p.schedule_.pace / std::max(figure, 1e-12);
    p.actor_rate_ =
        std::clamp(p.actor_rate_ * std::sqrt(std::clamp(room, 0.5, 2.0)), kLeastRate, kMostRate);
  }
  double spread = 0;
  for (const float log_std : p.actor_.log_std()) spread += std::exp(log_std);
  p.figures_["update/std"] = spread / static_cast<double>(p.actor_.log_std().size());
  p.figures_["update/value_loss"] = p.last_epoch_.critic / p.last_epoch_.rows;
  p.figures_["update/learning_rate"] = p.actor_rate_;
  // Only now, since the log-probabilities came from inputs scaled by the earlier statistics.
  p.statistics_[Parts::kActor].update(p.totals_[kRows], &p.totals_[p.experience_.actor_sums_at()]);
  p.statistics_[Parts::kCritic].update(p.totals_[kRows],
                                       &p.totals_[p.experience_.critic_sums_at()]);
  ++p.iterations_;
}

const std::map<std::string, double>& Learner::figures() const { return parts_->figures_; }

Policy Learner::policy() const {
  const Parts& p = *parts_;
  const std::span<const float> log_std = p.actor_.log_std();
  return p.stages_.with_weights({p.actor_.layers(),
                                 p.statistics_[Parts::kActor].moments(),
                                 {log_std.begin(), log_std.end()}});
}

LearnerState Learner::state() const {
  const Parts& p = *parts_;
  LearnerState state{p.optimisers_[Parts::kActor].state(),
                     p.optimisers_[Parts::kCritic].state(),
                     {},
                     p.updates_,
                     p.iterations_,
                     p.actor_rate_};
  for (const Statistics& each : p.statistics_) state.moments.push_back(each.moments());
  return state;
}

void Learner::set_state(const LearnerState& state) {
  Parts& p = *parts_;
  const auto fits = [](const RunningMoments& moments, const Statistics& own) {
    return moments.mean().size() == own.size();
  };
  if (state.actor.size() != 3 * p.actor_.count() || state.critic.size() != 3 * p.critic_.count() ||
      !std::ranges::equal(state.moments, p.statistics_, fits) || state.updates < 0 ||
      !(state.actor_rate > 0)) {
    throw std::invalid_argument("the stored state does not fit these networks");
  }
  p.optimisers_[Parts::kActor].set_state(state.actor);
  p.optimisers_[Parts::kCritic].set_state(state.critic);
  for (std::size_t i = 0; i < state.moments.size(); ++i)
    p.statistics_[i].set_moments(state.moments[i]);
  p.updates_ = state.updates;
  p.iterations_ = state.iterations;
  p.actor_rate_ = state.actor_rate;
}

}  // namespace abreast::detail
