#include "evaluation/target_sums.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "distributions/flat/flat_crps.hpp"
#include "distributions/flat/flat_form.hpp"
#include "distributions/flat/flat_law.hpp"
#include "runtime/jobs.hpp"

namespace mixden::detail {
namespace {

/// Rounds to twelve places, so that the interval at 0.9 begins at 0.05 and not a rounding error beside it.
double tidy(double probability) { return std::round(probability * 1e12) / 1e12; }
double lower_end(double level) { return tidy((1 - level) / 2); }
double upper_end(double level) { return tidy((1 + level) / 2); }

/// The probability of the arc up to the value, from a cut in the circle where the density is low.
double place_on_circle(const Law& law, const double* p, double value) {
  constexpr int cuts = 16;
  const double turn = law.period(p);
  const auto height = [&](int k) { return law.log_prob(p, turn * k / cuts, Law::Part::wrapped); };
  const double cut = turn * std::ranges::min(iota(cuts), {}, height) / cuts;
  const double arc = value - cut - turn * std::floor((value - cut) / turn);
  // Each component lies on the line, within half a turn of its location.
  const auto [low, high] = law.support(p);
  const double first = cut + turn * std::floor((low - cut) / turn);
  if (high - first > 1000 * turn) fail<NumericError>("the locations of the angles are over 1000 turns apart");
  const auto cdf = [&](double x) { return std::exp(law.log_tail(p, x, Tail::at_most)); };
  double total = 0;
  for (int k = 0; first + k * turn < high; ++k) total += cdf(first + k * turn + arc) - cdf(first + k * turn);
  return total;
}

/// The value's PIT. `noise` is uniform, and places a point mass within its jump.
double place_of(const Marginal& marginal, std::size_t row, double value, double noise) {
  const Law& law = *marginal.law();
  const double* p = marginal.parameters(row);
  if (marginal.kind() == ValueKind::angle) return place_on_circle(law, p, value);
  const double at_most = std::exp(law.log_tail(p, value, Tail::at_most));
  if (law.measure() == Measure::density) return at_most;
  return std::lerp(std::exp(law.log_tail(p, value, Tail::below)), at_most, noise);
}

/// The predicted probability of each row's interval, ends included.
std::vector<double> probabilities_inside(const Marginal& marginal, const std::vector<double>& low,
                                         const std::vector<double>& high) {
  const Law& law = *marginal.law();
  std::vector<double> inside(low.size());
  run_jobs(inside.size(), 0, [&](std::size_t row) {
    const double* p = marginal.parameters(row);
    inside[row] =
        std::exp(law.log_tail(p, high[row], Tail::at_most)) - std::exp(law.log_tail(p, low[row], Tail::below));
  });
  return inside;
}

/// The unbiased estimate of E|Y − value| − ½ E|Y − Y′| from draws.
double crps_of_draws(std::span<double> draws, double value) {
  std::ranges::sort(draws);
  const auto count = static_cast<double>(draws.size());
  double total = 0;
  for (std::size_t k = 0; k < draws.size(); ++k)
    total += std::abs(draws[k] - value) - (draws[k] - value) * (2 * static_cast<double>(k) + 1 - count) / (count - 1);
  return total / count;
}

/// Whether the CRPS of all rows is quick: it is a closed form for densities of one family, and a sum for counts.
bool has_quick_crps(const Marginal& marginal, std::size_t rows) {
  constexpr double most_terms_a_row = 8192;
  const Distribution first_row = slice_rows(marginal.distribution(), 0, 1);
  FlatForm form = flat_form(first_row.impl());
  form.erase(FlatFamily::point);
  if (form.empty()) return false;
  if (!is_count(form.begin()->first)) {
    if (form.size() > 1) return false;
    // A law that is not itself a mixture is one family's, or only adds units.
    if (!dynamic_cast<const MixtureLaw*>(marginal.law().get())) return true;
  }
  double terms = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::optional<Components> mixture = flat_components(*marginal.law(), marginal.parameters(row));
    if (!mixture) return false;
    terms += crps_terms(*mixture);
  }
  return terms <= most_terms_a_row * static_cast<double>(rows);
}

}  // namespace

TargetSums::TargetSums(const std::vector<double>& levels, std::uint64_t key) : key_(key), generator_{mix(key, "crps")} {
  std::set<double> probabilities{0.5};
  for (const double level : levels) {
    sums_.intervals.push_back({level, 0, 0});
    sums_.expected_coverages.push_back(0);
    probabilities.insert({lower_end(level), upper_end(level)});
  }
  for (const double probability : probabilities) sums_.quantiles.push_back({probability, 0});
}

RowScores TargetSums::add(const Marginal& marginal, const std::vector<double>& y, const std::vector<double>& weights) {
  kind_ = marginal.kind();
  RowScores scores{add_places(marginal, y, weights)};
  if (kind_ == ValueKind::number) scores.crps = add_distances(marginal, y, weights);
  if (marginal.classes() > 0 && !classes_) classes_.emplace(marginal.classes());
  if (classes_) classes_->add(marginal, y, weights);
  rows_seen_ += y.size();
  return scores;
}

std::vector<double> TargetSums::add_places(const Marginal& marginal, const std::vector<double>& y,
                                           const std::vector<double>& weights) {
  std::vector<double> log_probs(y.size());
  std::vector<double> places(y.size());
  run_jobs(y.size(), 0, [&](std::size_t row) {
    if (std::isnan(y[row])) return;
    log_probs[row] = log_prob_of(*marginal.law(), marginal.parameters(row), y[row]);
    places[row] = place_of(marginal, row, y[row], unit_interval(mix(key_, rows_seen_ + row)));
  });
  for (std::size_t row = 0; row < y.size(); ++row) {
    if (std::isnan(y[row])) continue;
    ++sums_.rows;
    weight_ += weights[row];
    log_prob_.add(log_probs[row], weights[row]);
    places_.add(places[row], weights[row]);
  }
  return log_probs;
}

std::vector<double> TargetSums::add_distances(const Marginal& marginal, const std::vector<double>& y,
                                              const std::vector<double>& weights) {
  const auto sum_observed = [&](const auto& term) {
    double total = 0;
    for (std::size_t row = 0; row < y.size(); ++row) total += std::isnan(y[row]) ? 0 : weights[row] * term(row);
    return total;
  };
  try {
    const std::vector<double> mean = for_rows(marginal.distribution().mean(), y.size());
    squares_ += sum_observed([&](std::size_t row) { return std::pow(y[row] - mean[row], 2); });
    if (std::ranges::all_of(mean, [](double value) { return std::isfinite(value); })) {
      for (std::size_t row = 0; row < y.size(); ++row) {
        if (!std::isnan(y[row])) by_mean_.add(mean[row], y[row], weights[row], std::pow(y[row] - mean[row], 2));
      }
    }
  } catch (const NumericError& error) {
    why_no_mean_ = error.what();
  }
  std::map<double, std::vector<double>> quantiles;
  for (auto& [probability, pinball] : sums_.quantiles) {
    const auto& quantile = quantiles[probability] = for_rows(marginal.distribution().quantile(probability), y.size());
    pinball += sum_observed([&, tau = probability](std::size_t row) {
      return (y[row] - quantile[row]) * (y[row] < quantile[row] ? tau - 1 : tau);
    });
  }
  const bool has_masses = marginal.law()->measure() != Measure::density;
  for (std::size_t k = 0; IntervalScore & interval : sums_.intervals) {
    const std::vector<double>& low = quantiles.at(lower_end(interval.level));
    const std::vector<double>& high = quantiles.at(upper_end(interval.level));
    interval.coverage += sum_observed([&](std::size_t row) { return y[row] >= low[row] && y[row] <= high[row]; });
    interval.width += sum_observed([&](std::size_t row) { return high[row] - low[row]; });
    const std::vector<double> inside =
        has_masses ? probabilities_inside(marginal, low, high) : std::vector(y.size(), interval.level);
    sums_.expected_coverages[k++] += sum_observed([&](std::size_t row) { return inside[row]; });
  }
  std::vector<double> filled = y;
  for (std::size_t row = 0; row < y.size(); ++row) filled[row] = std::isnan(y[row]) ? quantiles[0.5][row] : y[row];
  std::vector<double> scores = crps_of_rows(marginal, filled);
  crps_ += sum_observed([&](std::size_t row) { return scores[row]; });
  return scores;
}

// Quadrature takes milliseconds a row. Past the first rows, the mean of many estimates is good enough.
std::vector<double> TargetSums::crps_of_rows(const Marginal& marginal, const std::vector<double>& y) {
  const Distribution& prediction = marginal.distribution();
  if (has_quick_crps(marginal, y.size())) return prediction.crps(y).values();
  constexpr std::size_t rows_to_integrate = 500;
  constexpr std::size_t draws = 64;
  constexpr std::size_t rows_at_once = 2048;
  std::vector<double> scores;
  if (const std::size_t count = std::min(y.size(), rows_to_integrate - std::min(rows_seen_, rows_to_integrate))) {
    try {
      scores = slice_rows(prediction, 0, count).crps(Rows(y).subrows(0, count)).values();
    } catch (const NumericError&) {
      // Quadrature fails beside a strong pole, where draws still serve.
      scores.clear();
    }
  }
  while (scores.size() < y.size()) {
    const std::size_t first = scores.size();
    const std::size_t count = std::min(rows_at_once, y.size() - first);
    std::vector<double> values = draw_for_rows(prediction, first, count, draws, generator_).values();
    scores.resize(first + count);
    run_jobs(count, 0, [&](std::size_t row) {
      scores[first + row] = crps_of_draws(std::span(values).subspan(row * draws, draws), y[first + row]);
    });
    is_crps_estimated_ = true;
  }
  return scores;
}

TargetScores TargetSums::result(std::vector<std::string>& notes) const {
  TargetScores scores = sums_;
  scores.pit = places_.result();
  if (scores.rows == 0 || kind_ != ValueKind::number) {
    scores.quantiles.clear();
    scores.intervals.clear();
    scores.expected_coverages.clear();
  }
  if (scores.rows == 0) return scores;
  scores.nll = -log_prob_.mean();
  if (why_no_mean_.empty()) scores.tenths = by_mean_.tenths();
  if (classes_) classes_->add_to(scores);
  if (kind_ != ValueKind::number) return scores;

  scores.pinball = 0;
  for (QuantileScore& quantile : scores.quantiles) {
    quantile.pinball /= weight_;
    *scores.pinball += quantile.pinball / static_cast<double>(scores.quantiles.size());
  }
  for (IntervalScore& interval : scores.intervals)
    interval = {interval.level, interval.coverage / weight_, interval.width / weight_};
  for (double& coverage : scores.expected_coverages) coverage /= weight_;
  scores.crps = crps_ / weight_;
  scores.is_crps_estimated = is_crps_estimated_;
  if (why_no_mean_.empty()) {
    scores.rmse = std::sqrt(squares_ / weight_);
  } else {
    notes.push_back(fmt::format("there is no RMSE: {}", why_no_mean_));
  }
  return scores;
}

}  // namespace mixden::detail
