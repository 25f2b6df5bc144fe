#include "estimator/families.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "distributions/domain.hpp"
#include "estimator/starts.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {
namespace {

/// `with_spread` adds each target's own floor.
constexpr double least_scale = 0;
/// Beyond this, a full covariance has more outputs than most tables can pin down.
constexpr int most_correlated = 8;

/// What a head may need to know of one target.
struct Target {
  double largest = 0;
  /// The mean of the positive values.
  double typical = 1;
  LogSpread spread{};
  Tensor trials{};
};

struct Family {
  std::string_view name;
  Domain support;
  /// For one target, or null.
  Head (*scalar)(const Target&);
  /// For several together, or null if they are independent within a component.
  Head (*vector)(int targets) = nullptr;
};

using T = const Target&;
using domains::count, domains::finite, domains::positive;

Head diagonal(int targets) { return heads::independent(targets, heads::normal(least_scale)); }
Head full(int targets) { return heads::multivariate_normal(targets, least_scale); }
Head full_t(int targets) { return heads::multivariate_student_t(targets, least_scale); }

constexpr std::array families{
    Family{"normal", finite, [](T) { return heads::normal(least_scale); },
           [](int n) { return n <= most_correlated ? full(n) : diagonal(n); }},
    Family{
        "student_t", finite, [](T) { return heads::student_t(least_scale); },
        [](int n) { return n <= most_correlated ? full_t(n) : heads::independent(n, heads::student_t(least_scale)); }},
    Family{"logistic", finite, [](T) { return heads::logistic(least_scale); }},
    Family{"laplace", finite, [](T) { return heads::laplace(least_scale); }},
    Family{"gumbel", finite, [](T) { return heads::gumbel(least_scale); }},
    Family{"log_normal", positive, [](T target) { return target.spread.log_normal(); }},
    Family{"gamma", positive, [](T target) { return target.spread.gamma(); }},
    Family{"exponential", domains::non_negative, [](T) { return heads::exponential(); }},
    Family{"weibull", positive, [](T target) { return target.spread.weibull(); }},
    Family{"beta", domains::open_probability, [](T target) { return target.spread.beta(); }},
    Family{"von_mises",
           {-10, 10, true, true, "an angle in radians, between -10 and 10"},
           [](T) { return heads::von_mises(); }},
    Family{"poisson", count, [](T target) { return heads::poisson(target.typical); }},
    Family{"negative_binomial", count, [](T target) { return target.spread.negative_binomial(target.typical); }},
    Family{"binomial", count, [](T target) { return heads::binomial(target.trials); }},
    Family{"bernoulli", {0, 1, true, true, "0 or 1", true}, [](T) { return heads::bernoulli(); }},
    Family{"categorical",
           {0, 999, true, true, "a class from 0 to 999", true},
           [](T target) { return heads::categorical(static_cast<int>(target.largest) + 1); }},
    Family{"dirichlet", domains::open_probability, nullptr, heads::dirichlet},
    Family{"multivariate_normal", finite, nullptr, full},
    Family{"multivariate_normal_diag", finite, nullptr, diagonal},
    Family{"multivariate_normal_low_rank", finite, nullptr,
           [](int n) { return heads::low_rank_normal(n, static_cast<int>(std::sqrt(n)), least_scale); }},
    Family{"multivariate_student_t", finite, nullptr, full_t}};

/// A name, with its prefix for extra zeros taken apart.
struct Choice {
  const Family* family = nullptr;
  Head (*with_zeros)(const Head&) = nullptr;
};

Choice choose(std::string_view name) {
  Choice choice;
  // Until the search has chosen, only what every family needs of a target is checked.
  std::string_view rest = name == automatic_family ? "normal" : name;
  for (const auto& [prefix, wrap] :
       {std::pair<std::string_view, Head (*)(const Head&)>{"zero_inflated_", heads::zero_inflated},
        {"hurdle_", heads::hurdle}}) {
    if (!name.starts_with(prefix)) continue;
    rest.remove_prefix(prefix.size());
    choice.with_zeros = wrap;
  }
  choice.family = std::ranges::find(families, rest, &Family::name);
  if (choice.family == families.end() ||
      (choice.with_zeros && (!choice.family->scalar || choice.family->support.low != 0))) {
    fail<ArgumentError>("\"{}\" is not a known family; choose from {}", printable(name), family_names());
  }
  return choice;
}

std::optional<double> trials_number(const EstimatorOptions& options) {
  const std::string& text = options.trials;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

Target describe_target(const std::vector<double>& values) {
  Target target{.spread = LogSpread(values)};
  double total = 0;
  double positives = 0;
  for (const double value : values) {
    target.largest = std::max(target.largest, value);
    total += value;
    positives += value > 0 ? 1 : 0;
  }
  if (total > 0) target.typical = total / positives;
  return target;
}

[[noreturn]] void reject(const Table& table, std::size_t row, const std::string& column, std::string_view expected) {
  fail<DataError>("{}: \"{}\" is {}; {}", table.place(row), printable(column), table.column(column).values[row],
                  expected);
}

void check_shares(const EstimatorOptions& options, const Table& table) {
  const std::vector<double> totals = sum(table.numbers(options.targets)).values();
  for (std::size_t row = 0; row < totals.size(); ++row) {
    // The distribution allows 1e-5, of which float32 uses some.
    if (std::abs(totals[row] - 1) > 9e-6) {
      fail<DataError>("{}: the targets sum to {}; for the dirichlet family they must sum to 1", table.place(row),
                      totals[row]);
    }
  }
}

}  // namespace

std::string family_names() {
  std::string names;
  for (const Family& family : families) names += fmt::format("{}, ", family.name);
  return names + "or one for positive values or counts after zero_inflated_ or hurdle_";
}

void check_family(const EstimatorOptions& options) {
  const std::string_view name = choose(options.family).family->name;
  if (options.trials.empty() == (name == "binomial")) {
    fail<ArgumentError>("{}", options.trials.empty()
                                  ? "the binomial family needs trials: a number, or the name of a column"
                                  : "trials are only for the binomial family");
  }
  if (const auto number = trials_number(options))
    require(count.contains(*number) && *number > 0, "trials", *number, "a positive whole number, or a column");
  if (const auto column = trials_column(options);
      column && std::ranges::count(options.targets, *column) + std::ranges::count(options.ignore, *column) > 0) {
    fail<ArgumentError>("the column \"{}\" holds the trials, so it cannot be a target or ignored", printable(*column));
  }
  if (name == "dirichlet" && options.targets.size() < 2)
    fail<ArgumentError>("the dirichlet family needs at least two targets");
}

std::optional<std::string> trials_column(const EstimatorOptions& options) {
  return options.trials.empty() || trials_number(options) ? std::nullopt : std::optional(options.trials);
}

void check_trials(const EstimatorOptions& options, const Table& table) {
  const auto column = trials_column(options);
  if (!column) return;
  const std::vector<double> trials = table.numbers({*column}).values();
  for (std::size_t row = 0; row < trials.size(); ++row) {
    if (!count.contains(trials[row])) reject(table, row, *column, fmt::format("trials must be {}", count.description));
  }
}

void check_targets(const EstimatorOptions& options, const Table& table) {
  check_trials(options, table);
  const auto [family, with_zeros] = choose(options.family);
  const auto column = trials_column(options);
  const std::vector<double>* trials = column ? &table.column(*column).values : nullptr;
  const double most = trials_number(options).value_or(INFINITY);
  for (const std::string& name : options.targets) {
    const std::vector<double>& values = table.column(name).values;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (!family->support.contains(values[row]) && !(with_zeros && values[row] == 0)) {
        reject(table, row, name,
               fmt::format("for the {} family it must be {}{}", options.family, family->support.description,
                           with_zeros                           ? ", or 0"
                           : values[row] == 0 && family->scalar ? fmt::format(" (hurdle_{} allows zeros)", family->name)
                                                                : ""));
      }
      if (const double limit = trials ? (*trials)[row] : most; values[row] > limit) {
        reject(table, row, name, fmt::format("it must not exceed the {} trials", limit));
      }
    }
  }
  if (family->name == "dirichlet") check_shares(options, table);
}

std::vector<std::string> families_for(const Examples& examples) {
  const auto all_within = [&](const Domain& domain) {
    return std::ranges::all_of(iota(examples.targets), [&](int k) {
      return std::ranges::all_of(examples.observed(k), [&](double value) { return domain.contains(value); });
    });
  };
  std::vector<std::string> names{"normal", "student_t"};
  // A count's mass compares with a density, since it stands for a width of 1.
  if (all_within(count)) return {"negative_binomial", "poisson", "normal", "student_t"};
  if (all_within(positive)) names.insert(names.end(), {"log_normal", "gamma"});
  if (all_within(domains::open_probability)) names.emplace_back("beta");
  return names;
}

Head component_head(const EstimatorOptions& options, const Tensor& features, const Examples& examples,
                    const std::function<Head(const Head&, int first_target, int targets)>& adjust) {
  const auto [family, with_zeros] = choose(options.family);
  const int targets = examples.targets;
  if (family->vector && (targets > 1 || !family->scalar)) return adjust(family->vector(targets), 0, targets);
  Tensor trials = trials_number(options).value_or(0);
  if (const auto column = trials_column(options)) {
    trials =
        select(features, static_cast<int>(std::ranges::find(options.features, *column) - options.features.begin()));
  }
  std::vector<Head> blocks;
  for (int k = 0; k < targets; ++k) {
    Target target = describe_target(examples.observed(k));
    target.trials = trials;
    const Head head = adjust(family->scalar(target), k, 1);
    blocks.push_back(with_zeros ? with_zeros(head) : head);
  }
  return blocks.size() == 1 ? blocks[0] : heads::blockwise(blocks);
}

}  // namespace mixden::detail
