#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace mixden::cli {

int predict(const PredictArguments& arguments) {
  for (const double level : arguments.quantiles) {
    if (!(level >= 0 && level <= 1))
      throw UsageError(fmt::format("--quantiles holds {}; each must be between 0 and 1", level));
  }
  const Estimator estimator = Estimator::load(arguments.model);
  const Table table = read_table(arguments.data);
  const Distribution prediction = estimator.predict(table);

  std::vector<std::pair<std::string, Tensor>> statistics{{"mean", prediction.mean()}, {"stddev", prediction.stddev()}};
  for (const double level : arguments.quantiles)
    statistics.emplace_back(fmt::format("q{}", level), prediction.quantile(level));
  const Tensor log_prob = arguments.log_prob ? estimator.log_prob(table) : Tensor();

  CsvOutput csv;
  const std::vector<std::string>& targets = estimator.options().targets;
  for (const std::string& target : targets) {
    for (const auto& [name, values] : statistics) csv.text(fmt::format("{}_{}", target, name));
  }
  if (arguments.log_prob) csv.text("log_prob");
  csv.end_line();
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (int k = 0; k < std::ssize(targets); ++k) {
      for (const auto& [name, values] : statistics) csv.number(values.at(row, k));
    }
    if (arguments.log_prob) csv.number(log_prob.at(row));
    csv.end_line();
  }
  csv.flush();
  return 0;
}

}  // namespace mixden::cli
