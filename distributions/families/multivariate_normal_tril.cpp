#include "distributions/families/elliptical.hpp"
#include "distributions/numerics/matrices.hpp"
#include "distributions/registry.hpp"
#include "graph/node.hpp"
#include "mixden/families.hpp"

namespace mixden::detail {
namespace {

void check_lower_factor(const Tensor& factor, std::string_view kind) {
  if (!is_checkable(factor)) return;
  const std::size_t size = factor.shape().back();
  const Buffer& values = *factor.node().values;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const std::size_t i = at / size % size;
    const std::size_t j = at % size;
    if (j < i || (j == i ? values[at] > 0 : values[at] == 0)) continue;
    fail<ArgumentError>("{}: scale_tril[{}][{}] is {}{}; it must be {}", kind, i, j, values[at],
                        factor.is_per_row() ? fmt::format(" at row {}", at / factor.size()) : "",
                        j == i ? "positive" : "0, since the factor is lower triangular");
  }
}

}  // namespace

TriangularImpl::TriangularImpl(Spec spec, bool has_df)
    : EllipticalImpl(std::move(spec), has_df), factor_(take("scale_tril", domains::finite, 2)) {
  if (take_last(factor_.shape(), 2) != join(event_shape_, event_shape_)) {
    fail<ShapeError>("{0}: loc has shape {1}, so the shape {2} of scale_tril must end in [{3}, {3}]", this->spec().kind,
                     to_string(loc().shape()), to_string(factor_.shape()), event_size());
  }
  check_lower_factor(factor_, this->spec().kind);
}

// A traced factor cannot be checked, so what lies above its diagonal is ignored. The product squares the condition
// number, so it is formed in float64.
Tensor TriangularImpl::scatter() const { return times_transpose(lower_triangle(cast(factor_, float64))); }
Tensor TriangularImpl::squared_scales() const { return sum(square(lower_triangle(factor_))); }

// A missing coordinate gets the row and column of the identity.
EllipticalImpl::Distance TriangularImpl::distance(const Tensor& residual, const Tensor& observed) const {
  const Tensor factor =
      observed.defined() ? cast(cholesky(where(outer(observed, observed), scatter(), identity(event_size()))), dtype())
                         : factor_;
  return {sum(square(solve_lower(factor, residual))), sum(log(diagonal_of(factor)))};
}

Distribution TriangularImpl::widened(const Tensor& factor, const Tensor& floor) const {
  Spec result = spec();
  result.parameters["scale_tril"] = factor * factor_ + diagonal_matrix(fill_last(floor, event_shape_));
  return make_distribution(std::move(result));
}

Tensor TriangularImpl::noise(const Shape& batch) const {
  return times_vector(lower_triangle(factor_), random_normal(join(batch, event_shape_), dtype()));
}

Distribution make_multivariate_normal_tril(Spec spec) { return make<TriangularImpl>(std::move(spec), false); }

}  // namespace mixden::detail

mixden::MultivariateNormalTriL::MultivariateNormalTriL(const Tensor& loc, const Tensor& scale_tril)
    : Distribution(detail::make_multivariate_normal_tril(
          {"multivariate_normal_tril", {{"loc", loc}, {"scale_tril", scale_tril}}})) {}
