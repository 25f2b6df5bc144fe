#include "distributions/families/elliptical.hpp"
#include "distributions/registry.hpp"
#include "mixden/families.hpp"

mixden::Distribution mixden::detail::make_multivariate_student_t(Spec spec) {
  return make<TriangularImpl>(std::move(spec), true);
}

mixden::MultivariateStudentT::MultivariateStudentT(const Tensor& df, const Tensor& loc, const Tensor& scale_tril)
    : Distribution(detail::make_multivariate_student_t(
          {"multivariate_student_t", {{"df", df}, {"loc", loc}, {"scale_tril", scale_tril}}})) {}
