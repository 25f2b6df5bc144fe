#include "distributions/families/normal.hpp"
#include "distributions/families/scalar_family.hpp"
#include "distributions/queries/law_kernels.hpp"
#include "graph/node.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct NormalFamily {
  static constexpr Traits traits{"normal"};
  static constexpr auto fields = location_and_scale;
  T loc;
  T scale;

  T log_prob(const T& x) const { return -0.5 * square((x - loc) / scale) - (log(scale) + half_log_two_pi); }
  T log_tail(const T& x, Side side) const { return log_normal_cdf((side == Side::lower ? x - loc : loc - x) / scale); }
  T quantile(const LevelOf<T>& level) const { return loc + scale * standard_normal_quantile(level); }
  T sample(const Shape& batch, DType dtype) const { return loc + scale * random_normal(batch, dtype); }
  T mean() const { return loc; }
  T variance() const { return square(scale); }
  T entropy() const { return log(scale) + (0.5 + half_log_two_pi); }

  T divergence(const NormalFamily& other) const {
    const T ratio = scale / other.scale;
    return 0.5 * (square((loc - other.loc) / other.scale) + (ratio - 1.0) * (ratio + 1.0)) - log(ratio);
  }

  T excess(const T& x, Side side) const {
    const T z = (side == Side::lower ? x - loc : loc - x) / scale;
    return scale * (exp(-0.5 * square(z) - half_log_two_pi) + z * exp(log_normal_cdf(z)));
  }
};

}  // namespace
}  // namespace mixden::detail::formulas

namespace mixden::detail {
namespace {

class NormalImpl final : public FamilyImpl<formulas::NormalFamily> {
 public:
  using FamilyImpl::FamilyImpl;

  Tensor fuse_mixture(const Tensor& logits, const Tensor& value, int event_axes, const Tensor& plain) const override {
    const Shape event = take_last(batch_shape_, event_axes);
    const Shape leading = drop_last(batch_shape_, event_axes + 1);
    const auto flat = [&](const Tensor& x) { return reshape(broadcast_to(x, batch_shape_), join(leading, {-1})); };
    const Tensor coordinates = reshape(suit(value), join(drop_last(value.shape(), event_axes), {-1}));
    return make_apply(normal_mixture_kernel(size_of(event)),
                      concatenate({logits, flat(member().loc), flat(member().scale), coordinates}), plain);
  }
};

}  // namespace

Tensor standard_normal_quantile(const LevelOf<Tensor>& level) {
  const Tensor z = ask_law(Normal(0.0, 1.0).impl().law(), "quantile", exp(minimum(level.below, level.above)));
  return where(level.above < level.below, -z, z);
}

Distribution make_normal(Spec spec) { return make<NormalImpl>(std::move(spec)); }
LawPointer read_normal_law(Words&) { return std::make_shared<FamilyLaw<formulas::NormalFamily>>(); }

}  // namespace mixden::detail

mixden::Normal::Normal(const Tensor& loc, const Tensor& scale)
    : Distribution(detail::make_normal({"normal", {{"loc", loc}, {"scale", scale}}})) {}
