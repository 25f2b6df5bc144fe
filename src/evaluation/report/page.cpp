#include "evaluation/report/page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "evaluation/report/score_plots.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1f2937; background: #fff; max-width: 1120px; margin: 0 auto;
       padding: 16px 24px 48px; overflow-wrap: anywhere }
h1 { font-size: 24px; margin-bottom: 4px }
h2 { font-size: 19px; margin-top: 36px; padding-top: 12px; border-top: 1px solid #d1d5db }
h3 { font-size: 15px; margin: 0 }
.plots, .rows { display: grid; gap: 24px 32px; margin: 20px 0 0 }
.plots { grid-template-columns: repeat(auto-fill, minmax(min(100%, 400px), 1fr)) }
.rows { grid-template-columns: repeat(auto-fill, minmax(220px, 1fr)); gap: 8px; margin: 4px 0 0 }
figure { margin: 0 } .wide { margin-top: 24px }
figcaption, .hint { color: #4b5563; font-size: 13.5px; margin: 4px 0 }
.table { overflow-x: auto; margin: 12px 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 4px 12px; text-align: right; border-bottom: 1px solid #e5e7eb; white-space: nowrap }
th:first-child, td:first-child { text-align: left; padding-left: 0; white-space: normal; min-width: 6em }
)";

std::string paragraph(std::string_view text, std::string_view css_class = "text") {
  return fmt::format("<p class=\"{}\">{}</p>\n", css_class, markup_text(text));
}

std::string table(const TextTable& lines) {
  std::string html;
  for (const std::vector<std::string>& line : lines) {
    html += "<tr>";
    for (const std::string& cell : line)
      html += fmt::format("<{0}>{1}</{0}>", &line == lines.data() ? "th" : "td", markup_text(cell));
    html += "</tr>\n";
  }
  return lines.empty() ? "" : fmt::format("<div class=\"table\"><table>\n{}</table></div>\n", html);
}

/// The picture has a line of its own, so that a script can cut it out.
std::string figure(std::string_view title, const Plot& plot, std::string_view advice) {
  return fmt::format("<figure><h3>{}</h3>\n{}\n<figcaption>{}</figcaption></figure>\n", markup_text(title),
                     plot.svg(title), markup_text(advice));
}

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

std::string class_key(const std::vector<std::string>& labels) {
  std::string key;
  for (std::size_t k = 0; k < labels.size(); ++k) key += fmt::format("{}{} is \"{}\"", k > 0 ? ", " : "", k, labels[k]);
  return labels.empty() ? "" : paragraph(fmt::format("In the plots, {}.", key), "hint");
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
    html += figure("Observed against predicted", plots.along_median(),
                   "The rows by their predicted median. The dots should scatter as the blue does; the narrower both "
                   "are, the more the features tell.");
  }
  return html;
}

std::string target_section(const Subject& subject, const TargetScores& scores, const Findings& findings, int target) {
  std::string html = fmt::format("<h2>{}</h2>\n", markup_text(scores.name));
  if (findings.rows_with(target).empty()) return html + paragraph("Too few rows have a value to plot.");
  const ValueKind kind = findings.targets()[target].kind;
  const DensityPlots plots(findings, target, scores.name);
  html += paragraph(verdict(scores.pit, scores.rows)) + class_key(subject.classes.at(target)) +
          "<div class=\"plots\">\n" + overviews(subject, findings, plots, kind);
  html += figure("PIT histogram", pit_plot(scores.pit, scores.rows, "predicted cdf at the observed value"),
                 "Level bars mean calibrated. A U means that predictions are too narrow, a hump too wide, and a "
                 "slope biased. About one bar in twenty ends outside the grey band by chance.");
  html +=
      figure("Coverage against level", coverage_plot(scores),
             "On the diagonal, intervals hold as many values as they claim. Below it they are too narrow, and above "
             "it too wide. A value on a point mass counts in part.");
  Evaluation own;
  own.targets = {scores};
  if (const TextTable intervals = intervals_table(own); !intervals.empty()) {
    html += fmt::format(
        "<figure><h3>Central intervals</h3>\n{}<figcaption>Of two models that cover as they claim, the one with the "
        "narrower intervals tells more.</figcaption></figure>\n",
        table(intervals));
  }
  html += "</div>\n<figure class=\"wide\"><h3>Single rows</h3><div class=\"rows\">\n";
  for (const auto& [title, plot] : plots.examples())
    html += fmt::format("<div>{}{}</div>\n", paragraph(title, "hint"), plot.svg(title));
  return html +
         "</div><figcaption>The blue curve is one row's prediction, and the orange line its observed value. Even "
         "a good model leaves a few rows far out in a tail.</figcaption></figure>\n";
}

std::string joint_section(const Evaluation& scores, const Findings& findings) {
  if (!scores.joint || scores.targets.empty()) return "";
  const JointScores& joint = *scores.joint;
  std::string html = "<h2>All targets together</h2>\n" + paragraph(verdict(joint.ranks, joint.rows));
  html += "<div class=\"plots\">\n" +
          figure("Ranks of the density", pit_plot(joint.ranks, joint.rows, "predicted probability of a denser value"),
                 "Level bars mean calibrated. High bars on the right mean that predictions are too narrow or have the "
                 "wrong dependence, even if each target is right alone; on the left, that they are too wide.");
  html += fmt::format(
      "<figure><h3>Smallest regions</h3>\n{}<figcaption>How often all targets lay in the smallest region that claims "
      "to hold them.</figcaption></figure>\n</div>\n<figure class=\"wide\"><h3>Pairs of targets in single rows</h3>\n",
      table(regions_table(joint)));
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
  std::string html = "<h2>The model</h2>\n<div class=\"plots\">\n";
  if (!findings.components().empty()) {
    html += figure("Use of the components", components_plot(findings),
                   "Components with almost no weight add nothing. If the fit is poor and all carry weight, try more; "
                   "if few do, try a lower learning rate.");
  }
  if (!subject.training_loss.empty()) {
    html += figure("Training", training_plot(subject.training_loss, subject.validation_loss),
                   "The loss should level out. A validation loss that rises while the training loss falls means "
                   "overfitting. The training loss is measured with any dropout and noise switched on.");
  }
  html += "</div>\n";
  for (const auto& [heading, lines] : subject.tables)
    html += fmt::format("<h3 class=\"wide\">{}</h3>\n{}", markup_text(heading), table(lines));
  return html;
}

}  // namespace

std::string report_page(const Subject& subject, const Evaluation& scores, const Findings& findings) {
  std::string html = fmt::format(
      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n",
      markup_text(subject.title), style);
  html += paragraph(subject.summary);
  html += paragraph(fmt::format(
      "Over {} rows the negative log-likelihood (NLL) is {:.4f} ± {:.2g} nats{}.", scores.rows, scores.nll,
      scores.nll_error, scores.energy_score ? fmt::format(", and the energy score {:.4g}", *scores.energy_score) : ""));
  html += table(scores_table(scores));
  html += paragraph(
      "Lower is better for NLL, CRPS, pinball loss and RMSE; the last three are in the target's units. "
      "Rows that the model was trained on flatter every figure on this page.",
      "hint");
  for (const std::string& note : scores.notes) html += paragraph(fmt::format("Note: {}.", note), "hint");
  if (scores.rows > Findings::most_rows) {
    html += paragraph(
        fmt::format("Densities and dots show a random {} of the rows; all else covers every row.", Findings::most_rows),
        "hint");
  }
  if (scores.targets.size() > findings.targets().size())
    html += paragraph(fmt::format("Only the first {} targets are plotted.", findings.targets().size()), "hint");
  for (int k = 0; k < std::ssize(findings.targets()); ++k)
    html += target_section(subject, scores.targets[k], findings, k);
  return html + joint_section(scores, findings) + model_section(subject, findings) + "</html>\n";
}

}  // namespace mixden::detail
