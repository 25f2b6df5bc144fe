#include "estimator/scorer.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "data/cells.hpp"

namespace mixden::detail {

std::optional<ScoredRows> Scorer::add(const Model& model, const Schema& schema, const Table& block, Tally* tally) {
  source_ = block.source();
  if (block.rows() == 0) return std::nullopt;
  Table table = without_marks(block.select(schema.observed_rows(block)), schema.options().missing);
  left_out_ += block.rows() - table.rows();
  scored_ += table.rows();
  if (table.rows() == 0) return std::nullopt;
  const Tensor x = schema.inputs(table, tally);
  const Observations observed = schema.observations(table, tally);
  ScoredRows rows{std::move(table), model.predict(x), observed.values, Schema::log_prob(model, x, observed)};
  evaluator_.add(rows.prediction, rows.y, rows.log_prob);
  return rows;
}

Evaluation Scorer::result(const EstimatorOptions& options) const {
  if (scored_ == 0) refuse_no_rows(source_, left_out_);
  Evaluation scores = evaluator_.result();
  if (left_out_ > 0) scores.notes.push_back(left_out_note(left_out_, left_out_ + scored_));
  if (!options.weight.empty())
    scores.notes.push_back(
        fmt::format("every row counts once; \"{}\" weights rows only in training", printable(options.weight)));
  const auto lacks_rows = [&](const TargetScores& target) { return target.rows < scores.rows; };
  if (is_censored(options) && std::ranges::any_of(scores.targets, lacks_rows))
    scores.notes.emplace_back("only the overall NLL counts censored values; without them, the other scores are biased");
  return scores;
}

}  // namespace mixden::detail
