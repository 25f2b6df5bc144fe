#include "evaluation/evaluator.hpp"

#include <algorithm>

#include "core/hash.hpp"
#include "distributions/impl.hpp"
#include "mixden/combinators.hpp"

namespace mixden {

using namespace detail;

namespace {

bool is_complete(const Rows& y, std::size_t row) {
  return std::ranges::none_of(iota(y.width()), [&](int k) { return std::isnan(y(row, k)); });
}

double distance(const Rows& a, std::size_t i, const Rows& b, std::size_t j) {
  double squares = 0;
  for (int k = 0; k < a.width(); ++k) squares += std::pow(a(i, k) - b(j, k), 2);
  return std::sqrt(squares);
}

/// A weight for each row; all 1 if none are given.
std::vector<double> checked_weights(const Rows& weights, std::size_t rows) {
  std::vector<double> values(rows, 1);
  if (weights.width() == 0) return values;
  if (weights.width() != 1 || weights.rows() != rows)
    fail<ShapeError>("the weights must be one number for each of the {} rows", rows);
  for (std::size_t row = 0; row < rows; ++row) {
    values[row] = weights(row, 0);
    if (!(values[row] >= 0 && std::isfinite(values[row])))
      fail<DataError>("the weight of row {} is {}; it must be finite and at least 0", row, values[row]);
  }
  return values;
}

}  // namespace

ScoreSums::ScoreSums(EvaluationOptions options)
    : options_(std::move(options)),
      generator_{mix(options_.seed, "energy")},
      joint_(options_.levels, mix(options_.seed, "joint")) {
  for (const double level : options_.levels)
    require(level > 0 && level < 1 - 1e-9, "an interval's level", level, "strictly between 0 and 1");
}

// Each draw is paired with the next, which is unbiased and costs no more than the draws.
void ScoreSums::add_energy(const Distribution& prediction, const Rows& y, const std::vector<double>& weights) {
  constexpr std::size_t draws_at_once = 1U << 17U;
  // Draws of dependent coordinates may each run a network.
  const std::size_t most = is_answered_from_draws(prediction) ? 128 : 4096;
  const std::size_t draws = std::clamp<std::size_t>(draws_at_once / y.rows(), 32, most);
  for (std::size_t first = 0; first < y.rows(); first += draws_at_once / draws) {
    const std::size_t count = std::min(draws_at_once / draws, y.rows() - first);
    const Tensor sample = draw_for_rows(prediction, first, count, draws, generator_);
    const Rows points(sample);
    for (std::size_t row = 0; row < count; ++row) {
      if (!is_complete(y, first + row) || weights[first + row] == 0) continue;
      double total = 0;
      for (std::size_t k = 0, start = row * draws; k < draws; ++k) {
        total += distance(points, start + k, y, first + row) -
                 distance(points, start + k, points, start + (k + 1) % draws) / 2;
      }
      energy_.add(total / static_cast<double>(draws), weights[first + row]);
    }
  }
}

std::vector<RowScores> ScoreSums::add(const Distribution& prediction, const Rows& y, const Tensor& log_prob,
                                      const Rows& weights) {
  check_observations(prediction, y);
  if (!targets_.empty() && std::ssize(targets_) != y.width())
    fail<ShapeError>("these targets have {} column(s), but the earlier ones had {}", y.width(), targets_.size());
  if (log_prob.defined() && (log_prob.rows() != y.rows() || log_prob.size() != 1))
    fail<ShapeError>("log_prob must hold one number for each of the {} rows", y.rows());
  const std::vector<double> shares = checked_weights(weights, y.rows());
  if (y.rows() == 0) return {};

  bool all_observed = true;
  for (std::size_t row = 0; row < y.rows(); ++row) all_observed &= is_complete(y, row);
  const Tensor values = Tensor::per_row(y, prediction.event_shape());
  const Tensor log_probs = log_prob.defined() ? log_prob
                           : all_observed     ? prediction.log_prob(values)
                                              : prediction.log_prob_observed(values);
  for (std::size_t row = 0; const double value : log_probs.values()) log_prob_.add(value, shares[row++]);

  while (std::ssize(targets_) < y.width()) targets_.emplace_back(options_.levels, mix(options_.seed, targets_.size()));
  std::vector<RowScores> scores;
  bool all_numbers = true;
  std::vector<double> column(y.rows());
  for (int k = 0; k < y.width() && refusal_.empty(); ++k) {
    for (std::size_t row = 0; row < y.rows(); ++row) column[row] = shares[row] > 0 ? y(row, k) : NAN;
    try {
      const Marginal marginal(prediction, k);
      all_numbers &= marginal.kind() == ValueKind::number;
      scores.push_back(targets_[k].add(marginal, column, shares));
    } catch (const ArgumentError& error) {
      refusal_ = error.what();
      scores.clear();
    }
  }
  if (y.width() > 1 && all_numbers) add_energy(prediction, y, shares);
  joint_.add(prediction, y, shares);
  return scores;
}

Evaluation ScoreSums::result() const {
  if (log_prob_.rows() == 0)
    fail<DataError>("there are no rows to evaluate{}", targets_.empty() ? "" : " whose weight is above 0");
  Evaluation result;
  result.rows = log_prob_.rows();
  result.nll = -log_prob_.mean();
  result.nll_error = log_prob_.error();
  result.impossible_rows = log_prob_.impossible_rows();
  if (result.impossible_rows == result.rows) {
    result.notes.emplace_back("the prediction gives no probability to any of the rows, so the NLL is infinite");
  } else if (result.impossible_rows > 0) {
    result.notes.push_back(fmt::format(
        "the prediction gives no probability to {} of the {} rows; in the NLL, each counts as the mean of the other "
        "rows plus {} nats",
        result.impossible_rows, result.rows, LogScore::penalty));
  }
  if (energy_.count() > 0) result.energy_score = energy_.mean();
  result.joint = joint_.result(result.notes);
  if (!refusal_.empty()) {
    result.notes.push_back(fmt::format("the targets have no scores of their own: {}", refusal_));
    return result;
  }
  for (int k = 0; const TargetSums& target : targets_)
    result.targets.emplace_back(target.result(result.notes)).name = std::to_string(k++);
  return result;
}

struct Evaluator::Sums : ScoreSums {
  using ScoreSums::ScoreSums;
};

Evaluator::Evaluator(EvaluationOptions options) : sums_(std::make_unique<Sums>(std::move(options))) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

void Evaluator::add(const Distribution& prediction, const Rows& y, const Tensor& log_prob, const Rows& weights) {
  sums_->add(prediction, y, log_prob, weights);
}

Evaluation Evaluator::result() const { return sums_->result(); }

Evaluation evaluate(const Distribution& prediction, const Rows& y, const EvaluationOptions& options) {
  Evaluator evaluator(options);
  evaluator.add(prediction, y);
  return evaluator.result();
}

}  // namespace mixden
