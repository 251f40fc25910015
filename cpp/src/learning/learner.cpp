// An iteration: a rollout, epochs of descent, and then the rate and the statistics for the next.
#include "abreast/learner.h"

#include <algorithm>
#include <stdexcept>

#include "abreast/array.h"
#include "abreast/cpus.h"
#include "learning/descent.h"
#include "learning/experience.h"

namespace abreast::detail {
namespace {

using namespace learning;

constexpr double kLeastRate = 1e-5;  // that the actor's adapts to
// The share of the target divergence that rounding to bfloat16 may cause.
constexpr double kMostRoundingShare = 0.2;
// A run's independent uses of its seed.
enum Stream : std::uint64_t { kActorWeights, kCriticWeights, kFirstShuffle };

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

Workers workers_for(const learning::Kernel& kernel, const Network& actor, const Network& critic,
                    const Partition& partition, std::optional<int> num_threads) {
  if (num_threads && *num_threads < 1)
    throw std::invalid_argument("num_threads must be at least 1");
  const std::size_t rows = std::max(kTileRows, partition.tile_units * partition.unit_rows);
  return {
      std::min(num_threads.value_or(available_cpus()), 2 * int{Partition::kMostShards}),
      std::max(kernel.scratch_size(actor.view(), rows), kernel.scratch_size(critic.view(), rows)),
      rows};
}

}  // namespace

class Learner::Parts {
 public:
  Parts(const Environment& environment, const Policy& stages, const LearnerSettings& settings)
      : settings_(settings),
        stages_(stages),
        infos_(environment.info_fields()),
        kernel_(choose_kernel(settings.bfloat16)),
        partition_(environment.simulator().num_envs(), settings),
        experience_(environment, settings),
        actor_(kernel_, actor_of(stages, settings)),
        critic_(kernel_, critic_of(environment, settings)),
        statistics_{
            {stages.observation_size(), stages.settings(), settings.observation_mirror},
            {critic_of(environment, settings).inputs, stages.settings(), settings.critic_mirror},
            {1, stages.settings()}},
        workers_(workers_for(kernel_, actor_, critic_, partition_, settings.num_threads)),
        descent_(actor_, critic_, partition_, workers_),
        actor_rate_(settings.learning_rate) {
    if (stages.observation_size() != environment.observation_size() ||
        stages.log_std().size() != environment.action_bounds().size())
      throw std::invalid_argument("the policy's stages must fit the task, and have a log_std");
    // Every robot starts near the zero action.
    actor_.randomize(Random::from_seed(settings.seed, kActorWeights), 0.01);
    critic_.randomize(Random::from_seed(settings.seed, kCriticWeights), 1);
    std::ranges::copy(stages.log_std(), actor_.log_std().begin());
  }

 private:
  friend class Learner;
  static constexpr std::size_t kReturns = 2;  // among the statistics, after those of each Role

  Losses differentiate(int step) {
    const std::size_t epoch = step / partition_.minibatches;
    const Shuffle shuffle(
        partition_.units,
        Random::from_seed(settings_.seed + Random::mix(iterations_), kFirstShuffle + epoch));
    return descent_.differentiate(samples_,
                                  {schedule_.imitates, static_cast<float>(settings_.clip)}, shuffle,
                                  step % partition_.minibatches);
  }

  void descend(int step, const Losses& losses) {
    if (step / partition_.minibatches + 1 == static_cast<std::size_t>(settings_.epochs))
      last_epoch_ += losses;
    // Before the first step the policy is the one that drew the samples, so any divergence is from
    // rounding. As exploration narrows, that would come to pass for learning, and halt it.
    const double allowed = kMostRoundingShare * settings_.target_kl * schedule_.pace * losses.rows;
    if (step == 0 && !schedule_.imitates && losses.actor > allowed)
      actor_.set_kernel(choose_kernel(false));
    // The entropy of a Gaussian is its summed log_std, and a constant.
    const double bonus = schedule_.imitates ? 0 : settings_.entropy * schedule_.pace * losses.rows;
    float* by_log_std = descent_.optimiser(kActor).total() + actor_.view().log_std_offset;
    for (std::size_t i = 0; i < actor_.log_std().size(); ++i)
      by_log_std[i] -= static_cast<float>(bonus);
    const double rate = settings_.learning_rate * schedule_.pace;
    descent_.step(losses.rows, {schedule_.imitates ? rate : actor_rate_, rate}, ++updates_);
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
  Partition partition_;
  Experience experience_;
  Network actor_, critic_;
  Statistics statistics_[3];
  Workers workers_;
  Descent descent_;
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
                         schedule.imitates, p.workers_);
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
      std::min<std::size_t>(parts_->settings_.epochs * parts_->partition_.minibatches, 1U << 30U));
}

std::vector<float> Learner::gradient(int step) {
  if (parts_->samples_.log_probabilities == nullptr)
    throw std::invalid_argument("a gradient needs a rollout, and an update that has begun");
  if (step < 0) throw std::invalid_argument("steps count from 0");
  const Losses losses = parts_->differentiate(step);
  std::vector<float> result;
  for (const Role role : {kActor, kCritic}) {
    const Optimiser& each = parts_->descent_.optimiser(role);
    each.network().append_unpadded(each.total(), result);
  }
  result.insert(result.end(), {losses.rows, losses.actor, losses.critic});
  return result;
}

void Learner::descend(int step, std::span<const float> gradient) {
  if (gradient.size() != parts_->actor_.count() + parts_->critic_.count() + 3)
    throw std::invalid_argument("this is not a gradient of this learner's networks");
  for (const Role role : {kActor, kCritic}) {
    const Optimiser& each = parts_->descent_.optimiser(role);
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
    const double most = p.settings_.max_learning_rate;
    const double room = p.settings_.target_kl * p.schedule_.pace / std::max(figure, 1e-12);
    p.actor_rate_ = std::clamp(p.actor_rate_ * std::sqrt(std::clamp(room, 0.5, 2.0)),
                               std::min(kLeastRate, most), most);
  }
  double spread = 0;
  for (const float log_std : p.actor_.log_std()) spread += std::exp(log_std);
  p.figures_["update/std"] = spread / static_cast<double>(p.actor_.log_std().size());
  p.figures_["update/value_loss"] = p.last_epoch_.critic / p.last_epoch_.rows;
  p.figures_["update/learning_rate"] = p.actor_rate_;
  // Only now, since the log-probabilities came from inputs scaled by the earlier statistics.
  p.statistics_[kActor].update(p.totals_[kRows], &p.totals_[p.experience_.actor_sums_at()]);
  p.statistics_[kCritic].update(p.totals_[kRows], &p.totals_[p.experience_.critic_sums_at()]);
  ++p.iterations_;
}

const std::map<std::string, double>& Learner::figures() const { return parts_->figures_; }

Policy Learner::policy() const {
  const Parts& p = *parts_;
  const std::span<const float> log_std = p.actor_.log_std();
  return p.stages_.with_weights(
      {p.actor_.layers(), p.statistics_[kActor].moments(), {log_std.begin(), log_std.end()}});
}

LearnerState Learner::state() const {
  const Parts& p = *parts_;
  LearnerState state{p.descent_.optimiser(kActor).state(),
                     p.descent_.optimiser(kCritic).state(),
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
  p.descent_.optimiser(kActor).set_state(state.actor);
  p.descent_.optimiser(kCritic).set_state(state.critic);
  for (std::size_t i = 0; i < state.moments.size(); ++i)
    p.statistics_[i].set_moments(state.moments[i]);
  p.updates_ = state.updates;
  p.iterations_ = state.iterations;
  p.actor_rate_ = state.actor_rate;
}

}  // namespace abreast::detail
