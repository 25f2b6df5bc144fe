// What a front end asks of a model and of a column, and only the library's internals know.
#include "data/cells.hpp"
#include "estimator/options.hpp"
#include "mixden/inspect.hpp"

namespace mixden {

bool is_estimator(const Model& model) { return detail::attached_options(model).has_value(); }

std::vector<std::string> labels_of(const Table::Column& column) {
  std::vector<std::string> labels(column.values.size());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    labels[row] =
        detail::is_missing(column, row) ? std::string(detail::spelling_at(column, row)) : detail::label_at(column, row);
  }
  return labels;
}

}  // namespace mixden
