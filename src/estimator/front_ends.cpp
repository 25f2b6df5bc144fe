// The helpers of mixden/inspect.hpp that do not read files.
#include "data/cells.hpp"
#include "estimator/options.hpp"
#include "mixden/inspect.hpp"

namespace mixden {

std::vector<std::string> labels_of(const Table::Column& column) {
  std::vector<std::string> labels(column.values.size());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    labels[row] =
        detail::is_missing(column, row) ? std::string(detail::spelling_at(column, row)) : detail::label_at(column, row);
  }
  return labels;
}

Estimator with_side_columns(const Estimator& estimator, const SideColumns& columns) {
  EstimatorOptions options = estimator.options();
  options.weight = columns.weight;
  options.group = columns.group;
  options.right_censored = columns.right_censored;
  options.left_censored = columns.left_censored;
  options.upper_bound = columns.upper_bound;
  // `validate` refuses `conformal` together with censoring, and only a new fit reads that option.
  if (!(columns.right_censored.empty() && columns.left_censored.empty() && columns.upper_bound.empty()))
    options.conformal = 0;
  validate(options);

  Estimator copy = estimator;
  Model model = copy.model();
  detail::attach_options(model, options);
  copy.options_ = std::move(options);
  copy.adopt(model);
  return copy;
}

}  // namespace mixden
