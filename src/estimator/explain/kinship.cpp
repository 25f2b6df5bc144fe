#include "estimator/explain/kinship.hpp"

#include <algorithm>
#include <numeric>

#include "distributions/numerics/special.hpp"

namespace mixden::detail {

Kinship::Kinship(const std::vector<Feature>& features, std::span<const Specimen* const> rows)
    : features_(features), values_(features.size()), scores_(features.size()) {
  rows = rows.first(std::min<std::size_t>(rows.size(), 1000));
  for (std::size_t k = 0; k < features.size(); ++k) {
    for (const Specimen* row : rows) values_[k].push_back(features[k].value(*row));
    std::erase_if(values_[k], [](double value) { return std::isnan(value); });
    std::ranges::sort(values_[k]);
    for (const Specimen* row : rows) scores_[k].push_back(normal_score(k, *row));
  }
}

double Kinship::normal_score(std::size_t feature, const Specimen& row) const {
  const double value = features_[feature].value(row);
  if (std::isnan(value)) return 0;
  const std::vector<double>& values = values_[feature];
  const auto [first, end] = std::ranges::equal_range(values, value);
  const auto twice_rank = static_cast<double>((first - values.begin()) + (end - values.begin()) + 1);
  return standard_normal_quantile(twice_rank / static_cast<double>(2 * values.size() + 2));
}

// A value is plausible within two deviations of its regression on each feature that is strongly correlated with it.
std::vector<bool> Kinship::plausible(std::size_t feature, const std::vector<Feature::Level>& levels,
                                     std::span<const Specimen* const> rows) const {
  const auto product = [&](std::size_t a, std::size_t b) {
    return std::inner_product(scores_[a].begin(), scores_[a].end(), scores_[b].begin(), 0.0) /
           static_cast<double>(scores_[a].size());
  };
  const double variance = product(feature, feature);
  std::vector<bool> marks;
  for (std::size_t other = 0; other < features_.size(); ++other) {
    const double covariance = product(feature, other);
    const double slope = covariance / product(other, other);
    if (other == feature || !(slope * covariance > variance / 4)) continue;
    const double reach = 2 * std::sqrt(std::max(0.0, variance - slope * covariance));
    marks.resize(rows.size() * levels.size(), true);
    for (std::size_t k = 0; k < levels.size(); ++k) {
      const double score = normal_score(feature, *levels[k].donor);
      for (std::size_t row = 0; row < rows.size(); ++row) {
        if (std::isnan(features_[other].value(*rows[row]))) continue;
        if (std::abs(score - slope * normal_score(other, *rows[row])) > reach) marks[row * levels.size() + k] = false;
      }
    }
  }
  return marks;
}

}  // namespace mixden::detail
