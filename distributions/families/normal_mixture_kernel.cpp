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

  using Mask = hn::Mask<typename M::D>;

  /// One vector of rows of one item.
  struct Operands {
    T* const* item;
    int components;
    int dimensions;
    std::size_t first;
    T* scratch;

    int locs() const { return components; }
    int scales() const { return components * (1 + dimensions); }
    int values() const { return components * (1 + 2 * dimensions); }
    T* argument(int k) const { return item[k] + first; }
    T* result() const { return argument(values() + dimensions); }
    T* partial(int k) const { return argument(values() + dimensions + 1 + k); }
    T* prior(int k) const { return scratch + k * lanes; }
    T* term(int k) const { return scratch + (components + k) * lanes; }
    T* inverse_scale(int at) const { return scratch + (2 * components + at) * lanes; }
  };

  /// The logits are shifted by this first, so that a large common offset cannot swallow the densities.
  static HWY_INLINE V largest_logit(const Operands& rows) {
    V top = load(rows.argument(0));
    for (int k = 1; k < rows.components; ++k) top = hn::Max(top, load(rows.argument(k)));
    return top;
  }

  /// Sums the weighted densities themselves, which takes no logarithm for each component. Returns the lanes where
  /// nothing that matters can have overflowed or underflowed.
  template <bool Partials>
  static HWY_INLINE Mask sum_densities(const Operands& rows) {
    const V top = largest_logit(rows);
    V prior_total = all(0);
    V total = all(0);
    V least = all(1);
    V most = all(1);
    for (int k = 0, at = 0; k < rows.components; ++k) {
      V exponent = hn::Sub(load(rows.argument(k)), top);
      const V prior = M::exp_or_zero(exponent);
      V height = all(1);
      for (int i = 0; i < rows.dimensions; ++i, ++at) {
        const V inverse = hn::Div(all(1), load(rows.argument(rows.scales() + at)));
        const V z =
            hn::Mul(hn::Sub(load(rows.argument(rows.values() + i)), load(rows.argument(rows.locs() + at))), inverse);
        exponent = hn::NegMulAdd(hn::Mul(z, all(0.5)), z, exponent);
        height = i == 0 ? inverse : hn::Mul(height, inverse);
        least = hn::Min(least, height);
        most = hn::Max(most, height);
        if (Partials) store(inverse, rows.inverse_scale(at));
      }
      const V term = hn::Mul(M::exp_or_zero(exponent), height);
      prior_total = hn::Add(prior_total, prior);
      total = hn::Add(total, term);
      if (Partials) {
        store(prior, rows.prior(k));
        store(term, rows.term(k));
      }
    }
    store(hn::Sub(M::log_of_normal(hn::Div(total, prior_total)), all(half_log_two_pi * rows.dimensions)),
          rows.result());
    if (Partials) differentiate(rows, total, prior_total, [](V value, T* to) HWY_ATTR { store(value, to); });
    // A term that was flushed to 0 is below e⁻⁸⁷ · 10⁸, which is nothing beside the total.
    return hn::And(hn::And(hn::Gt(least, all(1e-8)), hn::Lt(most, all(1e8))), hn::Gt(total, all(1e-20)));
  }

  /// Works with logarithms, and so holds for all arguments. It leaves the lanes in `done` as they are.
  template <bool Partials>
  static HWY_NOINLINE void sum_in_logarithms(const Operands& rows, Mask done) {
    const auto put = [done](V value, T* to) HWY_ATTR { store(hn::IfThenElse(done, load(to), value), to); };
    const V top = largest_logit(rows);
    V prior_total = all(0);
    V shift = all(-INFINITY);
    for (int k = 0, at = 0; k < rows.components; ++k) {
      V term = hn::Sub(load(rows.argument(k)), top);
      const V prior = M::exp_or_zero(term);
      store(prior, rows.prior(k));
      prior_total = hn::Add(prior_total, prior);
      for (int i = 0; i < rows.dimensions; ++i, ++at) {
        const V scale = load(rows.argument(rows.scales() + at));
        const V z =
            hn::Div(hn::Sub(load(rows.argument(rows.values() + i)), load(rows.argument(rows.locs() + at))), scale);
        term = hn::NegMulAdd(hn::Mul(z, all(0.5)), z, hn::Sub(term, M::log(scale)));
        if (Partials) store(hn::Div(all(1), scale), rows.inverse_scale(at));
      }
      store(term, rows.term(k));
      shift = hn::Max(shift, term);
    }
    shift = hn::IfThenElseZero(hn::IsFinite(shift), shift);
    V total = all(0);
    for (int k = 0; k < rows.components; ++k) {
      const V term = M::exp_or_zero(hn::Sub(load(rows.term(k)), shift));
      store(term, rows.term(k));
      total = hn::Add(total, term);
    }
    put(hn::Add(hn::Sub(M::log(hn::Div(total, prior_total)), all(half_log_two_pi * rows.dimensions)), shift),
        rows.result());
    if (Partials) differentiate(rows, total, prior_total, put);
  }

  template <class Put>
  static HWY_INLINE void differentiate(const Operands& rows, V total, V prior_total, Put put) {
    const V per_total = hn::Div(all(1), total);
    const V per_prior = hn::Div(all(1), prior_total);
    for (int k = 0, at = 0; k < rows.components; ++k) {
      const V share = hn::Mul(load(rows.term(k)), per_total);
      put(hn::NegMulAdd(load(rows.prior(k)), per_prior, share), rows.partial(k));
      for (int i = 0; i < rows.dimensions; ++i, ++at) {
        const V inverse = load(rows.inverse_scale(at));
        const V z =
            hn::Mul(hn::Sub(load(rows.argument(rows.values() + i)), load(rows.argument(rows.locs() + at))), inverse);
        const V weight = M::chain(share, inverse);
        const V by_loc = M::chain(weight, z);
        T* by_value = rows.partial(rows.values() + i);
        put(by_loc, rows.partial(rows.locs() + at));
        put(M::chain(weight, hn::MulSub(z, z, all(1))), rows.partial(rows.scales() + at));
        put(k == 0 ? hn::Neg(by_loc) : hn::Sub(load(by_value), by_loc), by_value);
      }
    }
  }

  /// `Dimensions` is 0 if they are known only at run time.
  template <bool Partials, int Dimensions>
  static HWY_NOINLINE void run_items(const Lines& lines, int given_dimensions, T* scratch) {
    // In more dimensions the densities are mostly too small to be summed.
    constexpr int most_to_sum = 8;
    const int dimensions = Dimensions != 0 ? Dimensions : given_dimensions;
    const int components = (lines.inputs - dimensions) / (2 * dimensions + 1);
    const std::size_t count = lines.rows;
    for (int i = 0; i < lines.items; ++i) {
      T* const* item = lines.item<T>(i);
      for (std::size_t r = 0; r < count; r += lanes) {
        const Mask done = dimensions <= most_to_sum
                              ? sum_densities<Partials>({item, components, dimensions, r, scratch})
                              : hn::FirstN(M::d, 0);
        if (HWY_LIKELY(hn::AllTrue(M::d, done)) ||
            hn::AllFalse(M::d, hn::AndNot(done, hn::FirstN(M::d, std::min(count - r, lanes)))))
          continue;
        sum_in_logarithms<Partials>({item, components, dimensions, r, scratch}, done);
      }
    }
  }

  static void run(const Lines& lines, int dimensions, void* scratch) {
    const bool partials = lines.outputs > 1;
    const auto kernel = dimensions == 1 ? (partials ? run_items<true, 1> : run_items<false, 1>)
                                        : (partials ? run_items<true, 0> : run_items<false, 0>);
    kernel(lines, dimensions, static_cast<T*>(scratch));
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
