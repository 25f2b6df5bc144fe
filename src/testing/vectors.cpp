// Checks of vectors. Each is several exact tests of scalars, which share the rate.
#include <algorithm>

#include "core/fail.hpp"
#include "evaluation/joint_sums.hpp"
#include "evaluation/marginal.hpp"
#include "mixden/layers.hpp"
#include "mixden/testing/checks.hpp"
#include "runtime/jobs.hpp"
#include "testing/rate.hpp"

namespace mixden::testing {

using namespace detail;

namespace {

constexpr std::size_t neighbours = 10;
constexpr std::size_t most_to_learn_from = 2000;

void include(Report& report, std::string_view what, const Report& part) {
  for (const std::string& line : part.failures) report.failures.push_back(fmt::format("{}: {}", what, line));
}

std::vector<double> column(const Rows& table, int index) {
  std::vector<double> values(table.rows());
  for (std::size_t row = 0; row < values.size(); ++row) values[row] = table(row, index);
  return values;
}

/// Tells two samples apart by the distance to each one's nearest rows. It learns from some even rows only, so its
/// scores of the other rows are independent, and alike in both samples if those have one source.
class Classifier {
 public:
  Classifier(const Rows& first, const Rows& second)
      : width_(first.width()), learnt_(std::min({first.rows() / 2, second.rows() / 2, most_to_learn_from})) {
    for (const Rows& sample : {first, second}) {
      for (std::size_t at = 0; at < learnt_ * width_; ++at) known_.push_back(sample(at / width_ * 2, at % width_));
    }
    units_ = Scaling::of(Rows(known_, width_)).stddev;
  }

  std::vector<double> scores(const Rows& sample) const {
    std::vector<double> result(sample.rows() - learnt_);
    run_jobs(result.size(), 0, [&](std::size_t k) {
      const std::size_t row = k < learnt_ ? 2 * k + 1 : k + learnt_;
      const double to_first = distance(sample, row, 0);
      const double to_second = distance(sample, row, 1);
      result[k] = to_first == to_second ? 0.5 : to_first / (to_first + to_second);
    });
    return result;
  }

 private:
  /// The sum of the distances to the nearest known rows of one sample.
  double distance(const Rows& sample, std::size_t row, std::size_t which) const {
    std::vector<double> squares(learnt_);
    for (int i = 0; i < width_; ++i) {
      const double value = sample(row, i);
      for (std::size_t k = 0; k < learnt_; ++k) {
        const double gap = (value - known_[(which * learnt_ + k) * width_ + i]) / units_[i];
        squares[k] += gap * gap;
      }
    }
    std::ranges::partial_sort(squares, squares.begin() + neighbours);
    double total = 0;
    for (std::size_t k = 0; k < neighbours; ++k) total += std::sqrt(squares[k]);
    return total;
  }

  int width_;
  /// How many rows of each sample are known.
  std::size_t learnt_;
  std::vector<double> known_;
  std::vector<double> units_;
};

}  // namespace

Report check_vectors(const Rows& samples, const Rows& others, double rate) {
  check_rate(rate);
  if (samples.width() != others.width() || samples.width() == 0)
    fail<ShapeError>("the samples have {} and {} column(s)", samples.width(), others.width());
  const std::size_t fewer = std::min(samples.rows(), others.rows());
  require(fewer >= 2 * neighbours, "the number of samples", fewer, fmt::format("at least {}", 2 * neighbours));
  Report report;
  for (int i = 0; i < samples.width(); ++i) {
    include(report, fmt::format("coordinate {}", i),
            check_samples(column(samples, i), column(others, i), rate / 2 / samples.width()));
  }
  const Classifier classifier(samples, others);
  include(report, "the nearest neighbours tell the samples apart",
          check_samples(classifier.scores(samples), classifier.scores(others), rate / 2));
  return report;
}

Report check_calibration(const Rows& observed, const Distribution& prediction, double rate) {
  check_rate(rate);
  check_observations(prediction, observed);
  std::vector<std::vector<double>> ranks = ranks_among_draws(prediction, observed, 0);
  std::erase_if(ranks, [](const std::vector<double>& row) { return row.empty(); });
  if (ranks.empty()) fail<DataError>("there are no complete rows to check");
  Report report;
  for (int k = 0; k <= observed.width(); ++k) {
    std::vector<double> own(ranks.size());
    std::ranges::transform(ranks, own.begin(), [=](const std::vector<double>& row) { return row[k]; });
    include(report, k == 0 ? "the ranks of the density" : fmt::format("the ranks of coordinate {}", k - 1),
            check_samples(own, uniform_cdf, k == 0 ? rate / 2 : rate / 2 / observed.width()));
  }
  return report;
}

}  // namespace mixden::testing
