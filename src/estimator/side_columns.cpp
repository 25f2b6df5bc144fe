#include "estimator/options.hpp"
#include "mixden/inspect.hpp"

namespace mixden {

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
