#include <algorithm>

#include "core/fail.hpp"
#include "estimator/schema.hpp"
#include "mixden/predictions.hpp"

namespace mixden {
namespace {

/// Draws are made in blocks, so that memory does not grow with their number.
constexpr std::size_t most_draws = 1U << 16U;

/// `values` has `count` draws for each row from `first_row` on, which are numbered from `first_draw`.
Predictions table_of(const Estimator& estimator, const Rows& values, std::size_t first_row, std::size_t first_draw,
                     std::size_t count) {
  Predictions table{values.rows(), {{.name = "row", .arrow_format = "l"}, {.name = "draw", .arrow_format = "l"}}};
  for (std::size_t at = 0; at < values.rows(); ++at) {
    const std::size_t row = first_row + at / count;
    table.columns[0].numbers.push_back(static_cast<double>(row));
    table.columns[1].numbers.push_back(static_cast<double>(first_draw + at % count));
  }
  for (int k = 0; const std::string& target : estimator.options().targets) {
    const std::vector<std::string>& classes = estimator.classes(k);
    Predictions::Column column{.name = target, .arrow_format = classes.empty() ? "" : "u"};
    for (std::size_t at = 0; at < values.rows(); ++at) {
      classes.empty() ? column.numbers.push_back(values(at, k))
                      : column.texts.push_back(classes.at(static_cast<std::size_t>(values(at, k))));
    }
    table.columns.push_back(std::move(column));
    ++k;
  }
  return table;
}

}  // namespace

void sample_table(const Estimator& estimator, TableSource& source, std::size_t draws, std::uint64_t seed,
                  const TakePredictions& take, const Notify& notify) {
  detail::require(draws > 0, "draws", draws, "positive");
  const detail::Schema schema = detail::Schema::of(estimator.model());
  const std::size_t most_rows = std::max<std::size_t>(1, most_draws / draws);
  Generator generator{seed};
  std::size_t rows = 0;
  schema.for_each_block(source, notify, [&](const Table& block, detail::Tally& tally) {
    const Tensor x = schema.inputs(block, &tally);
    if (x.rows() == 0) take(table_of(estimator, {}, 0, 0, 1));
    for (std::size_t first = 0; first < x.rows(); first += most_rows) {
      const Distribution prediction =
          estimator.model().predict(Rows(x).subrows(first, std::min(most_rows, x.rows() - first)));
      for (std::size_t done = 0; done < draws; done += most_draws) {
        const std::size_t count = std::min(most_draws, draws - done);
        take(table_of(estimator, prediction.sample(generator, count), rows + first, done, count));
      }
    }
    rows += x.rows();
  });
}

}  // namespace mixden
