#include <unistd.h>

#include <algorithm>

#include <filesystem>
#include <numeric>

#include "distributions/numerics/special.hpp"
#include "distributions/queries/from_draws.hpp"
#include "distributions/structure.hpp"
#include "graph/node.hpp"
#include "mixden/checkpoint.hpp"
#include "mixden/testing/checks.hpp"
#include "testing/boxes.hpp"
#include "testing/density.hpp"
#include "testing/tails.hpp"

namespace mixden::testing {

using namespace detail;

namespace {

using Values = std::vector<double>;
using Tensors = std::vector<Tensor>;

Tensor column(const Values& values) { return Tensor::per_row(values, {}); }

/// The same distribution with its constant parameters swapped for others, in order.
Distribution with_constants(const Distribution& distribution, const Tensors& others) {
  Tensors all = all_tensors(distribution);
  auto next = others.begin();
  for (Tensor& tensor : all) tensor = is_literal(tensor) ? *next++ : tensor;
  return with_all_tensors(distribution, all);
}

Distribution as_shared(const Distribution& distribution) {
  if (is_traced(distribution) || distribution.rows() != 1 || !distribution.batch_shape().empty()) {
    fail<ArgumentError>("the conformance suite takes one concrete distribution, with one row and no batch shape");
  }
  const Tensors own = free_tensors(distribution);
  Tensors shared = own;
  for (Tensor& tensor : shared) tensor = Tensor::shared(tensor.shape(), tensor.values());
  return replace(distribution, own, shared);
}

/// A marginal that was estimated from draws cannot vouch for draws.
Distribution exact_marginal(const Distribution& distribution, int coordinate) {
  if (needs_draws(distribution, coordinate)) fail<ArgumentError>("its marginal has no closed form");
  return distribution.marginal(coordinate);
}

class TemporaryFile {
 public:
  TemporaryFile() : path_(std::filesystem::temp_directory_path() / "mixden-conformance-XXXXXX") {
    const int descriptor = mkstemp(path_.data());
    if (descriptor < 0) fail<FileError>("cannot create {}", path_);
    close(descriptor);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

class Suite {
 public:
  Suite(const Distribution& distribution, const ConformanceOptions& options)
      : subject_(as_shared(distribution)), size_(subject_.impl().event_size()), generator_{options.seed} {
    require(options.draws >= 100, "draws", options.draws, "at least 100");
    require(options.false_failure_rate > 0 && options.false_failure_rate < 1, "false_failure_rate",
            options.false_failure_rate, "strictly between 0 and 1");
    // A test of fit, a mean and a variance for each coordinate, a covariance for each pair, and the entropy.
    rate_ = options.false_failure_rate / (3 * size_ + 0.5 * size_ * (size_ - 1) + 1);
    values_ = options.sampler ? options.sampler(generator_, options.draws)
                              : subject_.sample(generator_, options.draws).values();
    if (values_.size() != options.draws * size_)
      fail<ShapeError>("the sampler gave {} numbers, not {}", values_.size(), options.draws * size_);
    draws_ = Tensor::per_row(Rows(values_, size_), subject_.event_shape());
    for (const Tensor& tensor : all_tensors(subject_)) {
      if (is_literal(tensor)) constants_.push_back(tensor);
    }
  }

  Report run() {
    attempt("the coordinates", [&] { check_coordinates(); });
    if (!has_compared_draws_ && report_.passed())
      report_.failures.emplace_back(
          "the draws could not be compared with log_prob, so nothing shows that either is right");
    attempt("the moments", [&] { check_moments(); });
    attempt("the entropy",
            [&] { check_average("the entropy", (-subject_.log_prob(draws_)).values(), subject_.entropy(), 0); });
    attempt("the gradients", [&] { check_gradients(); });
    attempt("saving", [&] { check_saving(); });
    return report_;
  }

 private:
  /// A query that is refused is skipped, but one that breaks down is a failure.
  bool attempt(std::string_view what, const std::function<void()>& check) {
    try {
      check();
      return true;
    } catch (const ArgumentError& error) {
      report_.skipped.push_back(fmt::format("{}: {}", what, error.what()));
    } catch (const Error& error) {
      report_.failures.push_back(fmt::format("{}: {}", what, error.what()));
    }
    return false;
  }

  void include(std::string_view what, const Report& other) {
    for (const std::string& line : other.failures) report_.failures.push_back(fmt::format("{}: {}", what, line));
    for (const std::string& line : other.skipped) report_.skipped.push_back(fmt::format("{}: {}", what, line));
  }

  /// Reports the first pair that differs.
  void expect_near(std::string_view what, const Values& found, const Values& expected, double tolerance,
                   const Values& places = {}) {
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i] == expected[i] ||
          std::abs(found[i] - expected[i]) <= tolerance * std::clamp(std::abs(expected[i]), 1.0, 1e300))
        continue;
      report_.failures.push_back(fmt::format("{} is {}, not {}{}", what, found[i], expected[i],
                                             places.empty() ? "" : fmt::format(", at {}", places[i])));
      return;
    }
  }

  Values coordinate(int i) const {
    Values result(values_.size() / size_);
    for (std::size_t row = 0; row < result.size(); ++row) result[row] = values_[row * size_ + i];
    return result;
  }

  /// The first draws, along a leading axis.
  Tensor few_draws() const {
    constexpr int count = 6;
    return Tensor::shared(join({count}, subject_.event_shape()), {values_.begin(), values_.begin() + count * size_});
  }

  void check_coordinates() {
    Tensor chained = 0.0;
    bool whole = true;
    for (int i = 0; i < size_; ++i) {
      const std::string name = size_ == 1 ? "the value" : fmt::format("coordinate {}", i);
      const auto given = [&](const Tensor& earlier) {
        return exact_marginal(i == 0 ? subject_ : subject_.conditional(iota(i), slice(earlier, 0, i)), 0);
      };
      Distribution every;
      Distribution first;
      const bool conditional = attempt(name + ", given those before it", [&] {
        every = given(flatten(draws_));
        first = given(flatten(few_draws()[0]));
      });
      if (!conditional && needs_draws(subject_, i)) return check_boxes(i);
      if (!conditional && !attempt(name, [&] { every = first = subject_.marginal(i); })) return;
      whole = whole && conditional;
      chained = chained + every.log_prob(column(coordinate(i)));
      if (i == 0 && !first.impl().has_cdf()) {
        include(name, check_against_density(coordinate(i), first, rate_));
        has_compared_draws_ = true;
        continue;
      }
      include(name, check_samples(coordinate(i), every, rate_));
      has_compared_draws_ = true;
      check_integral(name, first);
      check_inversion(name, first);
    }
    if (whole && size_ > 1)
      expect_near("the sum of the coordinates' log_prob", chained.values(), subject_.log_prob(draws_).values(), 1e-8);
  }

  /// Checks one box for each coordinate from `first` on, since those have no conditionals to be checked through.
  void check_boxes(int first) {
    std::vector<Values> coordinates;
    for (int i = 0; i < size_; ++i) {
      if (subject_.impl().measure(i) != Measure::density) return;
      coordinates.push_back(coordinate(i));
    }
    for (int i = first; i < size_; ++i) {
      const auto [from_density, from_draws] = estimate_box(subject_, coordinates, i, generator_);
      check_average(fmt::format("the probability of box {}, by its share of the samples,", i), from_density, from_draws,
                    0);
    }
    has_compared_draws_ = true;
  }

  /// Adds up exp(log_prob) from left to right, by a five-point Gauss rule on cells of little probability.
  void check_integral(const std::string& name, const Distribution& scalar) {
    Values levels;
    for (int i = -300; i <= 300; ++i) levels.push_back(0.5 * std::erfc(i / 70.0));
    Values edges = scalar.quantile(column(levels)).values();
    const PackedLaw packed = scalar.impl().law();
    const Values p = packed.parameters.values();
    const std::vector<Atom> atoms = atoms_of(*packed.law, p.data());
    const auto range = std::ranges::minmax(edges);
    std::ranges::copy_if(knots_of(*packed.law, p.data(), Spacing::fine), std::back_inserter(edges),
                         [&](double x) { return range.min < x && x < range.max; });
    // Under a bijector, a quantile and the mass that it stands for can differ by rounding.
    std::erase_if(edges, [&](double x) {
      const double slack = 1e-12 * std::abs(x);
      const auto next = std::ranges::lower_bound(atoms, x - slack, {}, &Atom::value);
      return next != atoms.end() && next->value <= x + slack;
    });
    for (const Atom& atom : atoms) edges.push_back(atom.value);
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());

    Values points;
    for (std::size_t i = 0; i < edges.size(); ++i) {
      for (const double node : gauss_nodes)
        points.push_back(std::lerp(edges[i == 0 ? 0 : i - 1], edges[i], (node + 1) / 2));
      points.push_back(edges[i]);
    }
    // An angle's log_prob repeats in every period, so the law's, which does not, takes its place.
    Values heights = exp(scalar.log_prob(column(points))).values();
    for (std::size_t i = 0; i < points.size() && packed.law->period(p.data()) > 0; ++i)
      heights[i] = std::exp(packed.law->log_prob(p.data(), points[i], Law::Part::density));
    const auto is_atom = [&](double x) { return std::ranges::binary_search(atoms, x, {}, &Atom::value); };
    Values totals;
    double total = 0;
    for (std::size_t i = 0, at = 0; i < edges.size(); ++i, ++at) {
      for (const double weight : gauss_weights) {
        if (i > 0 && !is_atom(points[at]) && std::isfinite(heights[at]))
          total += weight * heights[at] * (edges[i] - edges[i - 1]) / 2;
        ++at;
      }
      totals.push_back(total += is_atom(edges[i]) ? heights[at] : 0);
    }
    expect_near(name + ": the total probability", {total}, {1}, 1e-5);
    expect_near(name + ": the cdf", scalar.cdf(column(edges)).values(), totals, 1e-5, edges);
    expect_near(name + ": 1 - survival", (1.0 - scalar.survival(column(edges))).values(), totals, 1e-5, edges);
  }

  void check_inversion(const std::string& name, const Distribution& scalar) {
    const Values levels{1e-6, 1e-3, 0.02, 0.1, 0.25, 0.4, 0.5, 0.63, 0.75, 0.9, 0.98, 1 - 1e-3, 1 - 1e-6};
    const Tensor quantiles = scalar.quantile(column(levels));
    Values nearest = probability_below(scalar, quantiles);
    const Values reached = scalar.cdf(quantiles).values();
    for (std::size_t i = 0; i < levels.size(); ++i) nearest[i] = std::min(std::max(levels[i], nearest[i]), reached[i]);
    expect_near(name + ": the cdf at a quantile", nearest, levels, 1e-9, quantiles.values());
  }

  /// A t-test, widened by the leading term that skewness adds to its critical value (Hall, 1992).
  void check_average(const std::string& what, const Values& terms, const Estimate& claim, int index) {
    const auto n = static_cast<double>(terms.size());
    const double expected = claim.at(0, index);
    const double mean = std::accumulate(terms.begin(), terms.end(), 0.0) / n;
    double second = 0;
    double third = 0;
    for (const double term : terms) {
      second += (term - mean) * (term - mean) / n;
      third += (term - mean) * (term - mean) * (term - mean) / n;
    }
    const double z = -standard_normal_quantile(rate_ / 2);
    const double skewness = second > 0 ? std::abs(third) / std::pow(second, 1.5) : 0;
    const double error =
        std::hypot(std::sqrt(second / n), claim.is_monte_carlo() ? claim.standard_error.at(0, index) : 0);
    const double allowed = error * (z + skewness * (2 * z * z + 1) / (6 * std::sqrt(n))) + 1e-9 * std::abs(expected);
    if (std::abs(mean - expected) <= allowed) return;
    report_.failures.push_back(
        fmt::format("{} is {:.6g}, but the draws give {:.6g} +- {:.2g}", what, expected, mean, error));
  }

  void check_moments() {
    Estimate variance;
    try {
      variance = subject_.variance();
    } catch (const NumericError& error) {
      if (std::string_view(error.what()).find("does not exist") == std::string_view::npos) throw;
    }
    if (!variance.defined() || !is_known_within(variance, domains::finite)) {
      report_.skipped.emplace_back("the moments: a variance is not finite");
      return;
    }
    const Estimate mean = subject_.mean();
    const Estimate covariance = subject_.covariance();
    std::vector<Values> centred;
    for (int i = 0; i < size_; ++i) {
      const std::string place = size_ == 1 ? "" : fmt::format(" of coordinate {}", i);
      Values& own = centred.emplace_back(coordinate(i));
      check_average("the mean" + place, own, mean, i);
      for (double& x : own) x -= mean.at(0, i);
      for (int j = 0; j <= i; ++j) {
        Values products(own.size());
        std::ranges::transform(own, centred[j], products.begin(), std::multiplies());
        if (j == i) check_average("the variance" + place, products, variance, i);
        if (j < i)
          check_average(fmt::format("the covariance of coordinates {} and {}", j, i), products, covariance,
                        i * size_ + j);
      }
      if (!covariance.is_monte_carlo())
        expect_near("the covariance's diagonal", {covariance.at(0, i * size_ + i)}, {variance.at(0, i)}, 1e-9);
    }
  }

  void check_gradients() {
    const Tensor y = few_draws();
    include("log_prob",
            check_gradient([&](const Tensors& x) { return with_constants(subject_, x).log_prob(y); }, constants_));
    if (!subject_.event_shape().empty() || !subject_.impl().has_cdf()) return;
    include("cdf", check_gradient([&](const Tensors& x) { return with_constants(subject_, x).cdf(y); }, constants_));
  }

  // The parameters are made to depend on the input, as a network's would.
  void check_saving() {
    const Tensor input = Input(Shape{}, float64);
    const DistributionLayer layer([&](const Tensor& zero) {
      Tensors traced = constants_;
      for (Tensor& tensor : traced) tensor = tensor + zero;
      return with_constants(subject_, traced);
    });
    const TemporaryFile file;
    save(file.path(), Model(input, layer(input)));
    const Values zero{0};
    const Distribution loaded = load(file.path()).predict(zero);
    expect_near("log_prob after a save", loaded.log_prob(few_draws()).values(), subject_.log_prob(few_draws()).values(),
                1e-10);
    attempt("the JSON form", [&] {
      const Distribution read = distribution_from_json(to_json(loaded)[0]);
      const Tensor y = reshape(few_draws(), join({-1}, read.event_shape()));
      expect_near("log_prob from the JSON form", read.log_prob(y).values(), subject_.log_prob(few_draws()).values(),
                  1e-9);
    });
  }

  Distribution subject_;
  int size_;
  Generator generator_;
  /// The false-failure rate of each statistical check.
  double rate_ = 0;
  Values values_;
  Tensor draws_;
  Tensors constants_;
  Report report_;
  bool has_compared_draws_ = false;
};

}  // namespace

Report check_conformance(const Distribution& distribution, const ConformanceOptions& options) {
  return Suite(distribution, options).run();
}

}  // namespace mixden::testing
