#include "cli/commands.hpp"
#include "cli/scores.hpp"
#include "mixden/cross_validation.hpp"

namespace mixden::cli {

int cross_validate(const CrossValidateArguments& arguments) {
  const EstimatorOptions options = checked_estimator(arguments.estimator).options();
  const CrossValidation result = mixden::cross_validate(options, read_table(arguments.data),
                                                        {.folds = arguments.folds, .progress = !arguments.quiet});
  print_scores(result.scores, std::nullopt, options.targets, arguments.json, result.folds);
  return 0;
}

}  // namespace mixden::cli
