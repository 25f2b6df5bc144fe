#include <algorithm>

#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"

namespace mixden::cli {
namespace {

/// Draws are made in blocks, so that memory does not grow with their number.
constexpr std::size_t most_draws = 1U << 16U;

void write_draws(const Estimator& estimator, const Rows& x, std::size_t first_row, std::size_t draws,
                 Generator& generator, CsvOutput& csv) {
  const Distribution prediction = estimator.model().predict(x);
  for (std::size_t done = 0; done < draws; done += most_draws) {
    const std::size_t count = std::min(most_draws, draws - done);
    const Tensor sample = prediction.sample(generator, count);
    const Rows values(sample);
    for (std::size_t at = 0; at < values.rows(); ++at) {
      csv.count(first_row + at / count);
      csv.count(done + at % count);
      for (int k = 0; k < values.width(); ++k) {
        const std::vector<std::string>& classes = estimator.classes(k);
        classes.empty() ? csv.number(values(at, k)) : csv.cell(classes.at(static_cast<std::size_t>(values(at, k))));
      }
      csv.end_line();
    }
  }
}

}  // namespace

int sample(const SampleArguments& arguments) {
  const Estimator estimator = Estimator::load(arguments.model);
  const detail::Schema schema = detail::Schema::of(estimator.model());
  CsvOutput csv;
  csv.text("row");
  csv.text("draw");
  for (const std::string& target : estimator.options().targets) csv.text(target);
  csv.end_line();

  const std::size_t most_rows = std::max<std::size_t>(1, most_draws / arguments.draws);
  Generator generator{arguments.seed};
  std::size_t rows = 0;
  for_each_block(schema, arguments, [&](const Table& block, detail::Tally& tally) {
    const Tensor x = schema.inputs(block, &tally);
    for (std::size_t first = 0; first < x.rows(); first += most_rows) {
      write_draws(estimator, Rows(x).subrows(first, std::min(most_rows, x.rows() - first)), rows + first,
                  arguments.draws, generator, csv);
    }
    rows += x.rows();
    csv.flush();
  });
  return 0;
}

}  // namespace mixden::cli
