#include "estimator/comparison.hpp"

#include <algorithm>

#include "estimator/scorer.hpp"

namespace mixden::detail {
namespace {

bool is_on_simplex(const Distribution& prediction) {
  return prediction.kind() == "dirichlet" || (!prediction.parts().empty() && is_on_simplex(prediction.parts().back()));
}

bool is_clear(const WeightedMean& gain) { return gain.count() > 0 && gain.mean() > 2 * gain.error(); }

}  // namespace

void Comparison::Sums::add(double log_prob, double model_log_prob, double weight) {
  baseline.add(log_prob, weight);
  model.add(model_log_prob, weight);
  const double gain = model_log_prob - log_prob;
  if (!std::isnan(gain)) nll_gain.add(std::isinf(gain) ? std::copysign(LogScore::penalty, gain) : gain, weight);
}

void Comparison::Totals::add(const Baseline& baseline, const Row& row) {
  double log_prob = 0;
  for (std::size_t k = 0; k < targets.size(); ++k) {
    const auto& [sighting, model_log_prob, model_crps] = row.targets[k];
    const double own = baseline[k].log_prob(sighting);
    log_prob += k < free_targets ? own : 0;
    is_censored |= !sighting.is_exact() && !sighting.is_missing();
    if (!sighting.is_exact()) continue;
    targets[k].add(own, model_log_prob, sighting.weight);
    if (std::isfinite(model_crps))
      targets[k].crps_gain.add(baseline[k].crps(sighting.low) - model_crps, sighting.weight);
  }
  whole.add(log_prob, row.log_prob, row.targets[0].sighting.weight);
}

Comparison::Comparison(std::size_t targets, std::uint64_t seed)
    : waiting_(std::max<std::size_t>(2000, 50'000 / targets), mix(seed, "baseline")) {
  totals_.targets.resize(targets);
}

void Comparison::add(const Model& model, const ScoredRows& rows, const std::vector<RowScores>& scores) {
  if (scores.empty()) return;
  const auto count = static_cast<int>(scores.size());
  totals_.free_targets = scores.size() - (is_on_simplex(rows.prediction) ? 1 : 0);
  const std::optional<Baseline> baseline = attached_baseline(model, scores.size());
  if (!baseline && footings_.empty()) footings_ = footings_of(rows.prediction, rows.weights.size());
  const Rows y(rows.bounds.defined() ? rows.bounds : rows.y);
  const std::vector<double> log_probs = rows.log_prob.values();
  for (std::size_t index = 0; index < y.rows(); ++index) {
    const auto make = [&] {
      Row row{log_probs[index], {}};
      for (int k = 0; k < count; ++k) {
        row.targets.push_back({sighting_of(y, index, k, count, rows.weights[index]), scores[k].log_probs[index],
                               scores[k].crps.empty() ? NAN : scores[k].crps[index]});
      }
      return row;
    };
    baseline ? totals_.add(*baseline, make()) : waiting_.offer(make);
  }
}

std::optional<Comparison::Totals> Comparison::cross_fitted() const {
  constexpr std::size_t folds = 10;
  Totals totals = totals_;
  for (std::size_t fold = 0; fold < std::min(folds, waiting_.rows().size()); ++fold) {
    Baseline baseline;
    for (std::size_t k = 0; k < footings_.size(); ++k) {
      std::vector<Sighting> others;
      for (std::size_t index = 0; const auto& [key, row] : waiting_.rows()) {
        if (index++ % folds != fold) others.push_back(row.targets[k].sighting);
      }
      std::optional<Histogram> histogram = Histogram::learn(footings_[k], std::move(others));
      if (!histogram) return std::nullopt;
      baseline.push_back(std::move(*histogram));
    }
    for (std::size_t index = 0; const auto& [key, row] : waiting_.rows()) {
      if (index++ % folds == fold) totals.add(baseline, row);
    }
  }
  return totals;
}

void Comparison::add_to(Evaluation& scores) const {
  if (scores.targets.empty()) return;
  const std::optional<Totals> totals = cross_fitted();
  if (!totals) {
    scores.notes.emplace_back("there is no baseline: the model holds none, and these rows are too few to learn one");
    return;
  }
  const bool is_cross_fitted = waiting_.seen() > 0;
  const bool is_sampled = waiting_.seen() > waiting_.rows().size();
  // The sample estimates the difference between baseline and model far more precisely than the score of either. So the
  // baseline's NLL is the model's over all rows, plus that difference.
  const auto nll_of = [&](const Sums& sums, double model_nll) {
    const double nll = -sums.baseline.mean();
    return is_sampled && std::isfinite(model_nll + sums.model.mean()) ? nll + model_nll + sums.model.mean() : nll;
  };
  BaselineScores whole{nll_of(totals->whole, scores.nll), std::nullopt, false, is_cross_fitted};
  for (std::size_t k = 0; k < scores.targets.size(); ++k) {
    const Sums& sums = totals->targets[k];
    TargetScores& target = scores.targets[k];
    if (sums.baseline.rows() == 0) continue;
    BaselineScores own{nll_of(sums, target.nll), std::nullopt, is_clear(sums.nll_gain), is_cross_fitted};
    if (target.crps && sums.crps_gain.count() > 0) {
      own.crps = *target.crps + sums.crps_gain.mean();
      // A spike on tied values can win any NLL, and so can a smoother shape than a histogram's.
      if (target.classes.empty()) own.is_beaten = is_clear(sums.crps_gain);
    }
    if (totals->is_censored) own.is_beaten = is_clear(totals->whole.nll_gain);
    whole.is_beaten |= own.is_beaten;
    if (scores.targets.size() == 1) whole.crps = own.crps;
    target.baseline = own;
  }
  if (totals->is_censored) whole.is_beaten = is_clear(totals->whole.nll_gain);
  scores.baseline = whole;
}

}  // namespace mixden::detail
