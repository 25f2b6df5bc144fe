#include "mixden/report.hpp"

#include <fstream>

#include "core/fail.hpp"
#include "core/files.hpp"
#include "data/blocks.hpp"
#include "estimator/explain/dependence.hpp"
#include "estimator/explain/importance.hpp"
#include "estimator/explain/section.hpp"
#include "estimator/fit_warnings.hpp"
#include "estimator/scorer.hpp"
#include "estimator/summary.hpp"
#include "evaluation/report/markup.hpp"
#include "evaluation/report/page.hpp"
#include "mixden/fit.hpp"

namespace mixden {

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

Subject subject_of(const Estimator& estimator, const std::string& title, const std::vector<std::string>& axes) {
  const EstimatorOptions& options = estimator.options();
  Subject subject{.title = title.empty() ? fmt::format("Predictions of {}", list_names(options.targets)) : title,
                  .summary = fmt::format("The model predicts {} from {}. {}", list_names(options.targets),
                                         list_names(options.features), describe_model(estimator))};
  if (options.features.size() == 1 && axes.size() == 1 && options.trials.empty()) {
    subject.curve = [&estimator, name = axes[0]](const std::vector<double>& values) {
      return estimator.predict(Table({{name, values}}));
    };
  }
  subject.warnings = attached_warnings(estimator.model());
  History history = history_of(estimator.model());
  subject.training_loss = history.series["loss"];
  subject.validation_loss = history.series["val_loss"];
  if (const TextTable compared = candidates_table(estimator); !compared.empty())
    subject.tables.emplace_back("Settings that were compared on held-out training rows", compared);
  return subject;
}

/// The section on what drives a target, for each of the first `targets` targets.
std::vector<std::string> drivers_of(const Model& model, const Schema& schema, const Specimens& specimens,
                                    std::size_t targets) {
  constexpr std::size_t most_features = 12;
  std::vector<std::string> sections;
  if (targets == 0) return sections;
  const std::vector<const Specimen*> rows = specimens.rows();
  try {
    const Explanation scored = score_features(model, schema, rows);
    for (std::size_t k = 0; k < targets; ++k) {
      const Gauge gauge(model, schema, {.target = schema.options().targets[k]}, rows);
      sections.push_back(
          drivers_section(with_effects(scored, gauge, schema, rows, most_features, 1 / static_cast<double>(targets)),
                          scored.features.size()));
    }
  } catch (const NumericError& error) {
    // A model may fail on combinations of features that no row has, and its scores still deserve their page.
    sections.resize(targets, paragraph(fmt::format("The features' effects are not shown: {}.", error.what()), "hint"));
  }
  return sections;
}

}  // namespace

// A report replaces only a page, so that a slip in a name costs no table or model.
void check_report_path(const std::filesystem::path& path) {
  check_replaceable(path);
  if (char first = '<'; std::ifstream(path) >> first, first != '<')
    fail<FileError>("will not replace {}: it is not an HTML page. Delete it, or name another file", path.string());
}

void EvaluationReport::save(const std::filesystem::path& path) const {
  check_report_path(path);
  replace_file(path, html);
}

EvaluationReport report(const Estimator& estimator, const Table& table, const ReportOptions& options) {
  HeldTable source(table);
  return report(estimator, source, options);
}

EvaluationReport report(const Estimator& estimator, TableSource& source, const ReportOptions& options) {
  const Schema schema = Schema::of(estimator.model());
  Findings findings(numeric_features(schema));
  Specimens specimens(schema, options.evaluation.seed);
  const Evaluation scores =
      score_source(estimator.model(), schema, source, options.evaluation, options.notify, [&](const ScoredRows& rows) {
        findings.add(rows.table, rows.prediction, rows.y, rows.weights);
        specimens.add(rows.x, {rows.y, rows.bounds}, row_range(0, rows.weights.size()), rows.weights);
      });
  Subject subject = subject_of(estimator, options.title, findings.features());
  subject.drivers = drivers_of(estimator.model(), schema, specimens, findings.targets().size());
  return {scores, report_page(subject, scores, findings)};
}

}  // namespace mixden
