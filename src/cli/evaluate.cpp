#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"
#include "cli/paths.hpp"
#include "cli/scores.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "evaluation/report/page.hpp"
#include "mixden/conformal.hpp"
#include "mixden/error.hpp"
#include "mixden/fit.hpp"

namespace mixden::cli {

using namespace detail;

namespace {

/// The coverage and width of a calibrated model's conformal intervals.
class ConformalSums {
 public:
  ConformalSums(const std::vector<double>& levels, std::size_t targets) : sums_(targets) {
    for (std::vector<IntervalScore>& target : sums_) {
      for (const double level : levels) target.push_back({level, 0, 0});
    }
  }

  void add(const Model& model, const Tensor& x, const Rows& y) {
    for (std::size_t level = 0; level < sums_[0].size(); ++level) {
      const Bounds bounds = conformal_interval(model, x, sums_[0][level].level);
      const Rows low(bounds.low);
      const Rows high(bounds.high);
      for (std::size_t row = 0; row < y.rows(); ++row) {
        for (int k = 0; k < y.width(); ++k) {
          if (std::isnan(y(row, k))) continue;
          sums_[k][level].coverage += y(row, k) >= low(row, k) && y(row, k) <= high(row, k) ? 1 : 0;
          sums_[k][level].width += high(row, k) - low(row, k);
        }
      }
    }
  }

  /// The scores with these intervals in place of the model's own.
  Evaluation in(Evaluation scores) const {
    for (std::size_t k = 0; k < scores.targets.size(); ++k) {
      const auto rows = static_cast<double>(scores.targets[k].rows);
      std::ranges::transform(scores.targets[k].intervals, sums_[k], scores.targets[k].intervals.begin(),
                             [&](const IntervalScore& own, const IntervalScore& sum) {
                               return IntervalScore{own.level, sum.coverage / rows, sum.width / rows};
                             });
    }
    return scores;
  }

 private:
  std::vector<std::vector<IntervalScore>> sums_;
};

/// The features that can be the axis of a plot.
std::vector<std::string> numeric_features(const Schema& schema) {
  constexpr std::size_t most = 100;
  std::vector<std::string> names;
  for (const ColumnCode& code : schema.encoder().features) {
    if (names.size() < most && code.kind == ColumnCode::Kind::number) names.push_back(code.name);
  }
  return names;
}

Subject subject_of(const Estimator& estimator, const EvaluateArguments& arguments, std::vector<std::string> features) {
  const EstimatorOptions& options = estimator.options();
  const auto file_name = [](const std::string& path) {
    return path == "-" ? "standard input" : std::filesystem::path(path).filename().string();
  };
  Subject subject{.title = fmt::format("{} on {}", file_name(arguments.model), file_name(arguments.data)),
                  .summary = fmt::format("The model predicts {} from {}. {}", list_names(options.targets),
                                         list_names(options.features), describe_model(estimator)),
                  .targets = options.targets,
                  .features = std::move(features)};
  if (options.features.size() == 1 && subject.features.size() == 1 && options.trials.empty()) {
    subject.curve = [&estimator, name = subject.features[0]](const std::vector<double>& values) {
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

}  // namespace

int evaluate(const EvaluateArguments& arguments) {
  check_levels("--levels", arguments.options.levels);
  const bool reports = !arguments.report.empty();
  if (reports) check_output(arguments.report, {arguments.model, arguments.data});
  const Estimator estimator = Estimator::load(arguments.model);
  const std::vector<std::string>& targets = estimator.options().targets;
  const bool calibrated = is_calibrated(estimator.model());

  Evaluator evaluator(arguments.options);
  ConformalSums conformal(arguments.options.levels, targets.size());
  Findings findings;
  const Schema schema = Schema::of(estimator.model());
  const std::vector<std::string> axes = numeric_features(schema);
  std::size_t rows = 0;
  for_each_block(schema, arguments, [&](const Table& all, Tally& tally) {
    if (all.rows() == 0) throw DataError(fmt::format("{} has no rows", all.source()));
    rows += all.rows();
    const Table block = without_marks(all.select(schema.observed_rows(all)), estimator.options().missing);
    if (block.rows() == 0) return;
    const Tensor x = schema.inputs(block, &tally);
    const Observations observed = schema.observations(block, &tally);
    const Tensor& y = observed.values;
    const Distribution prediction = estimator.model().predict(x);
    evaluator.add(prediction, y, Schema::log_prob(estimator.model(), x, observed));
    if (calibrated) conformal.add(estimator.model(), x, y);
    if (!reports) return;
    std::vector<std::vector<double>> columns(axes.size());
    std::ranges::transform(axes, columns.begin(), [&](const std::string& name) { return block.column(name).values; });
    findings.add(prediction, y, columns);
  });

  Evaluation scores = evaluator.result();
  note_omissions(scores, rows, estimator.options());
  const std::optional<Evaluation> conformal_scores = calibrated ? std::optional(conformal.in(scores)) : std::nullopt;
  if (reports) {
    Subject subject = subject_of(estimator, arguments, axes);
    if (calibrated) subject.tables.emplace_back("Conformal intervals", intervals_table(*conformal_scores, targets));
    replace_file(arguments.report, report_page(subject, scores, findings));
  }
  print_scores(scores, conformal_scores, targets, arguments.json);
  return 0;
}

}  // namespace mixden::cli
