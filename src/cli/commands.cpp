// The commands that only pass on what the library gives.
#include "cli/commands.hpp"

#include <fmt/core.h>

#include <iostream>

#include "cli/hdf5_watch.hpp"
#include "cli/output.hpp"
#include "cli/table_output.hpp"
#include "core/json.hpp"
#include "mixden/cross_validation.hpp"
#include "mixden/inspect.hpp"
#include "mixden/query.hpp"
#include "mixden/report.hpp"

namespace mixden::cli {
namespace {

struct Opened {
  explicit Opened(const ModelAndData& files)
      : estimator(watched(files.model, [&] { return Estimator::load(files.model); })),
        source(watched_table(files.data, [&] { return estimator.open_table(files.data, files.reading); })) {}

  Estimator estimator;
  std::unique_ptr<TableSource> source;
};

/// Prints a result, after moving the notes of its `scores` to standard error.
template <class Result>
void print_scores(Result& result, Evaluation& scores, bool json) {
  tell_notes(std::exchange(scores.notes, {}));
  print(json ? to_json(result) + "\n" : to_string(result));
}

std::string file_name(const std::string& path) {
  return path == "-" ? "standard input" : std::filesystem::path(path).filename().string();
}

}  // namespace

int predict(const PredictArguments& arguments) {
  PredictOptions options = arguments.options;
  options.carry = arguments.reading.verbatim;
  as_usage([&] { validate(options); });
  TableOutput output(arguments.output, {arguments.model, arguments.data}, arguments.json);
  const Opened opened(arguments);
  const auto write = [&](const Predictions& block) { output.write(block); };
  as_usage([&] { predict_table(opened.estimator, *opened.source, options, write, print_notice); });
  output.finish();
  return 0;
}

int sample(const SampleArguments& arguments) {
  TableOutput output(arguments.output, {arguments.model, arguments.data});
  const Opened opened(arguments);
  const auto write = [&](const Predictions& block) { output.write(block); };
  sample_table(opened.estimator, *opened.source, arguments.draws, arguments.seed, write, print_notice);
  output.finish();
  return 0;
}

int evaluate(const EvaluateArguments& arguments) {
  as_usage([&] { return Evaluator(arguments.options); });
  if (!arguments.report.empty()) {
    check_output(arguments.report, {arguments.model, arguments.data});
    check_report_path(arguments.report);
  }
  const auto& [estimator, source] = Opened(arguments);
  EvaluationReport result;
  if (arguments.report.empty()) {
    result.scores = estimator.evaluate(*source, arguments.options, print_notice);
  } else {
    const std::string title = fmt::format("{} on {}", file_name(arguments.model), file_name(arguments.data));
    result = report(estimator, *source, {title, arguments.options, print_notice});
    result.save(arguments.report);
  }
  print_scores(result.scores, result.scores, arguments.json);
  return 0;
}

int explain(const ExplainArguments& arguments) {
  ExplainOptions options = arguments.options;
  options.notify = print_notice;
  as_usage([&] { validate(options); });
  const auto& [estimator, source] = Opened(arguments);
  const auto show = [&](const auto& result) { print(arguments.json ? to_json(result) + "\n" : to_string(result)); };
  if (arguments.row) {
    show(explain_row(estimator, *source, *arguments.row, options));
  } else {
    show(mixden::explain(estimator, *source, options));
  }
  return 0;
}

int cross_validate(const CrossValidateArguments& arguments) {
  const Table table = read_and_tell(*open_watched_table(arguments.data, arguments.reading));
  CrossValidation result =
      mixden::cross_validate(arguments.estimator, table, {.folds = arguments.folds, .progress = !arguments.quiet});
  print_scores(result, result.scores, arguments.json);
  return 0;
}

int inspect(const InspectArguments& arguments) {
  const std::string& path = arguments.model;
  print(watched(path, [&] { return arguments.json ? describe_file_as_json(path) + "\n" : describe_file(path); }));
  return 0;
}

int query() {
  int status = 0;
  const auto refusal = [&](const char* reason) {
    status = 1;
    return detail::dump_json({{"error", reason}});
  };
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    std::string reply;
    try {
      reply = answer_query(line);
    } catch (const Error& error) {
      reply = refusal(error.what());
    } catch (const std::bad_alloc&) {
      reply = refusal("there is not enough memory");
    }
    print(reply + "\n");
  }
  return status;
}

}  // namespace mixden::cli
