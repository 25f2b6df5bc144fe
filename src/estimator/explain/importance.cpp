#include "estimator/explain/importance.hpp"

#include <algorithm>

#include "estimator/explain/gauge.hpp"
#include "evaluation/log_score.hpp"

namespace mixden::detail {
namespace {

/// Scores some rows that have targets, as they are and with one feature changed.
class Block {
 public:
  Block(const Model& model, std::span<const Specimen* const> rows)
      : model_(model),
        rows_(rows),
        x_(stacked(rows, &Specimen::x)),
        observed_{stacked(rows, &Specimen::y), stacked(rows, &Specimen::bounds)},
        own_(Schema::log_prob(model, x_, observed_).values()) {}

  void add_losses(const Feature& feature, const std::vector<Feature::Level>& levels, WeightedMean& losses) const {
    const std::vector<double> without =
        feature.can_be_unknown() ? log_probs([&](double* x) { feature.write_unknown(x); }) : averaged(feature, levels);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      // One wild row must not decide the ranking.
      if (std::isfinite(own_[row]))
        losses.add(std::clamp(own_[row] - without[row], -LogScore::penalty, LogScore::penalty), rows_[row]->weight);
    }
  }

 private:
  std::vector<double> log_probs(const std::function<void(double* x)>& change) const {
    std::vector<double> x = x_.values();
    for (std::size_t row = 0; row < rows_.size(); ++row) change(&x[row * x_.size()]);
    return Schema::log_prob(model_, Tensor::per_row(Rows(x, x_.size()), x_.shape()), observed_).values();
  }

  /// Each row's log-likelihood under the mixture of its predictions at all levels. The row's own value takes the place
  /// of its level, since a sharp prediction could fall between two levels.
  std::vector<double> averaged(const Feature& feature, const std::vector<Feature::Level>& levels) const {
    std::vector<std::vector<double>> at_level;
    at_level.reserve(levels.size());
    for (const Feature::Level& level : levels)
      at_level.push_back(log_probs([&](double* x) { feature.copy(*level.donor, x); }));
    std::vector<double> result = own_;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const std::size_t own = feature.level_of(*rows_[row], levels);
      // A category that is too rare to be a level counts like the rarest that is.
      double shares = levels[std::min(own, levels.size() - 1)].share;
      double ratio = shares;
      for (std::size_t k = 0; k < levels.size(); ++k) {
        if (k == own) continue;
        shares += levels[k].share;
        ratio += levels[k].share * std::exp(at_level[k][row] - own_[row]);
      }
      result[row] += std::log(ratio / shares);
    }
    return result;
  }

  const Model& model_;
  std::span<const Specimen* const> rows_;
  Tensor x_;
  Observations observed_;
  std::vector<double> own_;
};

}  // namespace

Explanation score_features(const Model& model, const Schema& schema, std::span<const Specimen* const> rows) {
  const std::vector<Feature> features = Feature::all_of(schema.encoder());
  std::vector<std::vector<Feature::Level>> levels;
  std::size_t predictions = 1;
  for (const Feature& feature : features) {
    levels.push_back(feature.can_be_unknown() ? std::vector<Feature::Level>() : feature.levels(rows));
    predictions += std::max<std::size_t>(1, levels.back().size());
  }
  const std::size_t most = std::max<std::size_t>(256, 3 * pace_of(model) / predictions);
  std::vector<const Specimen*> scored;
  for (const Specimen* row : rows) {
    if (!row->y.empty() && scored.size() < most) scored.push_back(row);
  }

  std::vector<WeightedMean> losses(features.size());
  for (std::size_t first = 0; first < scored.size(); first += schema.block_rows()) {
    const Block block(model, std::span(scored).subspan(first, std::min(schema.block_rows(), scored.size() - first)));
    for (std::size_t k = 0; k < features.size(); ++k) block.add_losses(features[k], levels[k], losses[k]);
  }
  Explanation explanation;
  for (std::size_t k = 0; k < features.size(); ++k) {
    Driver& driver = explanation.features.emplace_back(Driver{features[k].name()});
    explanation.scored_rows = losses[k].count();
    if (losses[k].count() == 0) continue;
    driver.score = losses[k].mean();
    driver.score_error = losses[k].error();
  }
  return explanation;
}

}  // namespace mixden::detail
