#include "distributions/combinators/independent.hpp"
#include "distributions/registry.hpp"
#include "mixden/families.hpp"

namespace mixden::detail {
namespace {

class DiagonalNormalImpl final : public IndependentImpl {
 public:
  explicit DiagonalNormalImpl(Spec spec) : IndependentImpl(std::move(spec)) {
    expect_parts(0);
    const Tensor loc = take("loc", domains::finite, 1);
    set_base(Normal(loc, take("scale_diag", domains::positive, 1)), 1);
  }

  Distribution widened(const Tensor& factor, const Tensor& floor) const override {
    return MultivariateNormalDiag(base().parameter("loc"), base().impl().widened(factor, floor).impl().width());
  }
};

}  // namespace

Distribution make_multivariate_normal_diag(Spec spec) { return make<DiagonalNormalImpl>(std::move(spec)); }

}  // namespace mixden::detail

mixden::MultivariateNormalDiag::MultivariateNormalDiag(const Tensor& loc, const Tensor& scale_diag)
    : Distribution(detail::make_multivariate_normal_diag(
          {"multivariate_normal_diag", {{"loc", loc}, {"scale_diag", scale_diag}}})) {}
