#include "estimator/families.hpp"

#include <algorithm>
#include <charconv>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "data/encoder.hpp"
#include "estimator/censoring.hpp"
#include "estimator/target_bounds.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view inflated = "inflated_";

FamilyChoice family_choice(const std::string& name) {
  FamilyChoice choice{name};
  // Until the search has chosen, only what every family needs of a target is checked.
  std::string_view rest = is_open(name) ? usual_family : std::string_view(name);
  choice.has_masses = rest.starts_with(inflated);
  if (choice.has_masses) rest.remove_prefix(inflated.size());
  for (const auto& [prefix, wrap] :
       {std::pair<std::string_view, Head (*)(const Head&)>{"zero_inflated_", heads::zero_inflated},
        {"hurdle_", heads::hurdle}}) {
    if (!name.starts_with(prefix)) continue;
    rest.remove_prefix(prefix.size());
    choice.with_zeros = wrap;
  }
  choice.family = find_family(rest);
  if (!choice.family || (choice.has_masses && (!choice.family->scalar || choice.family->mixes_to_itself)) ||
      (choice.with_zeros && (!choice.family->scalar || choice.family->support.low != 0))) {
    std::vector<std::string> names(known_families().size());
    std::ranges::transform(known_families(), names.begin(), &Family::name);
    fail<ArgumentError>("\"{}\" is not a known family{}; choose from {}", printable(name), suggestion(name, names),
                        family_names());
  }
  if (name == "hurdle_tweedie")
    fail<ArgumentError>("a hurdle cannot take away the tweedie family's own mass at 0; use tweedie or hurdle_gamma");
  return choice;
}

/// Splits a list of families at its commas into one name for each target.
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

/// The inverse of `names_in`: a list with commas, or one name if all are the same.
std::string joined(const std::vector<std::string>& names) {
  std::string all = names[0];
  for (std::size_t k = 1; k < names.size(); ++k) all.append(",").append(names[k]);
  return std::ranges::count(names, names[0]) == std::ssize(names) ? names[0] : all;
}

/// The families worth trying for one target, the likeliest first. Each rules out what the target's values show to be
/// impossible, such as negative amounts. `is_thorough` adds those of the family "auto".
std::vector<std::string> suitable_families(const TargetFacts::Target& target, Interval bounds, bool is_thorough,
                                           bool is_censored) {
  if (target.classes > 0) return {"categorical"};
  if (!is_censored && target.is_whole && target.least == 0 && target.most == 1) return {"bernoulli"};
  // The ties of a censored target are its limits of censoring, and get no point masses.
  const std::string prefix(!is_censored && !target.masses().empty() ? inflated : "");
  // A target with bounds other than 0 and ∞ gets a truncated normal, even if it looks like an amount.
  const bool is_amount =
      target.is_amount() && (target.least > 0 || !is_censored) && bounds.low <= 0 && std::isinf(bounds.high);
  const std::string positive(target.least > 0 ? prefix : inflated);
  std::vector<std::string> names{is_amount ? positive + "log_normal" : prefix + "normal"};
  if (is_thorough && !is_amount) names.push_back(prefix + "student_t");
  if (is_thorough && !is_amount && target.least > 0) names.push_back(positive + "log_normal");
  if (is_thorough && (is_amount || target.least > 0)) names.push_back(positive + "gamma");
  if (is_thorough && target.least > 0 && target.most < 1) names.push_back(prefix + "beta");
  if (!target.is_count()) return names;
  // Counts may vary less than any Poisson does, and then need masses or a density. A count's mass compares with a
  // density, since it stands for a width of 1.
  if (!prefix.empty()) names.insert(names.begin(), prefix + "negative_binomial");
  if (is_thorough) names.insert(names.begin(), "poisson");
  names.insert(names.begin(), "negative_binomial");
  return names;
}

/// The one family that suits a target under an exposure.
std::string exposed_family(const TargetFacts::Target& target) {
  if (target.is_count() || (target.is_whole && target.least >= 0 && target.most <= 100)) return "negative_binomial";
  return target.least > 0 ? "log_normal" : target.least == 0 ? "inflated_log_normal" : "normal";
}

void check_exposure(const EstimatorOptions& options) {
  if (options.targets.size() > 1 || options.head)
    fail<ArgumentError>("an exposure is for one target, and no head of your own");
  if (options.exposure == options.targets[0] || std::ranges::count(options.ignore, options.exposure) > 0)
    fail<ArgumentError>("the column \"{}\" holds the exposure, so it cannot be the target or ignored",
                        printable(options.exposure));
  const FamilyChoice choice = family_choice(options.family);
  const Family& family = *choice.family;
  const bool is_count = family.name == "poisson" || family.name == "negative_binomial";
  const bool is_amount = std::isinf(family.support.high) && family.scalar && family.name != "binomial" && !is_count;
  if (!is_amount && !(is_count && !choice.name.starts_with("hurdle_")))
    fail<ArgumentError>("the mean of the {} family cannot be proportional to an exposure", choice.name);
}

}  // namespace

std::vector<double> masses_for(const TargetFacts::Target& target, const Family& family, bool is_exposed) {
  std::vector<double> masses = target.masses();
  if (is_exposed) std::erase_if(masses, [](double mass) { return mass != 0; });
  if (target.least == 0 && !family.support.contains(0) && (masses.empty() || masses[0] != 0))
    masses.insert(masses.begin(), 0);
  return masses;
}

void check_family(const EstimatorOptions& options) {
  const std::vector<std::string> names = names_in(options.family, options.targets.size());
  bool needs_trials = false;
  for (const std::string& name : names) {
    const Family& family = *family_choice(name).family;
    needs_trials |= family.name == "binomial";
    if (is_mixed(joined(names)) && (!family.scalar || is_open(name)))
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
  if (!options.exposure.empty()) check_exposure(options);
  if (names[0] == "dirichlet" && options.targets.size() < 2)
    fail<ArgumentError>("the dirichlet family needs at least two targets");
}

void suit_family(EstimatorOptions& options, const Encoder& encoder) {
  std::vector<std::string> names = names_in(options.family, options.targets.size());
  const auto has_classes = [](const ColumnCode& target) { return !target.labels.empty(); };
  if (!options.exposure.empty() && has_classes(encoder.targets[0]))
    fail<ArgumentError>("the target \"{}\" holds classes, so it can have no exposure", printable(options.targets[0]));
  for (std::size_t k = 0; const Interval bounds : bounds_of(options)) {
    if (has_classes(encoder.targets[k++]) && is_bounded(bounds))
      fail<ArgumentError>("the target \"{}\" holds classes, so it can have no bounds",
                          printable(options.targets[k - 1]));
  }
  const bool has_numbers = !std::ranges::all_of(encoder.targets, has_classes);
  if (is_open(options.family) && has_numbers) return;
  // A single name is meant for the targets of numbers, so it yields to "categorical" for those of classes.
  const bool may_yield = !is_mixed(options.family) && family_choice(names[0]).family->scalar &&
                         (has_numbers || options.family == usual_family || is_open(options.family));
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
  for (const std::string& name : names_in(options.family, options.targets.size()))
    choices.push_back(family_choice(name));
  return choices;
}

int components_for(EstimatorOptions options, const std::string& family) {
  if (!options.head) options.family = family;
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

std::vector<std::string> families_for(const EstimatorOptions& options, const TargetFacts& facts) {
  if (options.head) return {std::string(own_family)};
  if (!is_open(options.family)) return {options.family};
  if (!options.exposure.empty()) return {exposed_family(facts.targets[0])};
  std::vector<std::vector<std::string>> each;
  std::size_t most = 0;
  const std::vector<Interval> bounds = bounds_of(options);
  for (const TargetFacts::Target& target : facts.targets) {
    each.push_back(
        suitable_families(target, bounds[each.size()], options.family == automatic_family, is_censored(options)));
    most = std::max(most, each.back().size());
  }
  std::vector<std::string> families;
  for (std::size_t rank = 0; rank < most; ++rank) {
    std::vector<std::string> names;
    names.reserve(each.size());
    for (const std::vector<std::string>& own : each) names.push_back(own[std::min(rank, own.size() - 1)]);
    families.push_back(joined(names));
  }
  return families;
}

}  // namespace mixden::detail

std::string mixden::family_names() {
  std::string names;
  for (const detail::Family& family : detail::known_families()) names += fmt::format("{}, ", family.name);
  return names +
         "or one of one target after inflated_, or one for positive values or counts after zero_inflated_ or hurdle_";
}
