#pragma once

#include <string>

#include "mixden/estimator.hpp"

namespace mixden {

struct ReportOptions {
  /// The page's title, as plain text. If it is empty, the title names the targets.
  std::string title{};
  EvaluationOptions evaluation{};
  /// Is told the progress, and the notes on reading and encoding the table.
  Notify notify{};
};

struct EvaluationReport {
  Evaluation scores;
  /// One page with plots. It needs no other file and holds no script.
  std::string html;

  /// Replaces the file atomically. Throws FileError if it cannot write, or if the path holds a file that is not an HTML
  /// page.
  void save(const std::filesystem::path& path) const;
};

/// The scores of `Estimator::evaluate` and a page that shows them, as `mixden evaluate --report` makes.
///
///     md::report(estimator, md::read_table("test.csv")).save("report.html");
EvaluationReport report(const Estimator& estimator, const Table& table, const ReportOptions& options = {});
EvaluationReport report(const Estimator& estimator, TableSource& source, const ReportOptions& options = {});

/// Throws as `EvaluationReport::save` would, so that a long job can fail before it starts.
void check_report_path(const std::filesystem::path& path);

}  // namespace mixden
