#pragma once

#include "evaluation/report/density_plots.hpp"
#include "evaluation/report/tables.hpp"

namespace mixden::detail {

/// What a report says of the model and the data. All text is plain, but for `drivers`.
struct Subject {
  std::string title;
  std::string summary;
  /// The warnings of the fit.
  std::vector<std::string> warnings{};
  /// For each target that is plotted, a section of HTML.
  std::vector<std::string> drivers{};
  /// Set only for a model with one feature.
  DensityPlots::Curve curve{};
  std::vector<double> training_loss{};
  std::vector<double> validation_loss{};
  /// Further tables, each under its heading.
  std::vector<std::pair<std::string, TextTable>> tables{};
};

/// One HTML page that needs no other file and holds no script.
std::string report_page(const Subject& subject, const Evaluation& scores, const Findings& findings);

}  // namespace mixden::detail
