#include "evaluation/marginal.hpp"

#include <algorithm>

#include "distributions/families/categorical.hpp"
#include "distributions/flat/flat_form.hpp"
#include "distributions/queries/from_draws.hpp"
#include "distributions/structure.hpp"

namespace mixden::detail {
namespace {

int classes_of(const Distribution& marginal) {
  if (const auto* own = dynamic_cast<const CategoricalImpl*>(&marginal.impl())) return own->classes();
  if (marginal.kind() == "bernoulli") return 2;
  if (!marginal.kind().starts_with("mixture")) return 0;
  int most = 0;
  // A mixture's first part is its weights.
  for (const Distribution& part : std::span(marginal.parts()).subspan(1)) {
    const int own = classes_of(part);
    if (own == 0) return 0;
    most = std::max(most, own);
  }
  return most;
}

}  // namespace

ValueKind kind_of(const Distribution& marginal) {
  if (marginal.kind() == "categorical") return ValueKind::category;
  if (marginal.kind() == "von_mises") return ValueKind::angle;
  // A mixture's first part is its weights.
  return marginal.parts().empty() ? ValueKind::number : kind_of(marginal.parts().back());
}

void check_observations(const Distribution& prediction, const Rows& y) {
  if (!prediction.batch_shape().empty()) {
    fail<ShapeError>("the prediction has the batch shape {}; make that part of its event with Independent",
                     to_string(prediction.batch_shape()));
  }
  if (y.width() != prediction.impl().event_size()) {
    fail<ShapeError>("the targets have {} column(s), but the prediction has {}", y.width(),
                     prediction.impl().event_size());
  }
  if (has_rows(prediction) && prediction.rows() != y.rows())
    fail<ShapeError>("the targets have {} rows, but the prediction has {}", y.rows(), prediction.rows());
  for (std::size_t row = 0; row < y.rows(); ++row) {
    for (int k = 0; k < y.width(); ++k) {
      if (std::isinf(y(row, k))) fail<DataError>("the target is {} at row {}, column {}", y(row, k), row, k);
    }
  }
}

Marginal::Marginal(const Distribution& prediction, int coordinate)
    : distribution_(marginal_as_scored(prediction, coordinate)),
      kind_(kind_of(distribution_)),
      classes_(classes_of(distribution_)) {
  const PackedLaw packed = snapshot(distribution_, "scoring").impl().law();
  law_ = packed.law;
  parameters_ = settle({packed.parameters})[0].values();
  for (std::size_t first = 0; first < parameters_.size(); first += law_->arity()) {
    if (!law_->accepts(&parameters_[first]))
      fail<NumericError>("the parameters of row {} are not valid", first / law_->arity());
  }
}

bool has_quick_tails(const Marginal& marginal) {
  return !flat_form(slice_rows(marginal.distribution(), 0, 1).impl()).empty();
}

double log_prob_of(const Law& law, const double* p, double value) {
  const double mass = law.measure() == Measure::density ? -INFINITY : law.log_prob(p, value, Law::Part::mass);
  if (mass > -INFINITY || law.measure() == Measure::masses) return mass;
  return law.log_prob(p, value, law.period(p) > 0 ? Law::Part::wrapped : Law::Part::density);
}

std::vector<double> for_rows(const Tensor& scalar_answer, std::size_t rows) {
  return scalar_answer.is_per_row() ? scalar_answer.values() : std::vector<double>(rows, scalar_answer.item());
}

Distribution slice_rows(const Distribution& distribution, std::size_t first, std::size_t count) {
  std::vector<Tensor> whole = free_tensors(distribution);
  std::erase_if(whole, [](const Tensor& tensor) { return !tensor.is_per_row(); });
  std::vector<Tensor> part = whole;
  for (Tensor& tensor : part) tensor = Tensor::per_row(Rows(tensor).subrows(first, count), tensor.shape());
  return replace(distribution, whole, part);
}

Tensor draw_for_rows(const Distribution& distribution, std::size_t first, std::size_t count, std::size_t draws,
                     Generator& generator) {
  return slice_rows(distribution, first, count).sample(generator, has_rows(distribution) ? draws : draws * count);
}

}  // namespace mixden::detail
