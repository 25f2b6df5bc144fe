#include "estimator/families.hpp"

#include <algorithm>
#include <charconv>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "data/encoder.hpp"

namespace mixden::detail {
namespace {

FamilyChoice choose(const std::string& name) {
  FamilyChoice choice{name};
  // Until the search has chosen, only what every family needs of a target is checked.
  std::string_view rest = name == automatic_family ? usual_family : std::string_view(name);
  for (const auto& [prefix, wrap] :
       {std::pair<std::string_view, Head (*)(const Head&)>{"zero_inflated_", heads::zero_inflated},
        {"hurdle_", heads::hurdle}}) {
    if (!name.starts_with(prefix)) continue;
    rest.remove_prefix(prefix.size());
    choice.with_zeros = wrap;
  }
  choice.family = find_family(rest);
  if (!choice.family || (choice.with_zeros && (!choice.family->scalar || choice.family->support.low != 0))) {
    std::vector<std::string> names(known_families().size());
    std::ranges::transform(known_families(), names.begin(), &Family::name);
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

}  // namespace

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
    require(domains::count.contains(*number) && *number > 0, "trials", *number, "a positive whole number, or a column");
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
                         (has_numbers || options.family == usual_family || options.family == automatic_family);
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

std::vector<FamilyChoice> family_choices(const EstimatorOptions& options) {
  std::vector<FamilyChoice> choices;
  for (const std::string& name : names_in(options.family, options.targets.size())) choices.push_back(choose(name));
  return choices;
}

int components_for(const EstimatorOptions& options) {
  const std::vector<FamilyChoice> choices = family_choices(options);
  return choices.size() == 1 && choices[0].family->mixes_to_itself ? 1 : options.components;
}

std::optional<double> trials_number(const EstimatorOptions& options) {
  const std::string& text = options.trials;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<std::string> trials_column(const EstimatorOptions& options) {
  return options.trials.empty() || trials_number(options) ? std::nullopt : std::optional(options.trials);
}

std::string family_for_numbers(std::string_view name, const TargetFacts& facts) {
  std::vector<std::string> names;
  names.reserve(facts.targets.size());
  for (const TargetFacts::Target& target : facts.targets) names.emplace_back(target.classes > 0 ? "categorical" : name);
  return joined(names);
}

std::vector<std::string> families_for(const TargetFacts& facts) {
  const auto all_within = [&](const Domain& domain) {
    return std::ranges::all_of(facts.targets, [&](const TargetFacts::Target& target) {
      return target.classes > 0 || (domain.contains(target.least) && domain.contains(target.most) &&
                                    (target.is_whole || &domain != &domains::count));
    });
  };
  std::vector<std::string> names{"normal", "student_t"};
  // A count's mass compares with a density, since it stands for a width of 1.
  if (all_within(domains::count)) {
    names.insert(names.begin(), {"negative_binomial", "poisson"});
  } else {
    if (all_within(domains::positive)) names.insert(names.end(), {"log_normal", "gamma"});
    if (all_within(domains::open_probability)) names.emplace_back("beta");
  }
  for (std::string& name : names) name = family_for_numbers(name, facts);
  return names;
}

}  // namespace mixden::detail

std::string mixden::family_names() {
  std::string names;
  for (const detail::Family& family : detail::known_families()) names += fmt::format("{}, ", family.name);
  return names + "or one for positive values or counts after zero_inflated_ or hurdle_";
}
