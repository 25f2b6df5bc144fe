#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <csignal>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/paths.hpp"
#include "cli/scores.hpp"
#include "core/text.hpp"
#include "mixden/callbacks.hpp"
#include "mixden/checkpoint.hpp"
#include "mixden/cluster.hpp"
#include "training/run_state.hpp"

namespace mixden::cli {
namespace {

namespace fs = std::filesystem;

volatile std::sig_atomic_t caught_signal = 0;

/// A second signal ends the process at once.
void catch_once(int number) {
  caught_signal = number;
  std::signal(number, SIG_DFL);
}

/// Saves now and then, and stops on a signal. It has no state, so runs with and without checkpoints save alike.
class Guard final : public Callback {
 public:
  Guard(fs::path path, bool saves_always) : path_(std::move(path)), saves_always_(saves_always) {}

  void on_begin(Training&) override {
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, catch_once);
  }

  void on_step_end(Training& training) override {
    if (caught_signal != 0) training.stop();
    if (saves_always_ && Clock::now() >= due_) write(training);
  }

  void on_end(Training& training) override {
    was_interrupted = !training.is_complete();
    if (saves_always_ || was_interrupted) write(training);
  }

  bool was_interrupted = false;

 private:
  using Clock = std::chrono::steady_clock;

  /// Saving takes at most a twentieth of the time.
  void write(Training& training) {
    if (training.rank() != 0) return;
    const Clock::time_point start = Clock::now();
    detail::check_weights(training.model());
    save(path_, training.model());
    due_ = start + std::max<Clock::duration>(20 * (Clock::now() - start), std::chrono::milliseconds(250));
  }

  fs::path path_;
  bool saves_always_;
  Clock::time_point due_;
};

void check_paths(const FitArguments& arguments, const fs::path& checkpoint) {
  if (arguments.output.empty()) throw UsageError("--output is required");
  if (!arguments.validation.empty() && arguments.estimator.validation_split)
    throw UsageError("give --validation or --validation-split, not both");
  if (arguments.resume && arguments.checkpoint.empty()) throw UsageError("--resume needs --checkpoint");
  for (const fs::path& written : {fs::path(arguments.output), checkpoint})
    check_output(written, {arguments.data, arguments.config, arguments.validation});
  if (is_same_file(arguments.output, checkpoint)) throw UsageError("--checkpoint and --output must be different files");
}

void report(const Estimator& estimator, const History& history, const std::string& output) {
  if (const detail::TextTable compared = candidates_table(estimator); !compared.empty())
    tell(fmt::format("Compared on held-out rows:\n{}", aligned(compared)));
  tell(fmt::format("Fitted {} from {} for {} epochs.", detail::list_names(estimator.options().targets),
                   detail::list_names(estimator.options().features), history.epochs()));
  tell(fmt::format("Saved the model to {}. {}", output, describe_model(estimator)));
}

}  // namespace

Estimator checked_estimator(const EstimatorOptions& options) {
  try {
    return Estimator(options);
  } catch (const ArgumentError& error) {
    throw UsageError(error.what());
  }
}

int fit(const FitArguments& arguments, Cluster* cluster) {
  const bool leads = !cluster || cluster->rank() == 0;
  const bool talks = leads && !arguments.quiet;
  Estimator estimator = checked_estimator(arguments.estimator);
  const fs::path checkpoint = arguments.checkpoint.empty() ? arguments.output + ".interrupted" : arguments.checkpoint;
  if (leads) check_paths(arguments, checkpoint);
  if (cluster && (arguments.data == "-" || arguments.validation == "-"))
    throw UsageError("with --distributed every rank reads the table, so it cannot be standard input");
  const std::unique_ptr<DataSource> source = open_table(arguments.data, arguments.reading);

  Guard guard(checkpoint, !arguments.checkpoint.empty());
  EstimatorRun run{.progress = talks, .notify = talks ? tell : nullptr, .cluster = cluster};
  Table validation;
  if (!arguments.validation.empty()) {
    const std::unique_ptr<DataSource> rows = open_table(arguments.validation, arguments.reading);
    run.validation = &(validation = read_table(*rows));
    if (leads) std::ranges::for_each(rows->notes(), tell);
  }
  if (!arguments.log_dir.empty()) run.callbacks.emplace_back(TensorBoard(arguments.log_dir));
  run.callbacks.emplace_back(guard);
  if (arguments.resume && fs::exists(checkpoint)) run.resume_from = checkpoint;
  const History history = estimator.fit(*source, run);
  if (!leads) return 0;
  // What the reader guessed or skipped is too important to keep quiet about.
  if (arguments.quiet) std::ranges::for_each(source->notes(), tell);
  if (guard.was_interrupted) {
    tell(fmt::format(
        "Interrupted. The run is saved in {0}; to go on, run the same command with --checkpoint {0} --resume.",
        checkpoint.string()));
    return 128 + caught_signal;
  }
  estimator.save(arguments.output);
  for (const std::string& warning : estimator.warnings()) tell(fmt::format("warning: {}", warning));
  if (!arguments.quiet) report(estimator, history, arguments.output);
  return 0;
}

}  // namespace mixden::cli
