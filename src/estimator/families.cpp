#include "estimator/families.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "data/encoder.hpp"
#include "data/names.hpp"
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
    std::vector<std::string> names(families.size());
    std::ranges::transform(families, names.begin(), &Family::name);
    fail<ArgumentError>("\"{}\" is not a known family{}; choose from {}", printable(name), suggestion(name, names),
                        family_names());
  }
  return choice;
}

/// One for each target.
std::vector<std::string> names_in(const std::string& family, std::size_t targets) {
  std::vector<std::string> names(1);
  for (const char c : family) {
    if (c == ',') names.emplace_back();
    if (c != ',' && c != ' ') names.back() += c;
  }
  if (names.size() == 1) names.resize(targets, names[0]);
  if (names.size() == targets) return names;
  fail<ArgumentError>("{} families are named for {} target(s); name one for all, or one for each", names.size(),
                      targets);
}

/// One name, if all are the same.
std::string joined(const std::vector<std::string>& names) {
  std::string all = names[0];
  for (std::size_t k = 1; k < names.size(); ++k) all.append(",").append(names[k]);
  return std::ranges::count(names, names[0]) == std::ssize(names) ? names[0] : all;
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

void check_shares(const Table& table, const Rows& values) {
  for (std::size_t row = 0; row < values.rows(); ++row) {
    double total = 0;
    for (int k = 0; k < values.width(); ++k) total += values(row, k);
    // The distribution allows 1e-5, of which float32 uses some.
    if (std::abs(total - 1) > 9e-6) {
      fail<DataError>("{}: the targets sum to {}; for the dirichlet family they must sum to 1", table.place(row),
                      total);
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
  const std::vector<std::string> names = names_in(options.family, options.targets.size());
  bool needs_trials = false;
  for (const std::string& name : names) {
    const Family& family = *choose(name).family;
    needs_trials |= family.name == "binomial";
    if (is_mixed(joined(names)) && (!family.scalar || name == automatic_family))
      fail<ArgumentError>("\"{}\" is for all targets together, so it cannot stand in a list of families", name);
  }
  if (options.trials.empty() == needs_trials) {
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
  if (names[0] == "dirichlet" && options.targets.size() < 2)
    fail<ArgumentError>("the dirichlet family needs at least two targets");
}

void suit_family(EstimatorOptions& options, const Encoder& encoder) {
  std::vector<std::string> names = names_in(options.family, options.targets.size());
  const auto has_classes = [](const ColumnCode& target) { return !target.labels.empty(); };
  const bool has_numbers = !std::ranges::all_of(encoder.targets, has_classes);
  if (options.family == automatic_family && has_numbers) return;
  // One name is for the targets of numbers.
  const bool may_yield = !is_mixed(options.family) && choose(names[0]).family->scalar &&
                         (has_numbers || options.family == "normal" || options.family == automatic_family);
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (!has_classes(encoder.targets[k]) || names[k] == "categorical") continue;
    if (!may_yield) {
      fail<ArgumentError>("the target \"{}\" holds classes, such as \"{}\", so its family cannot be {}",
                          printable(options.targets[k]), printable(encoder.targets[k].labels[0]), names[k]);
    }
    names[k] = "categorical";
  }
  options.family = joined(names);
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

void check_targets(const EstimatorOptions& options, const Table& table, const Rows& values) {
  check_trials(options, table);
  const auto column = trials_column(options);
  const std::vector<double>* trials = column ? &table.column(*column).values : nullptr;
  const double most = trials_number(options).value_or(INFINITY);
  const std::vector<std::string> names = names_in(options.family, options.targets.size());
  for (int k = 0; k < values.width(); ++k) {
    const auto [family, with_zeros] = choose(names[k]);
    for (std::size_t row = 0; row < values.rows(); ++row) {
      const double value = values(row, k);
      if (!std::isnan(value) && !family->support.contains(value) && !(with_zeros && value == 0)) {
        reject(table, row, options.targets[k],
               fmt::format("for the {} family it must be {}{}", names[k], family->support.description,
                           with_zeros                     ? ", or 0"
                           : value == 0 && family->scalar ? fmt::format(" (hurdle_{} allows zeros)", family->name)
                                                          : ""));
      }
      if (const double limit = trials ? (*trials)[row] : most; value > limit && family->name == "binomial")
        reject(table, row, options.targets[k], fmt::format("it must not exceed the {} trials", limit));
    }
  }
  if (names[0] == "dirichlet") check_shares(table, values);
}

std::vector<std::string> families_for(const Examples& examples) {
  const auto all_within = [&](const Domain& domain) {
    return std::ranges::all_of(examples.facts.targets, [&](const TargetFacts::Target& target) {
      return target.classes > 0 ||
             (domain.contains(target.least) && domain.contains(target.most) && (target.is_whole || &domain != &count));
    });
  };
  std::vector<std::string> names{"normal", "student_t"};
  // A count's mass compares with a density, since it stands for a width of 1.
  if (all_within(count)) {
    names.insert(names.begin(), {"negative_binomial", "poisson"});
  } else {
    if (all_within(positive)) names.insert(names.end(), {"log_normal", "gamma"});
    if (all_within(domains::open_probability)) names.emplace_back("beta");
  }
  for (std::string& name : names) {
    std::vector<std::string> each;
    each.reserve(examples.targets);
    for (const TargetFacts::Target& target : examples.facts.targets)
      each.push_back(target.classes > 0 ? "categorical" : name);
    name = joined(each);
  }
  return names;
}

Head component_head(const EstimatorOptions& options, const Tensor& features, const Examples& examples,
                    const std::function<Head(const Head&, int first_target, int targets)>& adjust) {
  const int targets = examples.targets;
  const std::vector<std::string> names = names_in(options.family, targets);
  if (const Family* all = choose(names[0]).family;
      !is_mixed(options.family) && all->vector && (targets > 1 || !all->scalar))
    return adjust(all->vector(targets), 0, targets);
  const Tensor trials = trials_column(options) ? select(features, examples.facts.trials_input)
                                               : Tensor(trials_number(options).value_or(0));
  std::vector<Head> blocks;
  for (int k = 0; k < targets; ++k) {
    const auto [family, with_zeros] = choose(names[k]);
    const TargetFacts::Target& facts = examples.facts.targets[k];
    Target target = describe_target(examples.observed(k));
    target.largest = facts.classes > 0 ? facts.classes - 1 : facts.most;
    target.trials = trials;
    const Head head = adjust(family->scalar(target), k, 1);
    blocks.push_back(with_zeros ? with_zeros(head) : head);
  }
  return blocks.size() == 1 ? blocks[0] : heads::blockwise(blocks);
}

}  // namespace mixden::detail
