#pragma once

#include "evaluation/report/findings.hpp"
#include "evaluation/report/plot.hpp"

namespace mixden::detail {

/// The plots of one target's predicted distributions. At least one sampled row must have a value of that target.
class DensityPlots {
 public:
  DensityPlots(const Findings& findings, int target, std::string name);

  /// The prediction at each value of a model's only feature.
  using Curve = std::function<Distribution(const std::vector<double>& feature)>;
  Plot along_only_feature(const std::string& feature_name, const Curve& curve) const;
  /// This and `along_centre` average the predictions of the rows that lie at each place on the axis.
  Plot along_feature(int feature, const std::string& feature_name) const;
  /// Along the predicted mean, or the median if there is none.
  Plot along_centre() const;
  /// The feature along which the predictions differ most, or −1 if none varies.
  int most_telling_feature() const;

  struct Example {
    std::string title;
    Plot plot;
  };
  /// Some rows, from the well predicted to the worst. Beside a density, point masses are named in the titles.
  std::vector<Example> examples() const;

 private:
  /// Equal steps along the target's axis. On a straight scale, whole numbers lie inside them.
  struct Cells {
    Axis axis;
    int count;

    double edge(int k) const { return axis.value_at(static_cast<double>(k) / count); }
  };

  Cells cells_over(Interval range, int most) const;
  /// The probability of each cell, with or without the point masses that lie beside a density.
  std::vector<double> probabilities(const double* parameters, const Cells& cells, bool with_masses = true) const;
  /// The point masses that lie beside a density.
  std::vector<Atom> masses(const double* parameters) const;
  Example example(std::size_t row, std::string_view role) const;
  const double* parameters(std::size_t row) const { return rows_[row]->parameters[target_].data(); }
  std::vector<double> feature_values(int feature) const;
  Plot along(const std::vector<double>& places, const std::string& label) const;
  Plot draw(const Axis& axis, const std::vector<double>& places, std::vector<std::vector<double>> columns) const;

  int target_;
  std::string name_;
  const Law& law_;
  ValueKind kind_;
  bool is_whole_;
  std::vector<const Findings::Row*> rows_;
  std::vector<double> observed_;
  /// Each row's 10%, 50% and 90% quantiles.
  std::vector<std::vector<double>> quantiles_;
  /// Each row's predicted mean. Empty unless every row has one.
  std::vector<double> means_;
  Cells cells_{};
};

}  // namespace mixden::detail
