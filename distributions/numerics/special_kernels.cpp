// The special functions of formulas.hpp for tensors.
#include <algorithm>
#include <array>

#include "distributions/numerics/formulas.hpp"
#include "distributions/numerics/gamma_sums.hpp"
#include "distributions/numerics/special.hpp"
#include "graph/node.hpp"

namespace mixden::detail {
namespace {

using Arguments = std::array<double, 4>;

/// The logarithm of a tail probability, or of a density. Its arguments are shape parameters, and then the point.
struct Special {
  std::string_view name;
  int shapes;
  int arity;
  double (*value)(const Arguments&);
  /// Sets the derivatives by the point.
  void (*slopes)(const Arguments&, double value, Arguments& result);
};

template <Side side>
constexpr Special gamma_tail{side == Side::lower ? "log_gamma_p" : "log_gamma_q", 1, 2,
                             [](const Arguments& x) { return formulas::log_gamma_tail(x[0], x[1], side); },
                             [](const Arguments& x, double value, Arguments& result) {
                               const double slope = std::exp(formulas::log_gamma_density(x[0], 1.0, x[1]) - value);
                               result[1] = side == Side::lower ? slope : -slope;
                             }};

// Since y = 1 − x, only one of the two gets the derivative: the smaller, which has more digits.
constexpr Special beta_tail{
    "log_beta_tail", 2, 4, [](const Arguments& x) { return formulas::log_beta_tail(x[0], x[1], x[2], x[3]); },
    [](const Arguments& arguments, double value, Arguments& result) {
      const auto [a, b, x, y] = arguments;
      const double slope =
          std::exp(formulas::log_binomial_term(a, b, x, y) - std::log(x * y) - value) / (1 / a + 1 / b);
      (x <= y ? result[2] : result[3]) = x <= y ? slope : -slope;
    }};

constexpr Special von_mises_tail{"log_von_mises_tail", 1, 2,
                                 [](const Arguments& x) { return formulas::log_von_mises_tail(x[0], x[1]); },
                                 [](const Arguments& x, double value, Arguments& result) {
                                   result[1] = std::exp(formulas::log_von_mises_density(x[0], x[1]) - value);
                                 }};

// The derivative by the point also comes from central differences, so the point counts as a third shape.
constexpr Special gamma_sum_density{
    "log_gamma_sum_density", 3, 3, [](const Arguments& x) { return formulas::log_gamma_sum_density(x[0], x[1], x[2]); },
    [](const Arguments&, double, Arguments&) {}};

template <Side side>
constexpr Special gamma_sum_tail{
    side == Side::lower ? "log_gamma_sum_p" : "log_gamma_sum_q", 2, 3,
    [](const Arguments& x) { return formulas::log_gamma_sum_tail(x[0], x[1], x[2], side); },
    [](const Arguments& x, double value, Arguments& result) {
      const double slope = std::exp(formulas::log_gamma_sum_density(x[0], x[1], x[2]) - value);
      result[2] = side == Side::lower ? slope : -slope;
    }};

class SpecialKernel final : public Kernel {
 public:
  explicit SpecialKernel(const Special& special) : special_(special) {}

  std::string name() const override { return std::string(special_.name); }
  bool accepts(int arguments) const override { return arguments == special_.arity; }
  bool is_differentiable() const override { return true; }
  double cost() const override { return 3000; }

  void run(DType dtype, const Lines& lines, void*) const override {
    for (int i = 0; i < lines.items; ++i) {
      void* const* item = lines.item<void>(i);
      for (std::size_t row = 0; row < lines.rows; ++row) {
        Arguments x{};
        for (int k = 0; k < lines.inputs; ++k) x[k] = read(dtype, item[k], row);
        const double value = special_.value(x);
        write(dtype, item[lines.inputs], row, value);
        if (lines.outputs == 1) continue;
        const Arguments slopes = derivatives(x, value);
        for (int k = 0; k < lines.inputs; ++k) write(dtype, item[lines.inputs + 1 + k], row, slopes[k]);
      }
    }
  }

 private:
  /// Derivatives by a shape parameter have no closed form. Central differences in float64 give about nine digits.
  Arguments derivatives(const Arguments& x, double value) const {
    Arguments result{};
    if (value == 0 || std::isinf(value)) return result;
    special_.slopes(x, value, result);
    for (int k = 0; k < special_.shapes; ++k) {
      const double reach = &special_ == &von_mises_tail ? 1 + x[k] : std::min(x[k], std::sqrt(x[k]) + 1e-8 * x[k]);
      Arguments up = x;
      Arguments down = x;
      up[k] += 2e-5 * reach;
      down[k] -= 2e-5 * reach;
      result[k] = (special_.value(up) - special_.value(down)) / (up[k] - down[k]);
    }
    return result;
  }

  const Special& special_;
};

Tensor apply(const Special& special, const std::vector<Tensor>& arguments) {
  return make_apply(std::make_shared<SpecialKernel>(special), stack(arguments));
}

}  // namespace

std::shared_ptr<const Kernel> special_kernel(std::string_view name) {
  for (const Special* special : {&gamma_tail<Side::lower>, &gamma_tail<Side::upper>, &beta_tail, &von_mises_tail,
                                 &gamma_sum_density, &gamma_sum_tail<Side::lower>, &gamma_sum_tail<Side::upper>}) {
    if (special->name == name) return std::make_shared<SpecialKernel>(*special);
  }
  return nullptr;
}

namespace formulas {

Tensor stirling(const Tensor& x) { return make_map(Map::stirling, {x}); }
Tensor log1pmx(const Tensor& x) { return make_map(Map::log1pmx, {x}); }
Tensor digamma_rest(const Tensor& x) { return make_map(Map::stirling_derivative, {x}) - 0.5 / x; }
Tensor times(const Tensor& a, const Tensor& b) { return make_map(Map::chain, {a, b}); }

Tensor log_normal_cdf(const Tensor& z) {
  const Tensor lower = z < 0.0;
  // Unlike abs, this has a slope at 0.
  const Tensor distance = where(lower, -z, z);
  const Tensor small = log(0.5 * make_map(Map::erfcx, {distance * (std::numbers::sqrt2 / 2)})) - 0.5 * square(z);
  return where(lower, small, log1p(-exp(small)));
}

Tensor log_gamma_tail(const Tensor& a, const Tensor& x, Side side) {
  return apply(side == Side::lower ? gamma_tail<Side::lower> : gamma_tail<Side::upper>, {a, x});
}

Tensor log_beta_tail(const Tensor& a, const Tensor& b, const Tensor& x, const Tensor& y) {
  return apply(beta_tail, {a, b, x, y});
}

Tensor log_von_mises_tail(const Tensor& concentration, const Tensor& angle) {
  return apply(von_mises_tail, {concentration, angle});
}

Tensor log_gamma_sum_density(const Tensor& count, const Tensor& shape, const Tensor& x) {
  return apply(gamma_sum_density, {count, shape, x});
}

Tensor log_gamma_sum_tail(const Tensor& count, const Tensor& shape, const Tensor& x, Side side) {
  return apply(side == Side::lower ? gamma_sum_tail<Side::lower> : gamma_sum_tail<Side::upper>, {count, shape, x});
}

}  // namespace formulas
}  // namespace mixden::detail
