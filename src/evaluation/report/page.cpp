#include "evaluation/report/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "evaluation/report/markup.hpp"
#include "evaluation/report/score_plots.hpp"

namespace mixden::detail {
namespace {

std::string verdict(const Pit& pit, std::size_t rows) {
  const std::string test = pit.p_value < 1e-6 ? "p < 0.000001" : fmt::format("p = {:.2g}", pit.p_value);
  if (pit.p_value < 0.01) {
    return fmt::format(
        "The predicted probabilities are off by up to {:.1f} percentage points, which is more than chance "
        "explains ({}).",
        100 * pit.distance, test);
  }
  return fmt::format("The predicted probabilities agree with the {} observed values as well as chance allows ({}).",
                     rows, test);
}

std::string overviews(const Subject& subject, const Findings& findings, const DensityPlots& plots, ValueKind kind) {
  constexpr std::string_view title = "Predicted density over the data";
  if (subject.curve) {
    return figure(title, plots.along_only_feature(findings.features()[0], subject.curve),
                  "The dots should lie where the blue is dark, in every branch. Each column is shaded relative to its "
                  "own peak.");
  }
  std::string html;
  if (const int feature = plots.most_telling_feature(); feature >= 0) {
    html += figure(title, plots.along_feature(feature, findings.features()[feature]),
                   "Along the feature that the predictions follow most. A column is the mean prediction for its rows, "
                   "shaded relative to its own peak; their dots should lie where it is dark.");
  }
  if (kind != ValueKind::angle) {
    html += figure(
        "Observed against predicted", plots.along_centre(),
        "The rows by the centre of their prediction. The dots should scatter as the blue does; the narrower both "
        "are, the more the features tell.");
  }
  return html;
}

Evaluation alone(const TargetScores& scores) {
  Evaluation own;
  own.targets = {scores};
  return own;
}

std::string class_figures(const TargetScores& scores) {
  return grid(
      figure("Reliability", reliability_plot(scores),
             "On the diagonal, a class occurs as often as its probability says. Below it the model is too sure.") +
      figure("Confusion matrix", confusion_table(scores, 16),
             "The rows by their observed class, down, and by the likeliest, across. A rare class may never be "
             "the likeliest, however good its probabilities are.") +
      figure("Conformal sets of classes", sets_table(alone(scores)),
             "How often the set held the observed class. The smaller the sets, the more they tell."));
}

std::string total_figures(const TargetScores& scores) {
  if (scores.tenths.empty()) return "";
  return figure("Observed against predicted, by tenth", tenths_plot(scores),
                "The dots should follow the line, and most should lie in the grey. The steeper the line, the better "
                "the model tells high rows from low ones.") +
         figure("Totals by tenth", tenths_table(scores),
                "The sums of the predicted means and of the observed values, over all rows.");
}

std::string calibration_figures(const TargetScores& scores, const TailSums& tails) {
  const Evaluation own = alone(scores);
  return figure("PIT histogram", pit_plot(scores.pit, scores.rows, "predicted cdf at the observed value"),
                "Level bars mean calibrated. A U means that predictions are too narrow, a hump too wide, and a slope "
                "biased. About one bar in twenty ends outside the grey band by chance.") +
         figure("Coverage against level", coverage_plot(scores),
                "On the diagonal, intervals hold as many values as the model expects. Below it they are too narrow, "
                "and above it too wide.") +
         figure("The tails", tails.table(),
                "How many of all the rows lay beyond their own quantile, and what chance allows 19 times in 20. An "
                "excess is the sum of how far beyond they lay, which a few rows can decide.") +
         figure("Central intervals", intervals_table(own),
                "Where many rows share one value, an interval that ends on it is expected to cover more than its "
                "level. Of two models that cover as expected, the one with the narrower intervals tells more.") +
         figure("Conformal intervals", intervals_table(own, &TargetScores::conformal_intervals),
                "They should cover at least their level, however wrong the model is.");
}

std::string target_section(const Subject& subject, const TargetScores& scores, const Findings& findings, int target) {
  std::string html = fmt::format("<h2>{}</h2>\n", markup_text(scores.name));
  if (findings.rows_with(target).empty()) return html + paragraph("Too few rows have a value to plot.");
  html += paragraph(verdict(scores.pit, scores.rows));
  if (!scores.classes.empty()) return html + class_figures(scores);
  const Findings::Target& own = findings.targets()[target];
  const DensityPlots plots(findings, target, scores.name);
  html += grid(overviews(subject, findings, plots, own.kind)) +
          grid(total_figures(scores) + calibration_figures(scores, own.tails));
  std::string rows;
  for (const auto& [title, plot] : plots.examples())
    rows += fmt::format("<div>{}{}</div>\n", paragraph(title, "hint"), plot.svg(title));
  return html + strip("Single rows", rows,
                      "The blue curve is one row's prediction, but for any point masses that its title names, and the "
                      "orange line its "
                      "observed value. Even a good model leaves a few rows far out in a tail.");
}

std::string joint_section(const Evaluation& scores, const Findings& findings) {
  if (!scores.joint || scores.targets.empty()) return "";
  const JointScores& joint = *scores.joint;
  std::string html = "<h2>All targets together</h2>\n" + paragraph(verdict(joint.ranks, joint.rows));
  html +=
      grid(figure("Ranks of the density", pit_plot(joint.ranks, joint.rows, "predicted probability of a denser value"),
                  "Level bars mean calibrated. High bars on the right mean that predictions are too narrow or have the "
                  "wrong dependence, even if each target is right alone; on the left, that they are too wide.") +
           figure("Smallest regions", regions_table(joint),
                  "How often all targets lay in the smallest region that claims to hold them."));
  html += "<figure class=\"wide\"><h3>Pairs of targets in single rows</h3>\n";
  std::vector<std::string> names(scores.targets.size());
  std::ranges::transform(scores.targets, names.begin(), &TargetScores::name);
  for (const auto& [title, pairs] : findings.pairs().examples(names)) {
    html += paragraph(title, "hint") + "<div class=\"rows\">\n";
    for (const Plot& plot : pairs) html += fmt::format("<div>{}</div>\n", plot.svg(title));
    html += "</div>\n";
  }
  return html +
         "<figcaption>The blue dots are draws from one row's prediction. The orange lines cross at its observed "
         "values.</figcaption></figure>\n";
}

std::string model_section(const Subject& subject, const Findings& findings) {
  std::string figures;
  if (!findings.components().empty()) {
    figures +=
        figure("Use of the components", components_plot(findings),
               "Components with almost no weight add nothing. If the fit is poor and all carry weight, try more; "
               "if few do, try a lower learning rate.");
  }
  if (!subject.training_loss.empty()) {
    figures += figure("Training", training_plot(subject.training_loss, subject.validation_loss),
                      "The loss should level out. A validation loss that rises while the training loss falls means "
                      "overfitting. The training loss is measured with any dropout and noise switched on.");
  }
  std::string html = "<h2>The model</h2>\n" + grid(figures);
  for (const auto& [heading, lines] : subject.tables)
    html += fmt::format("<h3 class=\"wide\">{}</h3>\n{}", markup_text(heading), table(lines));
  return html;
}

}  // namespace

std::string report_page(const Subject& subject, const Evaluation& scores, const Findings& findings) {
  std::string html = page_start(subject.title);
  html += paragraph(subject.summary);
  html += paragraph(fmt::format(
      "Over {} rows the negative log-likelihood (NLL) is {:.4f} ± {:.2g} nats{}.", scores.rows, scores.nll,
      scores.nll_error, scores.energy_score ? fmt::format(", and the energy score {:.4g}", *scores.energy_score) : ""));
  const bool is_no_better = scores.baseline && !scores.baseline->is_beaten;
  for (bool is_first = true; const std::string& line : baseline_verdicts(scores))
    html += paragraph(line, std::exchange(is_first, false) && is_no_better ? "warning" : "text");
  for (const std::string& line : subject.warnings)
    html += paragraph(fmt::format("The fit warned: {}.", line), "warning");
  html += table(scores_table(scores));
  html += paragraph(
      "Higher is better for accuracy and AUC, and lower for NLL, Brier, CRPS, pinball loss and RMSE; the last three "
      "are in "
      "the target's units. The baseline is a histogram of the target. "
      "Rows that the model was trained on flatter every figure on this page.",
      "hint");
  for (const std::string& note : scores.notes) html += paragraph(fmt::format("Note: {}.", note), "hint");
  if (scores.rows > Findings::most_rows) {
    html += paragraph(
        fmt::format(
            "The plots of densities show a random {} of the rows; the scores, totals and tails cover every row.",
            Findings::most_rows),
        "hint");
  }
  if (scores.targets.size() > findings.targets().size())
    html += paragraph(fmt::format("Only the first {} targets are plotted.", findings.targets().size()), "hint");
  for (int k = 0; k < std::ssize(findings.targets()); ++k)
    html += target_section(subject, scores.targets[k], findings, k) + subject.drivers.at(k);
  return html + joint_section(scores, findings) + model_section(subject, findings) + "</html>\n";
}

}  // namespace mixden::detail
