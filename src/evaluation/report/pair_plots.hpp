#pragma once

#include <map>

#include "evaluation/report/plot.hpp"
#include "mixden/table.hpp"

namespace mixden::detail {

/// Draws from the predictions of a few random rows, to plot each pair of targets against each other.
class PairPlots {
 public:
  static constexpr int most_targets = 4;

  /// The table must have the `positions` of its rows in its origin. `first_row` counts the rows of earlier blocks.
  void add(const Table& rows, const Distribution& prediction, const Rows& y, std::size_t first_row);

  struct Example {
    std::string title;
    std::vector<Plot> pairs;
  };
  /// Empty if there is only one target.
  std::vector<Example> examples(const std::vector<std::string>& names) const;

 private:
  struct Row {
    /// Such as "line 7".
    std::string place;
    std::vector<double> observed;
    /// The draws of each target.
    std::vector<std::vector<double>> draws;
  };

  /// The rows whose numbers have the lowest hashes, by those hashes.
  std::map<std::uint64_t, Row> rows_;
};

}  // namespace mixden::detail
