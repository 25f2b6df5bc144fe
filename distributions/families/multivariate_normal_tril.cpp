#include "distributions/families/normal.hpp"
#include "distributions/registry.hpp"
#include "graph/node.hpp"
#include "mixden/families.hpp"

namespace mixden::detail {
namespace {

void check_lower_factor(const Tensor& factor) {
  if (!is_checkable(factor)) return;
  const std::size_t size = factor.shape().back();
  const Buffer& values = *factor.node().values;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const std::size_t i = at / size % size;
    const std::size_t j = at % size;
    if (j < i || (j == i ? values[at] > 0 : values[at] == 0)) continue;
    fail<ArgumentError>("multivariate_normal_tril: scale_tril[{}][{}] is {}{}; it must be {}", i, j, values[at],
                        factor.is_per_row() ? fmt::format(" at row {}", at / factor.size()) : "",
                        j == i ? "positive" : "0, since the factor is lower triangular");
  }
}

class TriangularNormalImpl final : public DistributionImpl {
 public:
  explicit TriangularNormalImpl(Spec spec)
      : DistributionImpl(std::move(spec)),
        loc_(take("loc", domains::finite, 1)),
        factor_(take("scale_tril", domains::finite, 2)),
        size_(loc_.shape().back()) {
    if (take_last(factor_.shape(), 2) != Shape{size_, size_}) {
      fail<ShapeError>("multivariate_normal_tril: loc has shape {}, so the shape {} of scale_tril must end in [{}, {}]",
                       to_string(loc_.shape()), to_string(factor_.shape()), size_, size_);
    }
    check_lower_factor(factor_);
    event_shape_ = {size_};
  }

  // Forward substitution, a column at a time.
  Tensor log_prob(const Tensor& value) const override {
    const Tensor flat = reshape(factor_, join(drop_last(factor_.shape(), 2), {-1}));
    Tensor residual = suit(value) - loc_;
    std::vector<Tensor> solved;
    std::vector<int> diagonal;
    for (int j = 0; j < size_; ++j) {
      diagonal.push_back(j * size_ + j);
      solved.push_back(slice(residual, 0, 1) / gather(flat, {diagonal.back()}));
      std::vector<int> below;
      for (int i = j + 1; i < size_; ++i) below.push_back(i * size_ + j);
      if (!below.empty()) residual = slice(residual, 1, size_ - j) - gather(flat, below) * solved.back();
    }
    const Tensor result =
        -0.5 * sum(square(concatenate(solved))) - (sum(log(gather(flat, diagonal))) + size_ * half_log_two_pi);
    // The substitution would turn an infinite coordinate into NaN.
    return where(equal(max(abs(suit(value))), INFINITY), -INFINITY, result);
  }

  Tensor sample(const Shape& batch) const override {
    return loc_ + sum(lower() * random_normal(join(batch, {1, size_}), dtype()));
  }
  Tensor mean() const override { return loc_; }
  Tensor variance() const override { return sum(square(lower())); }

  Distribution marginal(int coordinate) const override {
    return Normal(select(loc_, coordinate),
                  sqrt(sum(square(slice(select(factor_, coordinate, -2), 0, coordinate + 1)))));
  }

 private:
  /// A traced factor cannot be checked, so what lies above its diagonal is ignored.
  Tensor lower() const { return where(counting(size_) <= expand_dims(counting(size_), -1), factor_, 0.0); }

  Tensor loc_;
  Tensor factor_;
  int size_;
};

}  // namespace

Distribution make_multivariate_normal_tril(Spec spec) { return make<TriangularNormalImpl>(std::move(spec)); }

}  // namespace mixden::detail

mixden::MultivariateNormalTriL::MultivariateNormalTriL(const Tensor& loc, const Tensor& scale_tril)
    : Distribution(detail::make_multivariate_normal_tril(
          {"multivariate_normal_tril", {{"loc", loc}, {"scale_tril", scale_tril}}})) {}
