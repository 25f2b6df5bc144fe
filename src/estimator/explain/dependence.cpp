// Each row is predicted at each level of a feature, with its other features as they are (Goldstein et al., 2015). The
// centre and spread are measured on every such prediction, and only then averaged. Those of the predictions' mixture
// would not do: a feature that moves only the centre widens that mixture too.
#include "estimator/explain/dependence.hpp"

#include <algorithm>

#include "core/moments.hpp"
#include "estimator/explain/kinship.hpp"

namespace mixden::detail {
namespace {

using Levels = std::vector<Feature::Level>;

/// The standard deviation of each aspect of one row's prediction over the levels.
Aspects variation_of(std::span<const Measurement> own, const Levels& levels, const Gauge& gauge) {
  const auto variance = [&](const auto& aspect) {
    Moments moments;
    for (std::size_t k = 0; k < levels.size(); ++k) moments.add(std::invoke(aspect, own[k]), levels[k].share);
    return static_cast<double>(moments.squares / moments.weight);
  };
  double moved = 0;
  for (std::size_t i = 0; i < own[0].place.size(); ++i)
    moved += variance([i](const Measurement& each) { return each.place[i]; });
  // What one class gains the others lose, so the sum counts each change twice.
  if (gauge.kind() == Gauge::Kind::classes) moved /= 2;
  return {std::sqrt(moved), std::sqrt(variance(&Measurement::spread)), std::sqrt(variance(&Measurement::tail))};
}

void add_share(Measurement& mean, const Measurement& one, double share) {
  for (const auto list : {&Measurement::place, &Measurement::bands}) {
    (mean.*list).resize((one.*list).size());
    for (std::size_t i = 0; i < (one.*list).size(); ++i) (mean.*list)[i] += share * (one.*list)[i];
  }
  mean.spread += share * one.spread;
  mean.tail += share * one.tail;
}

CurvePoint point_of(const Measurement& mean, const Feature& feature, const Feature::Level& level, const Gauge& gauge) {
  CurvePoint point{
      feature.label(*level.donor), feature.value(*level.donor), level.share, {mean.place[0], mean.spread}, mean.bands};
  if (gauge.has_tail()) point.aspects.tail = mean.tail;
  if (gauge.kind() == Gauge::Kind::angle) point.aspects.centre = std::atan2(mean.place[1], mean.place[0]);
  if (gauge.kind() == Gauge::Kind::classes) {
    point.probabilities = mean.place;
    point.aspects.centre = std::ranges::max(mean.place);
  }
  return point;
}

/// All the numbers of a measurement, by one index.
std::size_t count_of_numbers(const Measurement& one) { return 2 + one.place.size() + one.bands.size(); }
double& number_of(Measurement& one, std::size_t index) {
  if (index < 2) return index == 0 ? one.spread : one.tail;
  return index - 2 < one.place.size() ? one.place[index - 2] : one.bands[index - 2 - one.place.size()];
}

/// Rebuilds each row's curve without the predictions for implausible rows. A curve keeps its own steps between levels
/// that are plausible for its row, and next to the row's own value. Elsewhere it takes the mean step of the rows that
/// keep theirs, as accumulated local effects do (Apley and Zhu, 2020).
void keep_to_the_data(std::vector<Measurement>& all, const std::vector<bool>& plausible, const Feature& feature,
                      const Levels& levels, std::span<const Specimen* const> rows) {
  // The level of a missing cell comes last, and lies on no curve.
  const std::size_t count = levels.size() - (std::isnan(feature.value(*levels.back().donor)) ? 1 : 0);
  if (plausible.empty() || count < 2) return;
  std::vector<std::size_t> own(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    own[row] = feature.level_of(*rows[row], levels);
    for (std::size_t k = 0; k < count && own[row] >= count; ++k) {
      if (plausible[row * levels.size() + k] || k + 1 == count) own[row] = k;
    }
  }
  // Step k leads from level k to the next.
  const auto is_kept = [&](std::size_t row, std::size_t k) {
    return own[row] == k || own[row] == k + 1 ||
           (plausible[row * levels.size() + k] && plausible[row * levels.size() + k + 1]);
  };
  for (std::size_t index = 0; index < count_of_numbers(all[0]); ++index) {
    const auto at = [&](std::size_t row, std::size_t k) -> double& {
      return number_of(all[row * levels.size() + k], index);
    };
    std::vector<Moments> mean_steps(count - 1);
    Interval range{INFINITY, -INFINITY};
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t k = 0; k < count; ++k) {
        range = {std::min(range.low, at(row, k)), std::max(range.high, at(row, k))};
        if (k + 1 < count && is_kept(row, k)) mean_steps[k].add(at(row, k + 1) - at(row, k), rows[row]->weight);
      }
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::vector<double> sums{0};
      for (std::size_t k = 0; k + 1 < count; ++k)
        sums.push_back(sums[k] +
                       (is_kept(row, k) ? at(row, k + 1) - at(row, k) : static_cast<double>(mean_steps[k].mean)));
      const double start = at(row, own[row]) - sums[own[row]];
      // Borrowed steps must not make an amount or a spread negative.
      for (std::size_t k = 0; k < count; ++k) at(row, k) = std::clamp(start + sums[k], range.low, range.high);
    }
  }
  for (Measurement& one : all) std::ranges::sort(one.bands);
}

/// Fills in the driver's effects and curve, by predicting each row at each level of the feature.
void vary(Driver& driver, const Feature& feature, const Levels& levels, const Gauge& gauge,
          std::span<const Specimen* const> rows, const std::vector<bool>& plausible) {
  std::vector<double> x;
  double weight = 0;
  for (const Specimen* row : rows) {
    weight += row->weight;
    for (const Feature::Level& level : levels) {
      x.insert(x.end(), row->x.begin(), row->x.end());
      feature.copy(*level.donor, &x[x.size() - row->x.size()]);
    }
  }
  std::vector<Measurement> all = gauge(x, true);
  keep_to_the_data(all, plausible, feature, levels, rows);
  std::vector<Measurement> means(levels.size());
  double tail = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::span own = std::span(all).subspan(row * levels.size(), levels.size());
    const double share = rows[row]->weight / weight;
    const Aspects variation = variation_of(own, levels, gauge);
    driver.effects.centre += share * variation.centre;
    driver.effects.spread += share * variation.spread;
    tail += share * *variation.tail;
    for (std::size_t k = 0; k < levels.size(); ++k) add_share(means[k], own[k], share);
  }
  driver.is_date = feature.is_date();
  if (gauge.has_tail()) driver.effects.tail = tail;
  for (std::size_t k = 0; k < levels.size(); ++k) driver.curve.push_back(point_of(means[k], feature, levels[k], gauge));
}

void rank(std::vector<Driver>& drivers) {
  std::ranges::sort(drivers, {}, [](const Driver& each) {
    const double size = each.score.value_or(each.effects.centre + each.effects.spread);
    return std::pair(std::isnan(size) ? 0 : -size, std::string_view(each.name));
  });
}

}  // namespace

Explanation with_effects(Explanation scored, const Gauge& gauge, const Schema& schema,
                         std::span<const Specimen* const> rows, std::size_t most, double seconds) {
  std::vector<Driver>& drivers = scored.features;
  rank(drivers);
  if (drivers.size() > most) drivers.erase(drivers.begin() + static_cast<std::ptrdiff_t>(most), drivers.end());
  const std::vector<Feature> all = Feature::all_of(schema.encoder());
  std::vector<std::pair<std::size_t, Levels>> chosen;
  double predictions = 0;
  for (const Driver& driver : drivers) {
    const auto feature = std::ranges::find(all, driver.name, &Feature::name);
    predictions += static_cast<double>(chosen.emplace_back(feature - all.begin(), feature->levels(rows)).second.size());
  }
  const double affordable = seconds * static_cast<double>(gauge.pace()) / predictions;
  scored.varied_rows = std::min(rows.size(), static_cast<std::size_t>(std::clamp(affordable, 32.0, 400.0)));
  const Kinship kinship(all, rows);
  rows = rows.first(scored.varied_rows);
  for (std::size_t k = 0; const auto& [index, levels] : chosen)
    vary(drivers[k++], all[index], levels, gauge, rows, kinship.plausible(index, levels, rows));
  rank(drivers);
  scored.names = gauge.names();
  scored.classes = gauge.classes();
  if (gauge.has_tail()) scored.band_levels.assign(band_levels.begin(), band_levels.end());
  return scored;
}

}  // namespace mixden::detail
