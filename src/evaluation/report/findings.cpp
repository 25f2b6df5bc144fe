#include "evaluation/report/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/hash.hpp"
#include "distributions/combinators/mixture.hpp"

namespace mixden::detail {
namespace {

/// Null unless it is a mixture, in whatever units.
const MixtureImpl* as_mixture(const Distribution& distribution) {
  if (distribution.kind() == "affine") return as_mixture(distribution.parts()[0]);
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

}  // namespace

void Findings::add(const Table& rows, const Distribution& prediction, const Rows& y) {
  if (y.rows() == 0) return;
  std::vector<const Table::Column*> features(features_.size());
  std::ranges::transform(features_, features.begin(), [&](const std::string& name) { return &rows.column(name); });
  pairs_.add(rows, prediction, y, rows_seen_);
  std::vector<Marginal> marginals;
  targets_.clear();
  for (int k = 0; k < std::min(y.width(), most_targets); ++k) {
    const Marginal& marginal = marginals.emplace_back(prediction, k);
    targets_.push_back({marginal.law(), marginal.kind()});
  }
  for (std::size_t row = 0; row < y.rows(); ++row, ++rows_seen_) {
    const std::uint64_t key = mix(0, rows_seen_);
    if (sample_.size() == most_rows && key > sample_.rbegin()->first) continue;
    Row& kept = sample_[key];
    kept.place = fmt::format("{} {}", rows.origin().unit, rows.origin().positions.at(row));
    for (const Table::Column* feature : features) kept.features.push_back(feature->values[row]);
    for (int k = 0; k < std::ssize(marginals); ++k) {
      const double* first = marginals[k].parameters(row);
      kept.targets.push_back(y(row, k));
      kept.parameters.emplace_back(first, first + targets_[k].law->arity());
    }
    if (sample_.size() > most_rows) sample_.erase(std::prev(sample_.end()));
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
  for (const auto& [key, row] : sample_) {
    if (!std::isnan(row.targets[target])) rows.push_back(&row);
  }
  return rows;
}

}  // namespace mixden::detail
