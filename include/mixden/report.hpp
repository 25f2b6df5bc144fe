#pragma once

#include <string>

#include "mixden/estimator.hpp"

namespace mixden {

struct ReportOptions {
  /// Plain text. If empty, it names the targets.
  std::string title{};
  EvaluationOptions evaluation{};
  /// Hears the progress, and what the reader and the encoder met.
  Notify notify{};
};

struct EvaluationReport {
  Evaluation scores;
  /// One page with plots. It needs no other file and holds no script.
  std::string html;

  /// Whatever happens, the path holds the old file or the page, whole. Throws FileError if it cannot write, or if the
  /// file holds something other than a page.
  void save(const std::filesystem::path& path) const;
};

/// What `mixden evaluate --report` makes: `Estimator::evaluate`, and a page that shows it.
///
///     md::report(estimator, md::read_table("test.csv")).save("report.html");
EvaluationReport report(const Estimator& estimator, const Table& table, const ReportOptions& options = {});
EvaluationReport report(const Estimator& estimator, TableSource& source, const ReportOptions& options = {});

/// Throws as `EvaluationReport::save` would, so that a long job can fail before it starts.
void check_report_path(const std::filesystem::path& path);

}  // namespace mixden
