#pragma once

#include "evaluation/report/density_plots.hpp"
#include "evaluation/report/tables.hpp"

namespace mixden::detail {

/// What a report says of the model and the data. All text is plain.
struct Subject {
  std::string title;
  std::string summary;
  /// For each target, the labels of its classes if it has any.
  std::vector<std::vector<std::string>> classes{};
  /// For a model with one feature.
  DensityPlots::Curve curve{};
  std::vector<double> training_loss{};
  std::vector<double> validation_loss{};
  /// Further tables, each under its heading.
  std::vector<std::pair<std::string, TextTable>> tables{};
};

/// One HTML page that needs no other file and holds no script.
std::string report_page(const Subject& subject, const Evaluation& scores, const Findings& findings);

}  // namespace mixden::detail
