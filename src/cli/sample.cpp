#include <algorithm>

#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace mixden::cli {

int sample(const SampleArguments& arguments) {
  const Estimator estimator = Estimator::load(arguments.model);
  const Tensor features = read_table(arguments.data).numbers(estimator.options().features);

  CsvOutput csv;
  csv.text("row");
  csv.text("draw");
  for (const std::string& target : estimator.options().targets) csv.text(target);
  csv.end_line();

  // Draws are made in blocks, so that memory does not grow with their number.
  constexpr std::size_t block = 1U << 16U;
  const std::size_t block_rows = std::max<std::size_t>(1, block / arguments.draws);
  Generator generator{arguments.seed};
  for (std::size_t first = 0; first < features.rows(); first += block_rows) {
    const Distribution prediction =
        estimator.model().predict(Rows(features).slice(first, std::min(block_rows, features.rows() - first)));
    for (std::size_t done = 0; done < arguments.draws; done += block) {
      const std::size_t count = std::min(block, arguments.draws - done);
      const Tensor draws = prediction.sample(generator, count);
      const Rows values(draws);
      for (std::size_t at = 0; at < values.rows(); ++at) {
        csv.count(first + at / count);
        csv.count(done + at % count);
        for (int k = 0; k < values.width(); ++k) csv.number(values(at, k));
        csv.end_line();
      }
    }
  }
  csv.flush();
  return 0;
}

}  // namespace mixden::cli
