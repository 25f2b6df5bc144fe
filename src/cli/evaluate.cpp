#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "core/json.hpp"

namespace mixden::cli {

int evaluate(const EvaluateArguments& arguments) {
  const Estimator estimator = Estimator::load(arguments.model);
  const Table table = read_table(arguments.data);
  const double nll = -estimator.score(table);
  if (arguments.json) {
    print(detail::dump_json({{"rows", table.rows()}, {"nll", detail::number_to_json(nll)}}) + "\n");
  } else {
    print(fmt::format("rows  {}\nnll   {:.6f} nats, in the targets' own units\n", table.rows(), nll));
  }
  return 0;
}

}  // namespace mixden::cli
