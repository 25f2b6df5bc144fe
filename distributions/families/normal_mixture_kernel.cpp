#include "distributions/families/normal.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "distributions/families/normal_mixture_kernel.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {
namespace {

/// The lines of one item, from the row `first` on.
template <class T>
struct Operands {
  T* const* item;
  int components;
  int dimensions;
  std::size_t first;

  int locs() const { return components; }
  int scales() const { return components * (1 + dimensions); }
  int values() const { return components * (1 + 2 * dimensions); }
  T* argument(int k) const { return item[k] + first; }
  T* result() const { return argument(values() + dimensions); }
  T* partial(int k) const { return argument(values() + dimensions + 1 + k); }

  // Intermediate values for the derivatives are kept in the output lines that the derivatives later overwrite.
  T* prior(int k) const { return partial(k); }
  T* term(int k) const { return partial(locs() + (k + 1) * dimensions - 1); }
  T* inverse_scale(int at) const { return partial(scales() + at); }
};

/// Some vectors of rows of one item. Each stage goes through all of them, so that the processor can overlap their
/// long chains of dependent operations.
template <class T, bool Partials, int Vectors>
class Block : Math<T> {
  using M = Math<T>;
  using V = typename M::V;
  using Mask = hn::Mask<typename M::D>;
  using M::all, M::lanes, M::load, M::store;

 public:
  /// Only the first `count` rows matter. `scratch` holds a vector for each component.
  static HWY_INLINE void run(const Operands<T>& lines, std::size_t count, T* scratch) {
    Block block;
    block.start(lines);
    // In more dimensions the densities are mostly too small to be summed.
    const bool sums = lines.dimensions <= 8;
    if (sums) block.sum_densities(lines);
    for (std::size_t r = 0; r < Vectors * lanes; r += lanes) {
      const Mask done = sums ? block.is_in_range(r) : hn::FirstN(M::d, 0);
      if (HWY_LIKELY(hn::AllTrue(M::d, done)) ||
          hn::AllFalse(M::d, hn::AndNot(done, hn::FirstN(M::d, std::min(count - r, lanes)))))
        continue;
      sum_in_logarithms({lines.item, lines.components, lines.dimensions, lines.first + r}, done, scratch,
                        {&block.top_[r], &block.total_[r], &block.prior_total_[r]});
    }
    if (Partials) block.differentiate(lines);
  }

 private:
  using Line = std::array<T, Vectors * lanes>;

  template <class Body>
  static HWY_INLINE void each(Body body) {
#pragma GCC unroll 4
    for (std::size_t r = 0; r < Vectors * lanes; r += lanes) body(r);
  }

  HWY_INLINE void start(const Operands<T>& lines) {
    each([&](std::size_t r) HWY_ATTR {
      store(load(lines.argument(0) + r), &top_[r]);
      for (Line* line : {&prior_total_, &total_}) store(all(0), &(*line)[r]);
      for (Line* line : {&least_, &most_}) store(all(1), &(*line)[r]);
    });
    for (int k = 1; k < lines.components; ++k) {
      const T* logit = lines.argument(k);
      each([&](std::size_t r) HWY_ATTR { store(hn::Max(load(&top_[r]), load(logit + r)), &top_[r]); });
    }
  }

  /// Sums the weighted densities themselves, which takes no logarithm for each component.
  HWY_INLINE void sum_densities(const Operands<T>& lines) {
    for (int k = 0; k < lines.components; ++k) add_component(lines, k);
    T* result = lines.result();
    each([&](std::size_t r) HWY_ATTR {
      const V ratio = hn::Div(load(&total_[r]), load(&prior_total_[r]));
      store(hn::Sub(M::log_of_normal(ratio), all(half_log_two_pi * lines.dimensions)), result + r);
    });
  }

  HWY_INLINE void add_component(const Operands<T>& lines, int k) {
    Line exponent;
    Line height{};
    const T* logit = lines.argument(k);
    T* priors = Partials ? lines.prior(k) : nullptr;
    each([&](std::size_t r) HWY_ATTR {
      const V shifted = hn::Sub(load(logit + r), load(&top_[r]));
      const V prior = M::exp_or_zero(shifted);
      store(shifted, &exponent[r]);
      store(hn::Add(load(&prior_total_[r]), prior), &prior_total_[r]);
      if (Partials) store(prior, priors + r);
    });
    for (int i = 0, at = k * lines.dimensions; i < lines.dimensions; ++i, ++at) {
      const T* value = lines.argument(lines.values() + i);
      const T* loc = lines.argument(lines.locs() + at);
      const T* scale = lines.argument(lines.scales() + at);
      T* inverses = Partials ? lines.inverse_scale(at) : nullptr;
      each([&](std::size_t r) HWY_ATTR {
        const V inverse = hn::Div(all(1), load(scale + r));
        const V z = hn::Mul(hn::Sub(load(value + r), load(loc + r)), inverse);
        const V product = i == 0 ? inverse : hn::Mul(load(&height[r]), inverse);
        store(hn::NegMulAdd(hn::Mul(z, all(0.5)), z, load(&exponent[r])), &exponent[r]);
        store(product, &height[r]);
        store(hn::Min(load(&least_[r]), product), &least_[r]);
        store(hn::Max(load(&most_[r]), product), &most_[r]);
        if (Partials) store(inverse, inverses + r);
      });
    }
    T* terms = Partials ? lines.term(k) : nullptr;
    each([&](std::size_t r) HWY_ATTR {
      const V term = hn::Mul(M::exp_or_zero(load(&exponent[r])), load(&height[r]));
      store(hn::Add(load(&total_[r]), term), &total_[r]);
      if (Partials) store(term, terms + r);
    });
  }

  /// The lanes where nothing that matters can have overflowed or underflowed. A term that was flushed to 0 is below
  /// e⁻⁸⁷ · 10⁸, which is nothing beside the total.
  HWY_INLINE Mask is_in_range(std::size_t r) const {
    return hn::And(hn::And(hn::Gt(load(&least_[r]), all(1e-8)), hn::Lt(load(&most_[r]), all(1e8))),
                   hn::Gt(load(&total_[r]), all(1e-20)));
  }

  struct Sums {
    const T* top;
    T* total;
    T* prior_total;
  };

  /// One vector of rows, for all arguments. It leaves the lanes in `done` as they are.
  static HWY_NOINLINE void sum_in_logarithms(const Operands<T>& lines, Mask done, T* terms, Sums sums) {
    const auto put = [done](V value, T* to) HWY_ATTR { store(hn::IfThenElse(done, load(to), value), to); };
    V prior_total = all(0);
    V shift = all(-INFINITY);
    for (int k = 0, at = 0; k < lines.components; ++k) {
      V term = hn::Sub(load(lines.argument(k)), load(sums.top));
      const V prior = M::exp_or_zero(term);
      if (Partials) put(prior, lines.prior(k));
      prior_total = hn::Add(prior_total, prior);
      for (int i = 0; i < lines.dimensions; ++i, ++at) {
        const V scale = load(lines.argument(lines.scales() + at));
        const V z =
            hn::Div(hn::Sub(load(lines.argument(lines.values() + i)), load(lines.argument(lines.locs() + at))), scale);
        term = hn::NegMulAdd(hn::Mul(z, all(0.5)), z, hn::Sub(term, M::log(scale)));
        if (Partials) put(hn::Div(all(1), scale), lines.inverse_scale(at));
      }
      store(term, terms + k * lanes);
      shift = hn::Max(shift, term);
    }
    shift = hn::IfThenElseZero(hn::IsFinite(shift), shift);
    V total = all(0);
    for (int k = 0; k < lines.components; ++k) {
      const V term = M::exp_or_zero(hn::Sub(load(terms + k * lanes), shift));
      if (Partials) put(term, lines.term(k));
      total = hn::Add(total, term);
    }
    put(hn::Add(hn::Sub(M::log(hn::Div(total, prior_total)), all(half_log_two_pi * lines.dimensions)), shift),
        lines.result());
    put(total, sums.total);
    put(prior_total, sums.prior_total);
  }

  HWY_INLINE void differentiate(const Operands<T>& lines) const {
    Line per_total;
    Line per_prior;
    each([&](std::size_t r) HWY_ATTR {
      store(hn::Div(all(1), load(&total_[r])), &per_total[r]);
      store(hn::Div(all(1), load(&prior_total_[r])), &per_prior[r]);
    });
    for (int k = 0, at = 0; k < lines.components; ++k) {
      T* by_logit = lines.partial(k);
      const T* terms = lines.term(k);
      for (int i = 0; i < lines.dimensions; ++i, ++at) {
        const T* value = lines.argument(lines.values() + i);
        const T* loc = lines.argument(lines.locs() + at);
        T* by_loc = lines.partial(lines.locs() + at);
        T* by_scale = lines.partial(lines.scales() + at);
        T* by_value = lines.partial(lines.values() + i);
        each([&](std::size_t r) HWY_ATTR {
          const V share = hn::Mul(load(terms + r), load(&per_total[r]));
          if (i == 0) store(hn::NegMulAdd(load(by_logit + r), load(&per_prior[r]), share), by_logit + r);
          const V inverse = load(by_scale + r);
          const V z = hn::Mul(hn::Sub(load(value + r), load(loc + r)), inverse);
          const V weight = M::chain(share, inverse);
          const V slope = M::chain(weight, z);
          store(slope, by_loc + r);
          store(M::chain(weight, hn::MulSub(z, z, all(1))), by_scale + r);
          store(k == 0 ? hn::Neg(slope) : hn::Sub(load(by_value + r), slope), by_value + r);
        });
      }
    }
  }

  /// The logits are shifted by their largest, so that a large common offset cannot swallow the densities.
  Line top_;
  Line prior_total_;
  Line total_;
  /// The range of the products of inverse scales.
  Line least_;
  Line most_;
};

/// One row of scalars, with the components across the lanes. It takes the steps of `Block::sum_densities`, and so gives
/// the same bits. Returns false if the densities are out of range, and the row must be summed in logarithms.
template <class T>
HWY_INLINE bool run_one_row(T* const* item, int components) {
  using M = Math<T>;
  using V = typename M::V;
  T top = *item[0];
  for (int k = 1; k < components; ++k) top = std::max(top, *item[k]);
  T total = 0;
  T prior_total = 0;
  for (int first = 0; first < components; first += M::lanes) {
    const int count = std::min<int>(M::lanes, components - first);
    const auto across = [&](int start) HWY_ATTR {
      V values = hn::Set(M::d, *item[start + first]);
      for (int k = 1; k < count; ++k)
        values = hn::IfThenElse(hn::FirstN(M::d, k), values, hn::Set(M::d, *item[start + first + k]));
      return values;
    };
    const V shifted = hn::Sub(across(0), hn::Set(M::d, top));
    const V inverse = hn::Div(M::all(1), across(2 * components));
    if (!hn::AllTrue(M::d, hn::And(hn::Gt(inverse, M::all(1e-8)), hn::Lt(inverse, M::all(1e8))))) return false;
    const V z = hn::Mul(hn::Sub(hn::Set(M::d, *item[3 * components]), across(components)), inverse);
    std::array<T, M::lanes> priors;
    std::array<T, M::lanes> terms;
    M::store(M::exp_or_zero(shifted), priors.data());
    M::store(hn::Mul(M::exp_or_zero(hn::NegMulAdd(hn::Mul(z, M::all(0.5)), z, shifted)), inverse), terms.data());
    for (int k = 0; k < count; ++k) {
      prior_total += priors[k];
      total += terms[k];
    }
  }
  *item[3 * components + 1] =
      hn::GetLane(hn::Sub(M::log_of_normal(hn::Set(M::d, total / prior_total)), M::all(half_log_two_pi)));
  return total > static_cast<T>(1e-20);
}

/// `Dimensions` is 0 if the number of dimensions is known only at run time.
template <class T, bool Partials, int Dimensions>
HWY_FLATTEN void run_items(const Lines& lines, int given_dimensions, T* scratch) {
  constexpr std::size_t lanes = Math<T>::lanes;
  const int dimensions = Dimensions != 0 ? Dimensions : given_dimensions;
  const int components = (lines.inputs - dimensions) / (2 * dimensions + 1);
  const std::size_t count = lines.rows;
  for (int i = 0; i < lines.items; ++i) {
    T* const* item = lines.item<T>(i);
    if (!Partials && Dimensions == 1 && count == 1 && run_one_row(item, components)) continue;
    std::size_t r = 0;
    for (; r + 3 * lanes < count; r += 4 * lanes)
      Block<T, Partials, 4>::run({item, components, dimensions, r}, count - r, scratch);
    for (; r + lanes < count; r += 2 * lanes)
      Block<T, Partials, 2>::run({item, components, dimensions, r}, count - r, scratch);
    for (; r < count; r += lanes) Block<T, Partials, 1>::run({item, components, dimensions, r}, count - r, scratch);
  }
}

template <class T>
void run(const Lines& lines, int dimensions, void* scratch) {
  const bool partials = lines.outputs > 1;
  const auto kernel = dimensions == 1 ? (partials ? run_items<T, true, 1> : run_items<T, false, 1>)
                                      : (partials ? run_items<T, true, 0> : run_items<T, false, 0>);
  kernel(lines, dimensions, static_cast<T*>(scratch));
}

}  // namespace

void run_normal_mixture(DType dtype, const Lines& lines, int dimensions, void* scratch) {
  (dtype == float32 ? run<float> : run<double>)(lines, dimensions, scratch);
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
