#include <algorithm>

#include "core/hash.hpp"
#include "distributions/impl.hpp"
#include "evaluation/joint_sums.hpp"
#include "evaluation/log_score.hpp"
#include "evaluation/target_sums.hpp"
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

/// One for each row; all 1 if none are given.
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

struct Evaluator::Sums {
  /// Each draw is paired with the next, which is unbiased and costs no more than the draws.
  void add_energy(const Distribution& prediction, const Rows& y, const std::vector<double>& weights) {
    constexpr std::size_t draws_at_once = 1U << 17U;
    // Draws of dependent coordinates may each run a network.
    const std::size_t most = is_answered_from_draws(prediction) ? 128 : 4096;
    const std::size_t draws = std::clamp<std::size_t>(draws_at_once / y.rows(), 32, most);
    for (std::size_t first = 0; first < y.rows(); first += draws_at_once / draws) {
      const std::size_t count = std::min(draws_at_once / draws, y.rows() - first);
      const Tensor sample = draw_for_rows(prediction, first, count, draws, generator);
      const Rows points(sample);
      for (std::size_t row = 0; row < count; ++row) {
        if (!is_complete(y, first + row) || weights[first + row] == 0) continue;
        double total = 0;
        for (std::size_t k = 0, start = row * draws; k < draws; ++k) {
          total += distance(points, start + k, y, first + row) -
                   distance(points, start + k, points, start + (k + 1) % draws) / 2;
        }
        energy.add(total / static_cast<double>(draws), weights[first + row]);
      }
    }
  }

  EvaluationOptions options;
  Generator generator{mix(options.seed, "energy")};
  LogScore log_prob{};
  WeightedMean energy{};
  std::vector<TargetSums> targets{};
  JointSums joint{options.levels, mix(options.seed, "joint")};
  /// Why the coordinates cannot be scored one by one, as in a user's family of vectors.
  std::string refusal{};
};

Evaluator::Evaluator(EvaluationOptions options) {
  for (const double level : options.levels)
    require(level > 0 && level < 1 - 1e-9, "an interval's level", level, "strictly between 0 and 1");
  sums_ = std::make_unique<Sums>(Sums{std::move(options)});
}

Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

void Evaluator::add(const Distribution& prediction, const Rows& y, const Tensor& log_prob, const Rows& weights) {
  check_observations(prediction, y);
  Sums& sums = *sums_;
  if (!sums.targets.empty() && std::ssize(sums.targets) != y.width())
    fail<ShapeError>("these targets have {} column(s), but the earlier ones had {}", y.width(), sums.targets.size());
  if (log_prob.defined() && (log_prob.rows() != y.rows() || log_prob.size() != 1))
    fail<ShapeError>("log_prob must hold one number for each of the {} rows", y.rows());
  const std::vector<double> shares = checked_weights(weights, y.rows());
  if (y.rows() == 0) return;

  bool all_observed = true;
  for (std::size_t row = 0; row < y.rows(); ++row) all_observed &= is_complete(y, row);
  const Tensor values = Tensor::per_row(y, prediction.event_shape());
  const Tensor log_probs = log_prob.defined() ? log_prob
                           : all_observed     ? prediction.log_prob(values)
                                              : prediction.log_prob_observed(values);
  for (std::size_t row = 0; const double value : log_probs.values()) sums.log_prob.add(value, shares[row++]);

  while (std::ssize(sums.targets) < y.width())
    sums.targets.emplace_back(sums.options.levels, mix(sums.options.seed, sums.targets.size()));
  bool all_numbers = true;
  std::vector<double> column(y.rows());
  for (int k = 0; k < y.width() && sums.refusal.empty(); ++k) {
    for (std::size_t row = 0; row < y.rows(); ++row) column[row] = shares[row] > 0 ? y(row, k) : NAN;
    try {
      const Marginal marginal(prediction, k);
      all_numbers &= marginal.kind() == ValueKind::number;
      sums.targets[k].add(marginal, column, shares);
    } catch (const ArgumentError& error) {
      sums.refusal = error.what();
    }
  }
  if (y.width() > 1 && all_numbers) sums.add_energy(prediction, y, shares);
  sums.joint.add(prediction, y, shares);
}

Evaluation Evaluator::result() const {
  const Sums& sums = *sums_;
  if (sums.log_prob.rows() == 0)
    fail<DataError>("there are no rows to evaluate{}", sums.targets.empty() ? "" : " whose weight is above 0");
  Evaluation result;
  result.rows = sums.log_prob.rows();
  result.nll = -sums.log_prob.mean();
  result.nll_error = sums.log_prob.error();
  result.impossible_rows = sums.log_prob.impossible_rows();
  if (result.impossible_rows == result.rows) {
    result.notes.emplace_back("the prediction gives no probability to any of the rows, so the NLL is infinite");
  } else if (result.impossible_rows > 0) {
    result.notes.push_back(fmt::format(
        "the prediction gives no probability to {} of the {} rows; in the NLL, each counts as the mean of the other "
        "rows plus {} nats",
        result.impossible_rows, result.rows, LogScore::penalty));
  }
  if (sums.energy.count() > 0) result.energy_score = sums.energy.mean();
  result.joint = sums.joint.result(result.notes);
  if (!sums.refusal.empty()) {
    result.notes.push_back(fmt::format("the targets have no scores of their own: {}", sums.refusal));
    return result;
  }
  for (int k = 0; const TargetSums& target : sums.targets)
    result.targets.emplace_back(target.result(result.notes)).name = std::to_string(k++);
  return result;
}

Evaluation evaluate(const Distribution& prediction, const Rows& y, const EvaluationOptions& options) {
  Evaluator evaluator(options);
  evaluator.add(prediction, y);
  return evaluator.result();
}

}  // namespace mixden
