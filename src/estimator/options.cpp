#include "estimator/options.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "data/cells.hpp"
#include "estimator/censoring.hpp"
#include "estimator/families.hpp"
#include "estimator/joints.hpp"
#include "estimator/target_bounds.hpp"

namespace mixden {

using namespace detail;

namespace {

template <class T>
void check_limits(const OptionDescription& option, const T& value) {
  if constexpr (std::same_as<T, int> || std::same_as<T, double>) {
    constexpr bool is_whole = std::same_as<T, int>;
    const bool is_within = value >= option.least && (is_whole ? value <= option.most : value < option.most);
    const std::string range = is_whole ? fmt::format("between {} and {}", option.least, option.most)
                              : std::isinf(option.most)
                                  ? "positive and finite"
                                  : fmt::format("at least {} and below {}", option.least, option.most);
    require(is_within || (option.zero_is_automatic && value == 0), option.name, value,
            range + (option.zero_is_automatic ? ", or 0 to have it chosen" : ""));
  } else if constexpr (std::same_as<T, std::optional<double>>) {
    if (value) check_limits(option, *value);
  } else if constexpr (std::same_as<T, std::vector<int>>) {
    for (const int each : value) check_limits(option, each);
  }
}

}  // namespace

std::optional<int> detail::find_target(const EstimatorOptions& options, const std::string& name) {
  const std::vector<std::string>& targets = options.targets;
  auto found = std::ranges::find(targets, name);
  if (found == targets.end()) found = std::ranges::find(targets, name_key(name), name_key);
  return found == targets.end() ? std::nullopt : std::optional(static_cast<int>(found - targets.begin()));
}

void validate(const EstimatorOptions& options) {
  if (options.targets.empty()) fail<ArgumentError>("no target column is named");
  std::set<std::string> seen;
  for (const auto* names : {&options.targets, &options.features, &options.ignore}) {
    for (const std::string& name : *names) {
      if (!seen.insert(name).second)
        fail<ArgumentError>("the column \"{}\" is named twice among the targets, features and ignored columns",
                            printable(name));
    }
  }
  for (const std::string& mark : options.not_missing) {
    require(!mark.empty() && is_missing_mark(mark), "a mark of not_missing", printable(mark),
            "one of the usual marks of a missing cell, such as NA");
    if (std::ranges::count(options.missing, mark) > 0)
      fail<ArgumentError>("\"{}\" is named both as missing and as not missing", mark);
  }
  check_family(options);
  for (const auto* names : {&options.right_censored, &options.left_censored, &options.upper_bound}) {
    if (names->empty() || names->size() == options.targets.size()) continue;
    fail<ArgumentError>("{} censoring column(s) are named for {} targets; name one, or \"{}\", for each", names->size(),
                        options.targets.size(), no_column);
  }
  if (is_censored(options) && options.conformal > 0)
    fail<ArgumentError>("censored rows cannot calibrate conformal intervals");
  if (options.head && (!options.family.empty() && options.family.find("categorical") == std::string::npos))
    fail<ArgumentError>("a head takes the place of the family, so leave out family and trials");
  bounds_of(options);
  check_joint(options);
  const EstimatorOptions defaults;
  for (const OptionDescription& option : describe_options()) {
    std::visit(
        [&](auto field) {
          if (options.*field != defaults.*field) check_limits(option, options.*field);
        },
        option.field);
  }
}

}  // namespace mixden
