#include <fmt/core.h>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/guard.hpp"
#include "cli/hdf5_watch.hpp"
#include "cli/model_files.hpp"
#include "cli/output.hpp"
#include "core/files.hpp"
#include "mixden/callbacks.hpp"
#include "mixden/cluster.hpp"

namespace mixden::cli {
namespace {

namespace fs = std::filesystem;

/// Makes the folder at once, so that a bad path fails before the trial fits and not after them.
void make_log_folder(const FitArguments& arguments) {
  for (fs::path folder = fs::absolute(arguments.log_dir); folder.has_relative_path(); folder = folder.parent_path()) {
    if (is_same_file(folder, arguments.output) || is_same_file(folder, arguments.checkpoint))
      throw UsageError(fmt::format("--log-dir needs {} as a folder, so no model can go there", folder.string()));
  }
  detail::make_folder(arguments.log_dir);
}

void check_paths(const FitArguments& arguments) {
  if (arguments.output.empty()) throw UsageError("--output is required");
  if (arguments.data == "-" && arguments.validation == "-")
    throw UsageError("DATA and --validation cannot both be standard input");
  if (arguments.resume && arguments.checkpoint.empty()) throw UsageError("--resume needs --checkpoint");
  if (is_same_file(arguments.output, arguments.checkpoint))
    throw UsageError("--checkpoint and --output must be different files");
  if (!arguments.log_dir.empty()) make_log_folder(arguments);
  const std::vector<std::string> inputs{arguments.data, arguments.config, arguments.validation};
  check_output(arguments.output, inputs);
  check_expendable(arguments.output);
  if (arguments.checkpoint.empty()) return;
  check_output(arguments.checkpoint, inputs);
  check_expendable(arguments.checkpoint, arguments.resume);
}

}  // namespace

Table read_and_tell(TableSource& source) {
  Table table = read_table(source);
  tell_notes(source.notes());
  return table;
}

void print_unless_chatter(const Notice& notice) {
  if (notice.kind == Notice::Kind::note || notice.kind == Notice::Kind::warning) print_notice(notice);
}

int fit(const FitArguments& arguments, Cluster* cluster) {
  const bool leads = !cluster || cluster->rank() == 0;
  const bool talks = leads && !arguments.quiet;
  Estimator estimator(arguments.estimator);
  std::optional<Forecaster> forecaster;
  if (wants_forecaster(arguments)) forecaster.emplace(forecaster_options(arguments));
  if (leads) check_paths(arguments);
  const bool saves_always = !arguments.checkpoint.empty();
  const fs::path checkpoint = saves_always ? fs::path(arguments.checkpoint) : interruption_file(arguments.output);
  if (cluster && (arguments.data == "-" || arguments.validation == "-"))
    throw UsageError("with --distributed every rank reads the table, so it cannot be standard input");

  Guard guard(checkpoint, saves_always, leads);
  const std::unique_ptr<TableSource> source = open_watched_table(arguments.data, arguments.reading);
  EstimatorRun run{.progress = talks, .cluster = cluster};
  if (leads) run.notify = talks ? print_notice : print_unless_chatter;
  Table validation;
  if (!arguments.validation.empty()) {
    const std::unique_ptr<TableSource> rows = open_watched_table(arguments.validation, arguments.reading);
    run.validation = &(validation = read_table(*rows));
    if (leads) tell_notes(rows->notes());
  }
  if (!arguments.log_dir.empty()) run.callbacks.emplace_back(TensorBoard(arguments.log_dir));
  run.callbacks.emplace_back(guard);
  if (arguments.resume && holds_anything(checkpoint)) run.resume_from = checkpoint;
  forecaster ? forecaster->fit(read_and_tell(*source), run) : estimator.fit(*source, run);
  if (!leads) return 0;
  const fs::path saved = save_somewhere(arguments.output, "model", [&](const fs::path& path) {
    // Something else may have been put there during the fit.
    check_expendable(path);
    forecaster ? forecaster->save(path) : estimator.save(path);
  });
  if (talks) tell(fmt::format("{}Saved the model to {}.", forecaster ? "" : summary(estimator), saved.string()));
  return saved == arguments.output ? 0 : bad_input;
}

}  // namespace mixden::cli
