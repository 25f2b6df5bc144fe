#include "distributions/families/normal.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "distributions/families/normal_mixture_quantile.cpp"
#include <hwy/foreach_target.h>

#include "distributions/numerics/mixture_quantile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {
namespace {

template <class T>
HWY_FLATTEN void run(const Lines& lines, void* scratch) {
  using Q = MixtureQuantile<T>;
  typename Q::Scores scores;
  const int count = lines.inputs / 3;
  for (int i = 0; i < lines.items; ++i) {
    T* const* item = lines.item<T>(i);
    for (std::size_t r = 0; r < lines.rows; r += Q::lanes) {
      Q::store(Q::solve({item, item + count, item + 2 * count, 1, count, r}, Q::all(1),
                        {item[3 * count] + r, lines.rows - r}, scores, static_cast<T*>(scratch)),
               item[lines.inputs] + r);
    }
  }
}

}  // namespace

void run_mixture_quantile(DType dtype, const Lines& lines, void* scratch) {
  (dtype == float32 ? run<float> : run<double>)(lines, scratch);
}

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::detail {

HWY_EXPORT(run_mixture_quantile);

namespace {

class MixtureQuantileKernel final : public Kernel {
 public:
  std::string name() const override { return "normal_mixture_quantile"; }
  bool accepts(int arguments) const override { return arguments > 1 && arguments % 3 == 1; }
  bool is_differentiable() const override { return false; }
  double cost() const override { return 1000; }
  void run(DType dtype, const Lines& lines, void* scratch) const override {
    HWY_DYNAMIC_DISPATCH(run_mixture_quantile)(dtype, lines, scratch);
  }
};

}  // namespace

std::shared_ptr<const Kernel> normal_mixture_quantile_kernel() { return std::make_shared<MixtureQuantileKernel>(); }

}  // namespace mixden::detail
#endif
