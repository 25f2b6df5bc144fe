#pragma once

#include <map>

#include "evaluation/report/plot.hpp"
#include "mixden/table.hpp"

namespace mixden::detail {

/// Draws from the predictions of a few random rows, to plot each pair of targets against each other.
class PairPlots {
 public:
  static constexpr int most_targets = 4;

  /// The table's rows must have their positions. `first_row` counts the rows of earlier blocks.
  void add(const Table& rows, const Distribution& prediction, const Rows& y, std::size_t first_row);

  struct Example {
    std::string title;
    std::vector<Plot> pairs;
  };
  /// None for an only target.
  std::vector<Example> examples(const std::vector<std::string>& names) const;

 private:
  struct Row {
    /// Such as "line 7".
    std::string place;
    std::vector<double> observed;
    /// For each target.
    std::vector<std::vector<double>> draws;
  };

  /// By a hash of their numbers. The lowest stay.
  std::map<std::uint64_t, Row> rows_;
};

}  // namespace mixden::detail
