#include "mixden/explanation.hpp"

#include "core/fail.hpp"
#include "core/notices.hpp"
#include "data/blocks.hpp"
#include "estimator/explain/contributions.hpp"
#include "estimator/explain/dependence.hpp"
#include "estimator/explain/importance.hpp"

namespace mixden {

using namespace detail;

namespace {

void note_target(const Schema& schema, const ExplainOptions& options) {
  const std::vector<std::string>& targets = schema.options().targets;
  if (targets.size() == 1 || !options.target.empty()) return;
  Notices(options.notify, false)
      .tell(Notice::Kind::note,
            {fmt::format("the effects are on \"{}\"; --target names another", printable(targets[0]))});
}

}  // namespace

void validate(const ExplainOptions& options) {
  require(options.quantile > 0 && options.quantile < 1, "the quantile", options.quantile, "strictly between 0 and 1");
}

Explanation explain(const Estimator& estimator, const Table& table, const ExplainOptions& options) {
  HeldTable source(table);
  return explain(estimator, source, options);
}

Explanation explain(const Estimator& estimator, TableSource& source, const ExplainOptions& options) {
  validate(options);
  const Schema schema = Schema::of(estimator.model());
  Specimens specimens(schema, options.seed);
  schema.for_each_block(source, options.notify, [&](const Table& block, Tally& tally) { specimens.add(block, tally); });
  const std::vector<const Specimen*> rows = specimens.rows();
  const Gauge gauge(estimator.model(), schema, options, rows);
  note_target(schema, options);
  return with_effects(score_features(estimator.model(), schema, rows), gauge, schema, rows, SIZE_MAX, 2);
}

RowExplanation explain_row(const Estimator& estimator, const Table& table, std::size_t row,
                           const ExplainOptions& options) {
  HeldTable source(table);
  return explain_row(estimator, source, row, options);
}

RowExplanation explain_row(const Estimator& estimator, TableSource& source, std::size_t row,
                           const ExplainOptions& options) {
  validate(options);
  const Schema schema = Schema::of(estimator.model());
  Specimens specimens(schema, options.seed);
  Specimen own;
  std::size_t seen = 0;
  schema.for_each_block(source, options.notify, [&](const Table& block, Tally& tally) {
    const Tensor x = specimens.add(block, tally);
    if (row >= seen && row - seen < block.rows()) own.x = Tensor::per_row(Rows(x).subrows(row - seen, 1)).values();
    seen += block.rows();
  });
  const std::vector<const Specimen*> rows = specimens.rows();
  if (row >= seen) fail<ArgumentError>("there is no row {}; the table has {}, and they count from 0", row, seen);
  const Gauge gauge(estimator.model(), schema, options, rows);
  note_target(schema, options);
  RowExplanation result = contributions_to(own, gauge, schema, rows, options.seed);
  result.row = row;
  return result;
}

}  // namespace mixden
