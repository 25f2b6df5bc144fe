#include "distributions/families/normal.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "distributions/families/normal_mixture_kernel.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {
namespace {

template <class T>
struct NormalMixture : Math<T> {
  using M = Math<T>;
  using V = typename M::V;
  using M::all, M::lanes, M::load, M::store;

  /// Replaces `count` vectors by exp(vector − shift), and gives their sum. The shift is the largest, if finite.
  static HWY_INLINE V exponentiate(T* terms, int count, V& shift) {
    shift = load(terms);
    for (int k = 1; k < count; ++k) shift = hn::Max(shift, load(terms + k * lanes));
    shift = hn::IfThenElseZero(hn::IsFinite(shift), shift);
    V total = all(0);
    for (int k = 0; k < count; ++k) {
      const V term = M::exp(hn::Sub(load(terms + k * lanes), shift));
      store(term, terms + k * lanes);
      total = hn::Add(total, term);
    }
    return total;
  }

  /// One vector of rows of one item, from row `r` on.
  static HWY_INLINE void compute(T* const* item, int components, int dimensions, bool partials, std::size_t r,
                                 T* scratch) {
    const int locs = components;
    const int scales = locs + components * dimensions;
    const int values = scales + components * dimensions;
    T* const* out = item + values + dimensions;
    T* priors = scratch;
    T* posteriors = priors + components * lanes;
    T* residuals = posteriors + components * lanes;

    // The logits are shifted first, so that a large common offset cannot swallow the densities.
    V top = load(item[0] + r);
    for (int k = 1; k < components; ++k) top = hn::Max(top, load(item[k] + r));
    V prior_total = all(0);
    for (int k = 0, at = 0; k < components; ++k) {
      V term = hn::Sub(load(item[k] + r), top);
      const V prior = M::keep_nan(term, M::exp_of_negative(term));
      store(prior, priors + k * lanes);
      prior_total = hn::Add(prior_total, prior);
      for (int i = 0; i < dimensions; ++i, ++at) {
        const V scale = load(item[scales + at] + r);
        const V z = hn::Div(hn::Sub(load(item[values + i] + r), load(item[locs + at] + r)), scale);
        store(z, residuals + at * lanes);
        term = hn::NegMulAdd(hn::Mul(z, all(0.5)), z, hn::Sub(term, M::log(scale)));
      }
      store(term, posteriors + k * lanes);
    }
    V shift;
    const V total = exponentiate(posteriors, components, shift);
    store(hn::Add(hn::Sub(M::log(hn::Div(total, prior_total)), all(half_log_two_pi * dimensions)), shift), out[0] + r);
    if (!partials) return;

    ++out;
    const V per_total = hn::Div(all(1), total);
    const V per_prior = hn::Div(all(1), prior_total);
    for (int i = 0; i < dimensions; ++i) store(all(0), out[values + i] + r);
    for (int k = 0, at = 0; k < components; ++k) {
      const V share = hn::Mul(load(posteriors + k * lanes), per_total);
      store(hn::NegMulAdd(load(priors + k * lanes), per_prior, share), out[k] + r);
      for (int i = 0; i < dimensions; ++i, ++at) {
        const V z = load(residuals + at * lanes);
        const V weight = hn::Div(share, load(item[scales + at] + r));
        const V by_loc = M::chain(weight, z);
        store(by_loc, out[locs + at] + r);
        store(M::chain(weight, hn::MulSub(z, z, all(1))), out[scales + at] + r);
        store(hn::Sub(load(out[values + i] + r), by_loc), out[values + i] + r);
      }
    }
  }

  static HWY_FLATTEN void run(const Lines& lines, int dimensions, void* scratch) {
    const int components = (lines.inputs - dimensions) / (2 * dimensions + 1);
    for (int i = 0; i < lines.items; ++i) {
      for (std::size_t r = 0; r < lines.rows; r += lanes) {
        compute(lines.item<T>(i), components, dimensions, lines.outputs > 1, r, static_cast<T*>(scratch));
      }
    }
  }
};

}  // namespace

void run_normal_mixture(DType dtype, const Lines& lines, int dimensions, void* scratch) {
  (dtype == float32 ? NormalMixture<float>::run : NormalMixture<double>::run)(lines, dimensions, scratch);
}

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::detail {

HWY_EXPORT(run_normal_mixture);

namespace {

class NormalMixtureKernel final : public Kernel {
 public:
  explicit NormalMixtureKernel(int dimensions) : dimensions_(dimensions) {}

  std::string name() const override { return "normal_mixture " + std::to_string(dimensions_); }
  bool accepts(int arguments) const override {
    return arguments > dimensions_ && (arguments - dimensions_) % (2L * dimensions_ + 1) == 0;
  }
  bool is_differentiable() const override { return true; }
  void run(DType dtype, const Lines& lines, void* scratch) const override {
    HWY_DYNAMIC_DISPATCH(run_normal_mixture)(dtype, lines, dimensions_, scratch);
  }

 private:
  int dimensions_;
};

}  // namespace

std::shared_ptr<const Kernel> normal_mixture_kernel(int dimensions) {
  return std::make_shared<NormalMixtureKernel>(dimensions);
}

}  // namespace mixden::detail
#endif
