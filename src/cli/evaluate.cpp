#include <fmt/core.h>

#include <fstream>

#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"
#include "cli/scores.hpp"
#include "cli/summary.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "estimator/scorer.hpp"
#include "evaluation/conformal_sums.hpp"
#include "evaluation/report/page.hpp"
#include "mixden/fit.hpp"

namespace mixden::cli {

using namespace detail;

namespace {

/// The features that can be the axis of a plot.
std::vector<std::string> numeric_features(const Schema& schema) {
  constexpr std::size_t most = 100;
  std::vector<std::string> names;
  for (const ColumnCode& code : schema.encoder().features) {
    if (names.size() < most && code.kind == ColumnCode::Kind::number) names.push_back(code.name);
  }
  return names;
}

Subject subject_of(const Estimator& estimator, const EvaluateArguments& arguments,
                   const std::vector<std::string>& axes) {
  const EstimatorOptions& options = estimator.options();
  const auto file_name = [](const std::string& path) {
    return path == "-" ? "standard input" : std::filesystem::path(path).filename().string();
  };
  Subject subject{.title = fmt::format("{} on {}", file_name(arguments.model), file_name(arguments.data)),
                  .summary = fmt::format("The model predicts {} from {}. {}", list_names(options.targets),
                                         list_names(options.features), describe_model(estimator)),
                  .targets = options.targets};
  if (options.features.size() == 1 && axes.size() == 1 && options.trials.empty()) {
    subject.curve = [&estimator, name = axes[0]](const std::vector<double>& values) {
      return estimator.predict(Table({{name, values}}));
    };
  }
  for (std::size_t k = 0; k < options.targets.size(); ++k) subject.classes.push_back(estimator.classes(k));
  History history = history_of(estimator.model());
  subject.training_loss = history.series["loss"];
  subject.validation_loss = history.series["val_loss"];
  if (const TextTable compared = candidates_table(estimator); !compared.empty())
    subject.tables.emplace_back("Settings that were compared on held-out training rows", compared);
  return subject;
}

/// A report replaces only a page, so that a slip on the command line costs no table or model.
void check_report_file(const EvaluateArguments& arguments) {
  check_output(arguments.report, {arguments.model, arguments.data});
  if (char first = '<'; std::ifstream(arguments.report) >> first, first != '<')
    fail<FileError>("will not replace {}: it is not an HTML page. Delete it, or name another file", arguments.report);
}

}  // namespace

int evaluate(const EvaluateArguments& arguments) {
  check_levels("--levels", arguments.options.levels);
  Scorer scorer = as_usage([&] { return Scorer(arguments.options); });
  const bool reports = !arguments.report.empty();
  if (reports) check_report_file(arguments);
  const Estimator estimator = Estimator::load(arguments.model);
  const Model& model = estimator.model();
  const Schema schema = Schema::of(model);
  const std::vector<std::string>& targets = estimator.options().targets;

  std::optional<ConformalSums> conformal;
  if (is_calibrated(model)) conformal.emplace(model, arguments.options.levels, targets.size());
  Findings findings(numeric_features(schema));
  for_each_block(schema, arguments, [&](const Table& block, Tally& tally) {
    const std::optional<ScoredRows> rows = scorer.add(model, schema, block, &tally);
    if (rows && conformal) conformal->add(rows->prediction, rows->y, rows->weights);
    if (rows && reports) findings.add(rows->table, rows->prediction, rows->y);
  });

  const Evaluation scores = scorer.result(estimator.options());
  const std::optional<Evaluation> conformal_scores = conformal ? std::optional(conformal->in(scores)) : std::nullopt;
  if (reports) {
    Subject subject = subject_of(estimator, arguments, findings.features());
    if (conformal_scores)
      subject.tables.emplace_back("Conformal intervals", intervals_table(*conformal_scores, targets));
    replace_file(arguments.report, report_page(subject, scores, findings));
  }
  print_scores(scores, conformal_scores, targets, arguments.json);
  return 0;
}

}  // namespace mixden::cli
