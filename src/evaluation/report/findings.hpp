#pragma once

#include "core/row_sample.hpp"
#include "evaluation/marginal.hpp"
#include "evaluation/report/pair_plots.hpp"
#include "evaluation/report/tail_sums.hpp"
#include "mixden/table.hpp"

namespace mixden::detail {

/// What the plots need beyond the scores, gathered block by block: a random sample of the rows with their
/// predictions, the tails, and the use of the components.
class Findings {
 public:
  static constexpr std::size_t most_rows = 2000;
  static constexpr int most_targets = 6;

  struct Row {
    /// Such as "line 7".
    std::string place;
    std::vector<double> features;
    std::vector<double> targets;
    /// Each target's predicted mean, or NaN.
    std::vector<double> means;
    /// The parameters of each target's law.
    std::vector<std::vector<double>> parameters;
  };

  struct Target {
    LawPointer law;
    ValueKind kind;
    TailSums tails{};
  };

  /// Sums over all rows.
  struct Component {
    double weight = 0;
    double times_heaviest = 0;
  };

  /// `features` names the columns that may serve as a plot's axis, if any.
  explicit Findings(std::vector<std::string> features) : features_(std::move(features)) {}

  /// The table must have the `positions` of its rows in its origin.
  void add(const Table& rows, const Distribution& prediction, const Rows& y, const std::vector<double>& weights);

  const std::vector<std::string>& features() const { return features_; }
  std::size_t rows_seen() const { return sample_.seen(); }
  /// The sampled rows in which a target was observed.
  std::vector<const Row*> rows_with(int target) const;
  const std::vector<Target>& targets() const { return targets_; }
  /// The use of the components, for each member of an ensemble or for the only network. Empty unless the model predicts
  /// a mixture.
  const std::vector<std::vector<Component>>& components() const { return components_; }
  const PairPlots& pairs() const { return pairs_; }

 private:
  void add_weights(const Distribution& prediction, std::size_t rows);

  std::vector<std::string> features_;
  RowSample<Row> sample_{most_rows, 0};
  std::vector<Target> targets_;
  std::vector<std::vector<Component>> components_;
  PairPlots pairs_;
};

}  // namespace mixden::detail
