#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/guard.hpp"
#include "cli/output.hpp"
#include "cli/summary.hpp"
#include "core/text.hpp"
#include "mixden/callbacks.hpp"
#include "mixden/cluster.hpp"
#include "mixden/fit.hpp"

namespace mixden::cli {
namespace {

namespace fs = std::filesystem;

void check_paths(const FitArguments& arguments, const fs::path& checkpoint) {
  if (arguments.output.empty()) throw UsageError("--output is required");
  if (arguments.data == "-" && arguments.validation == "-")
    throw UsageError("DATA and --validation cannot both be standard input");
  if (arguments.resume && arguments.checkpoint.empty()) throw UsageError("--resume needs --checkpoint");
  for (const fs::path& written : {fs::path(arguments.output), checkpoint})
    check_output(written, {arguments.data, arguments.config, arguments.validation});
  if (is_same_file(arguments.output, checkpoint)) throw UsageError("--checkpoint and --output must be different files");
}

void report(const Estimator& estimator, const History& history, const std::string& output) {
  if (const detail::TextTable compared = candidates_table(estimator); !compared.empty())
    tell(fmt::format("Compared on held-out rows:\n{}", detail::aligned(compared)));
  tell(fmt::format("Fitted {} from {} for {} epochs.", detail::list_names(estimator.options().targets),
                   detail::list_names(estimator.options().features), history.epochs()));
  tell(fmt::format("Saved the model to {}. {}", output, describe_model(estimator)));
}

}  // namespace

int fit(const FitArguments& arguments, Cluster* cluster) {
  const bool leads = !cluster || cluster->rank() == 0;
  const bool talks = leads && !arguments.quiet;
  Estimator estimator(arguments.estimator);
  const fs::path checkpoint = arguments.checkpoint.empty() ? arguments.output + ".interrupted" : arguments.checkpoint;
  if (leads) check_paths(arguments, checkpoint);
  if (cluster && (arguments.data == "-" || arguments.validation == "-"))
    throw UsageError("with --distributed every rank reads the table, so it cannot be standard input");

  Guard guard(checkpoint, !arguments.checkpoint.empty(), leads);
  const std::unique_ptr<TableSource> source = open_table(arguments.data, arguments.reading);
  EstimatorRun run{.progress = talks, .notify = talks ? tell : nullptr, .cluster = cluster};
  Table validation;
  if (!arguments.validation.empty()) {
    const std::unique_ptr<TableSource> rows = open_table(arguments.validation, arguments.reading);
    run.validation = &(validation = read_table(*rows));
    if (leads) tell_notes(rows->notes());
  }
  if (!arguments.log_dir.empty()) run.callbacks.emplace_back(TensorBoard(arguments.log_dir));
  run.callbacks.emplace_back(guard);
  if (arguments.resume && fs::exists(checkpoint)) run.resume_from = checkpoint;
  const History history = estimator.fit(*source, run);
  if (!leads) return 0;
  // What the reader guessed or skipped is too important to keep quiet about.
  if (arguments.quiet) tell_notes(source->notes());
  if (guard.has_stopped_the_run()) {
    tell(fmt::format(
        "Interrupted. The run is saved in {0}; to go on, run the same command with --checkpoint {0} --resume.",
        checkpoint.string()));
    return Guard::exit_status();
  }
  estimator.save(arguments.output);
  for (const std::string& warning : estimator.warnings()) tell(fmt::format("warning: {}", warning));
  if (!arguments.quiet) report(estimator, history, arguments.output);
  return 0;
}

}  // namespace mixden::cli
