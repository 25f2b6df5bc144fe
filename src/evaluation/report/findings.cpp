#include "evaluation/report/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "distributions/combinators/mixture.hpp"
#include "mixden/error.hpp"

namespace mixden::detail {
namespace {

/// The mixture within a distribution, past any change of units. Null if there is none.
const MixtureImpl* as_mixture(const Distribution& distribution) {
  if (distribution.kind() == "affine") return as_mixture(distribution.parts()[0]);
  // Point masses beside a mixture are not the components that a user chose the number of.
  if (distribution.kind() == "mixture" && distribution.parts()[1].kind() == "deterministic")
    return as_mixture(distribution.parts().back());
  return dynamic_cast<const MixtureImpl*>(&distribution.impl());
}

/// The mixtures whose weights a network predicts. An ensemble's own weights are the same in every row.
std::vector<const MixtureImpl*> learnt_mixtures(const Distribution& prediction) {
  const MixtureImpl* whole = as_mixture(prediction);
  if (!whole) return {};
  if (whole->weights().logits().is_per_row()) return {whole};
  std::vector<const MixtureImpl*> members;
  for (const Distribution& part : whole->spec().parts) {
    if (const MixtureImpl* member = as_mixture(part); member && member->batch_shape().empty())
      members.push_back(member);
  }
  return members;
}

/// Each row's predicted mean, or all NaN if the prediction has no mean.
std::vector<double> means_of(const Marginal& marginal, std::size_t rows) {
  try {
    return for_rows(marginal.distribution().mean(), rows);
  } catch (const NumericError&) {
    return std::vector<double>(rows, NAN);
  }
}

}  // namespace

void Findings::add(const Table& rows, const Distribution& prediction, const Rows& y,
                   const std::vector<double>& weights) {
  if (y.rows() == 0) return;
  std::vector<const Table::Column*> features(features_.size());
  std::ranges::transform(features_, features.begin(), [&](const std::string& name) { return &rows.column(name); });
  pairs_.add(rows, prediction, y, rows_seen());
  std::vector<Marginal> marginals;
  std::vector<std::vector<double>> means;
  for (int k = 0; k < std::min(y.width(), most_targets); ++k) {
    const Marginal& marginal = marginals.emplace_back(prediction, k);
    if (std::ssize(targets_) == k) targets_.push_back({marginal.law(), marginal.kind()});
    means.push_back(means_of(marginal, y.rows()));
    if (marginal.kind() == ValueKind::number && marginal.classes() == 0) targets_[k].tails.add(marginal, y, k, weights);
  }
  for (std::size_t row = 0; row < y.rows(); ++row) {
    sample_.offer([&] {
      Row kept;
      kept.place = fmt::format("{} {}", rows.origin().unit, rows.origin().positions.at(row));
      for (const Table::Column* feature : features) kept.features.push_back(feature->values[row]);
      for (int k = 0; k < std::ssize(marginals); ++k) {
        const double* first = marginals[k].parameters(row);
        kept.targets.push_back(y(row, k));
        kept.means.push_back(means[k][row]);
        kept.parameters.emplace_back(first, first + targets_[k].law->arity());
      }
      return kept;
    });
  }
  add_weights(prediction, y.rows());
}

void Findings::add_weights(const Distribution& prediction, std::size_t rows) {
  const std::vector<const MixtureImpl*> mixtures = learnt_mixtures(prediction);
  components_.resize(mixtures.size());
  for (std::size_t member = 0; member < mixtures.size(); ++member) {
    const std::vector<double> weights = softmax(mixtures[member]->weights().logits()).values();
    std::vector<Component>& sums = components_[member];
    sums.resize(mixtures[member]->weights().classes());
    for (std::size_t row = 0; row < rows; ++row) {
      const std::span own(&weights[row * sums.size() % weights.size()], sums.size());
      for (std::size_t k = 0; k < own.size(); ++k) sums[k].weight += own[k];
      ++sums[std::ranges::max_element(own) - own.begin()].times_heaviest;
    }
  }
}

std::vector<const Findings::Row*> Findings::rows_with(int target) const {
  std::vector<const Row*> rows;
  for (const auto& [key, row] : sample_.rows()) {
    if (!std::isnan(row.targets[target])) rows.push_back(&row);
  }
  return rows;
}

}  // namespace mixden::detail
