#include "estimator/options.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "data/cells.hpp"
#include "estimator/censoring.hpp"
#include "estimator/families.hpp"

namespace mixden::detail {

void check(const EstimatorOptions& options) {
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
  require(options.components >= 0 && options.components <= 10'000, "components", options.components,
          "between 1 and 10000, or 0 to have it chosen");
  require(options.ensemble > 0 && options.ensemble <= 100, "ensemble", options.ensemble, "between 1 and 100");
  for (const int units : options.hidden)
    require(units > 0 && units <= 16'384, "a hidden layer's width", units, "between 1 and 16384");
  require(options.epochs >= 0, "epochs", options.epochs, "positive, or 0 to have it chosen");
  require(options.batch_size >= 0, "batch_size", options.batch_size, "positive, or 0 to have it chosen");
  require(options.learning_rate >= 0 && std::isfinite(options.learning_rate), "learning_rate", options.learning_rate,
          "positive and finite, or 0 to have it chosen");
  const double split = options.validation_split.value_or(0);
  require(split >= 0 && split < 1, "validation_split", split, "at least 0 and below 1");
  require(options.conformal >= 0 && options.conformal < 1, "conformal", options.conformal, "at least 0 and below 1");
}

}  // namespace mixden::detail
