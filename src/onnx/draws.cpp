#include "onnx/draws.hpp"

#include <bit>

#include "distributions/numerics/formulas.hpp"
#include "distributions/queries/from_draws.hpp"
#include "distributions/queries/row_program.hpp"
#include "graph/operations/random.hpp"
#include "graph/traversal.hpp"
#include "kernels/series.hpp"
#include "mixden/onnx.hpp"
#include "onnx/moments.hpp"
#include "onnx/translation.hpp"

namespace mixden::detail::onnx {
namespace {

using formulas::log_normal_cdf;

Tensor rows_of(const std::vector<double>& values, const Tensor& like) {
  return cast(Tensor::per_row(Rows(values, like.size()), like.shape()), like.dtype());
}

/// The z ≤ 0 at which log Φ(z) is `level`. That function is concave, so Newton's method cannot overshoot from the left.
Tensor lower_normal_quantile(const Tensor& level) {
  Tensor z = -sqrt(-2.0 * level);
  for (int step = 0; step < 4; ++step) {
    const Tensor reached = log_normal_cdf(z);
    z = z + (level - reached) * exp(reached + 0.5 * square(z) + half_log_two_pi);
  }
  return z;
}

/// What `TruncatedNormalFamily::draw` gives: the first of three normal draws that lies within the bounds, or else a
/// quantile. `arguments` begins with the family's parameters, and `seeds` must be a constant.
Tensor truncated_normal_draw(const Tensor& arguments, const Tensor& seeds) {
  constexpr int attempts = 3;
  std::vector<std::vector<double>> noise(attempts + 1);
  for (const double seed : seeds.values()) {
    Generator generator{std::bit_cast<std::uint64_t>(seed)};
    for (int k = 0; k <= attempts; ++k) noise[k].push_back(k < attempts ? generator.normal() : generator.uniform());
  }
  const Tensor loc = select(arguments, 0);
  const Tensor scale = select(arguments, 1);
  const Tensor low = select(arguments, 2);
  const Tensor high = select(arguments, 3);
  // At the quantile u, each tail of the normal is (1 − u) times that at the low end plus u times that at the high one.
  const Tensor u = defer(rows_of(noise[attempts], loc));
  const Tensor ends = (stack({low, high}) - expand_dims(loc, -1)) / expand_dims(scale, -1);
  const Tensor tails = logsumexp(log_normal_cdf(stack({ends, -ends}, 0)) + log(stack({1.0 - u, u})));
  const Tensor z = lower_normal_quantile(minimum(tails[0], tails[1]));
  Tensor draw = minimum(maximum(loc + scale * where(tails[0] < tails[1], z, -z), low), high);
  for (int k = attempts - 1; k >= 0; --k) {
    const Tensor x = loc + scale * defer(rows_of(noise[k], loc));
    draw = where((low <= x) * (x <= high), x, draw);
  }
  return draw;
}

/// The sample with `count` rows of constants in the place of its noise.
Tensor with_fixed_noise(const Tensor& traced, std::size_t count, std::uint64_t key) {
  const Tensor sample = simplify({traced}, {.fusion = false})[0];
  // A RowProgram numbers its streams of noise in this order, so a program of the noise alone draws the same numbers.
  Tensors sources = sorted({sample});
  std::erase_if(sources, [](const Tensor& tensor) { return !tensor.node().as<ops::Random>(); });
  Tensors noise;
  for (const std::vector<double>& values : RowProgram(sources)(0, count, key))
    noise.push_back(rows_of(values, sources[noise.size()]));
  return rewrite({sample}, [&](const Tensor& old, const Tensors& inputs) -> Tensor {
    for (std::size_t k = 0; k < sources.size(); ++k) {
      if (&sources[k].node() == &old.node()) return defer(noise[k]);
    }
    const std::string kernel = kernel_of(old.node());
    if (kernel.empty()) return {};
    if (kernel != "draw truncated_normal") refuse_moments(fmt::format("they need \"{}\"", printable(kernel)));
    // A draw's seed is the last of the tensors that were joined into the kernel's arguments.
    return truncated_normal_draw(inputs[0], replace({old.node().input(0).inputs.back()}, sources, noise)[0]);
  })[0];
}

}  // namespace

Tensor replayed_draws(const Packed& distribution) {
  const Tensor row = Input(distribution.parameters.shape(), float64);
  const DrawPlan plan = draw_plan(heads::from_onnx_layout(distribution.layout).build(row));
  Tensors draws;
  for (const Tensor& sample : plan.samples) {
    const Tensor fixed = cast(flatten(with_fixed_noise(sample, plan.count, draws.size())), float64);
    draws.push_back(for_each_row(distribution.parameters, row, fixed, static_cast<int>(plan.count)));
  }
  return concatenate(draws);
}

}  // namespace mixden::detail::onnx
