#include "cli/commands.hpp"
#include "cli/hdf5_watch.hpp"
#include "cli/output.hpp"
#include "cli/scores.hpp"
#include "mixden/cross_validation.hpp"

namespace mixden::cli {

int cross_validate(const CrossValidateArguments& arguments) {
  const EstimatorOptions& options = arguments.estimator;
  const std::unique_ptr<TableSource> source = open_watched_table(arguments.data, arguments.reading);
  const Table table = read_table(*source);
  tell_notes(source->notes());
  const CrossValidation result =
      mixden::cross_validate(options, table, {.folds = arguments.folds, .progress = !arguments.quiet});
  print_scores(result.scores, std::nullopt, options.targets, arguments.json, result.fold_nlls);
  return 0;
}

}  // namespace mixden::cli
