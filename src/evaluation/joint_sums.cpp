#include "evaluation/joint_sums.hpp"

#include <algorithm>

#include "core/hash.hpp"
#include "distributions/queries/from_draws.hpp"
#include "distributions/queries/row_program.hpp"
#include "evaluation/marginal.hpp"
#include "runtime/jobs.hpp"

namespace mixden::detail {
namespace {

constexpr std::size_t rank_draws = 64;

/// A value's rank among the draws, from 0 to 1. `gap(k)` is negative if draw k comes before the value, and within
/// `slack` of 0 if they tie.
template <class Gap>
double rank_of(const Gap& gap, double slack, Generator& generator) {
  double before = 0;
  double tied = 1;
  for (std::size_t k = 0; k < rank_draws; ++k) {
    before += gap(k) < -slack ? 1 : 0;
    tied += std::abs(gap(k)) <= slack ? 1 : 0;
  }
  return (before + tied * generator.uniform()) / (rank_draws + 1);
}

}  // namespace

std::vector<std::vector<double>> ranks_among_draws(const Distribution& prediction, const Rows& y, std::uint64_t key,
                                                   std::size_t first_row) {
  const Distribution deferred = snapshot(prediction, "ranking");
  const Tensor draw = deferred.sample();
  const RowProgram program({draw, deferred.impl().log_prob(draw)});
  const std::size_t size = y.width();
  std::vector<double> values(y.rows() * size);
  std::vector<bool> is_complete(y.rows(), true);
  for (std::size_t at = 0; at < values.size(); ++at) {
    const double value = y(at / size, static_cast<int>(at % size));
    if (std::isnan(value)) is_complete[at / size] = false;
    values[at] = std::isnan(value) ? 0 : value;
  }
  const std::vector<double> heights =
      prediction.log_prob(Tensor::per_row(Rows(values, y.width()), prediction.event_shape())).values();
  const bool per_row = has_rows(prediction);
  std::vector<std::vector<double>> ranks(y.rows());
  run_jobs(ranks.size(), 0, [&](std::size_t row) {
    if (!is_complete[row]) return;
    Generator generator{mix(key, first_row + row)};
    const std::vector<std::vector<double>> drawn = program(per_row ? row : 0, rank_draws, generator.next());
    // Two programs may round one density differently, as that of a count which was both drawn and observed.
    ranks[row].push_back(rank_of([&](std::size_t k) { return heights[row] - drawn[1][k]; }, 1e-5, generator));
    for (std::size_t i = 0; i < size; ++i) {
      const auto gap = [&](std::size_t k) { return drawn[0][k * size + i] - values[row * size + i]; };
      ranks[row].push_back(rank_of(gap, 0, generator));
    }
  });
  return ranks;
}

JointSums::JointSums(const std::vector<double>& levels, std::uint64_t key) : key_(key) {
  for (const double level : levels) sums_.regions.push_back({level, 0});
}

void JointSums::add(const Distribution& prediction, const Rows& y, const std::vector<double>& weights) {
  if (y.width() < 2 || !refusal_.empty()) return;
  has_drawn_marginals_ = uses_draws(prediction);
  std::vector<std::vector<double>> ranks;
  try {
    ranks = ranks_among_draws(prediction, y, key_, rows_seen_);
  } catch (const ArgumentError& error) {
    refusal_ = error.what();
  }
  rows_seen_ += y.rows();
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    if (ranks[row].empty() || weights[row] == 0) continue;
    ++sums_.rows;
    weight_ += weights[row];
    ranks_.add(ranks[row][0], weights[row]);
    for (auto& [level, coverage] : sums_.regions) coverage += ranks[row][0] < level ? weights[row] : 0;
  }
}

std::optional<JointScores> JointSums::result(std::vector<std::string>& notes) const {
  if (has_drawn_marginals_)
    notes.push_back(fmt::format("each target's own scores are estimated from {} draws a row", summary_draws));
  if (!refusal_.empty()) notes.push_back(fmt::format("there is no joint coverage: {}", refusal_));
  if (!refusal_.empty() || sums_.rows == 0) return std::nullopt;
  JointScores scores = sums_;
  for (RegionScore& region : scores.regions) region.coverage /= weight_;
  scores.ranks = ranks_.result();
  return scores;
}

}  // namespace mixden::detail
