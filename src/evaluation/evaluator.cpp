#include <algorithm>

#include "core/hash.hpp"
#include "distributions/impl.hpp"
#include "evaluation/target_sums.hpp"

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

}  // namespace

struct Evaluator::Sums {
  void add_log_prob(const std::vector<double>& values) {
    // Welford's update, as a sum of squares would cancel.
    for (const double value : values) {
      const double step = value - mean;
      mean += step / static_cast<double>(++rows);
      squares += step * (value - mean);
      total += value;
    }
  }

  /// Each draw is paired with the next, which is unbiased and costs no more than the draws.
  void add_energy(const Distribution& prediction, const Rows& y) {
    constexpr std::size_t draws_at_once = 1U << 17U;
    const std::size_t draws = std::clamp<std::size_t>(draws_at_once / y.rows(), 32, 4096);
    for (std::size_t first = 0; first < y.rows(); first += draws_at_once / draws) {
      const std::size_t count = std::min(draws_at_once / draws, y.rows() - first);
      const Tensor sample = draw_for_rows(prediction, first, count, draws, generator);
      const Rows points(sample);
      for (std::size_t row = 0; row < count; ++row) {
        if (!is_complete(y, first + row)) continue;
        for (std::size_t k = 0, start = row * draws; k < draws; ++k) {
          energy += (distance(points, start + k, y, first + row) -
                     distance(points, start + k, points, start + (k + 1) % draws) / 2) /
                    static_cast<double>(draws);
        }
        ++energy_rows;
      }
    }
  }

  EvaluationOptions options;
  Generator generator{mix(options.seed, "energy")};
  std::size_t rows = 0;
  double total = 0;
  double mean = 0;
  double squares = 0;
  double energy = 0;
  std::size_t energy_rows = 0;
  std::vector<TargetSums> targets{};
  /// Why the coordinates cannot be scored one by one, as in a dependent joint.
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

void Evaluator::add(const Distribution& prediction, const Rows& y, const Tensor& log_prob) {
  check_observations(prediction, y);
  Sums& sums = *sums_;
  if (sums.rows > 0 && std::ssize(sums.targets) != y.width())
    fail<ShapeError>("these targets have {} column(s), but the earlier ones had {}", y.width(), sums.targets.size());
  if (log_prob.defined() && (log_prob.rows() != y.rows() || log_prob.size() != 1))
    fail<ShapeError>("log_prob must hold one number for each of the {} rows", y.rows());
  if (y.rows() == 0) return;

  bool all_observed = true;
  for (std::size_t row = 0; row < y.rows(); ++row) all_observed &= is_complete(y, row);
  const Tensor values = Tensor::per_row(y, prediction.event_shape());
  sums.add_log_prob((log_prob.defined() ? log_prob
                     : all_observed     ? prediction.log_prob(values)
                                        : prediction.log_prob_observed(values))
                        .values());

  while (std::ssize(sums.targets) < y.width())
    sums.targets.emplace_back(sums.options.levels, mix(sums.options.seed, sums.targets.size()));
  bool all_numbers = true;
  std::vector<double> column(y.rows());
  for (int k = 0; k < y.width() && sums.refusal.empty(); ++k) {
    for (std::size_t row = 0; row < y.rows(); ++row) column[row] = y(row, k);
    try {
      const Marginal marginal(prediction, k);
      all_numbers &= marginal.kind() == ValueKind::number;
      sums.targets[k].add(marginal, column);
    } catch (const ArgumentError& error) {
      sums.refusal = error.what();
    }
  }
  if (y.width() > 1 && all_numbers) sums.add_energy(prediction, y);
}

Evaluation Evaluator::result() const {
  const Sums& sums = *sums_;
  if (sums.rows == 0) fail<DataError>("there are no rows to evaluate");
  const auto rows = static_cast<double>(sums.rows);
  Evaluation result;
  result.rows = sums.rows;
  result.nll = -sums.total / rows;
  result.nll_error =
      sums.rows > 1 && std::isfinite(sums.total) ? std::sqrt(sums.squares / (rows - 1) / rows) : INFINITY;
  if (sums.energy_rows > 0) result.energy_score = sums.energy / static_cast<double>(sums.energy_rows);
  if (!sums.refusal.empty()) {
    result.notes.push_back(fmt::format("the targets have no scores of their own: {}", sums.refusal));
    return result;
  }
  for (const TargetSums& target : sums.targets) result.targets.push_back(target.result(result.notes));
  return result;
}

Evaluation evaluate(const Distribution& prediction, const Rows& y, const EvaluationOptions& options) {
  Evaluator evaluator(options);
  evaluator.add(prediction, y);
  return evaluator.result();
}

}  // namespace mixden
