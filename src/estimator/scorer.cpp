#include "estimator/scorer.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "data/blocks.hpp"
#include "data/cells.hpp"
#include "evaluation/classes.hpp"
#include "evaluation/conformal_sums.hpp"
#include "mixden/conformal.hpp"

namespace mixden::detail {

std::vector<double> scoring_weights(const Schema& schema, const Table& table) {
  const std::string& name = schema.options().weight;
  return !name.empty() && table.has_column(name) ? weights_of(table, schema.options()).values()
                                                 : std::vector<double>(table.rows(), 1);
}

void refuse_no_weight(const std::string& source) { fail<DataError>("{} has no rows whose weight is above 0", source); }

std::optional<ScoredRows> Scorer::add(const Model& model, const Schema& schema, const Table& block, Tally* tally) {
  source_ = block.source();
  if (block.rows() == 0) return std::nullopt;
  Table table = without_marks(block.select(schema.observed_rows(block)), schema.options().missing);
  left_out_ += block.rows() - table.rows();
  is_weighted_ = !schema.options().weight.empty() && table.has_column(schema.options().weight);
  std::vector<double> weights = scoring_weights(schema, table);
  std::vector<std::size_t> counted = row_range(0, table.rows());
  if (std::erase_if(counted, [&](std::size_t row) { return weights[row] == 0; }) > 0) table = table.select(counted);
  weightless_ += std::erase(weights, 0);
  scored_ += table.rows();
  if (table.rows() == 0) return std::nullopt;
  const Tensor x = schema.inputs(table, tally);
  const Observations observed = schema.observations(table, tally);
  ScoredRows rows{
      std::move(table), model.predict(x), observed.values, Schema::log_prob(model, x, observed), std::move(weights), x,
      observed.bounds};
  comparison_.add(model, rows, sums_.add(rows.prediction, rows.y, rows.log_prob, rows.weights));
  while (classes_.size() < schema.options().targets.size()) classes_.push_back(schema.classes(classes_.size()));
  return rows;
}

Evaluation Scorer::result(const EstimatorOptions& options) const {
  if (scored_ == 0 && weightless_ > 0) refuse_no_weight(source_);
  if (scored_ == 0) refuse_no_rows(source_, left_out_);
  Evaluation scores = sums_.result();
  for (std::size_t k = 0; TargetScores & target : scores.targets) {
    target.name = options.targets[k];
    if (!target.classes.empty()) target.classes = class_labels(classes_[k], static_cast<int>(target.classes.size()));
    ++k;
  }
  comparison_.add_to(scores);
  if (left_out_ > 0) scores.notes.push_back(left_out_note(left_out_, left_out_ + weightless_ + scored_));
  if (weightless_ > 0) scores.notes.push_back(fmt::format("left out {} row(s) of weight 0", weightless_));
  if (const std::string name = printable(options.weight); !name.empty()) {
    scores.notes.push_back(is_weighted_ ? fmt::format("the scores are weighted by \"{}\"", name)
                                        : fmt::format("there is no column \"{}\", so every row counts once", name));
  }
  const auto lacks_rows = [&](const TargetScores& target) { return target.rows < scores.rows; };
  if (is_censored(options) && std::ranges::any_of(scores.targets, lacks_rows))
    scores.notes.emplace_back("only the overall NLL counts censored values; without them, the other scores are biased");
  return scores;
}

Evaluation score_source(const Model& model, const Schema& schema, TableSource& source, const EvaluationOptions& options,
                        const Notify& notify, const std::function<void(const ScoredRows&)>& watch) {
  Scorer scorer(options, schema.options().targets.size());
  std::optional<ConformalSums> conformal;
  if (is_calibrated(model)) conformal.emplace(model, options.levels, schema.options().targets.size());
  schema.for_each_block(source, notify, [&](const Table& block, Tally& tally) {
    const std::optional<ScoredRows> rows = scorer.add(model, schema, block, &tally);
    if (rows && conformal) conformal->add(rows->prediction, rows->y, rows->weights);
    if (rows && watch) watch(*rows);
  });
  Evaluation scores = scorer.result(schema.options());
  if (conformal) conformal->add_to(scores);
  return scores;
}

}  // namespace mixden::detail
