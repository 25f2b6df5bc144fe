#include "estimator/effects.hpp"

#include <algorithm>
#include <cmath>

#include "graph/operations/charge.hpp"
#include "graph/operations/interpolate.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {
namespace {

/// A factor on the learnt weights. Adam moves a weight by about the learning rate a step, and these weights have far to
/// go in few steps.
constexpr double pace = 3;
/// A factor on the vectors that the network sees.
constexpr double loudness = 0.5;

/// The uncertainty that `rows` rows leave of a vector whose prior has a variance of 1. `log_information` is the learnt
/// logarithm of the precision that one row adds.
class Posterior {
 public:
  Posterior(const Tensor& rows, const Tensor& log_information)
      : log_precision_(log(1.0 + rows * exp(pace * log_information))), spread_(exp(-0.5 * log_precision_)) {}

  /// The Kullback–Leibler divergence from the prior, without the term of half the squared mean.
  Tensor cost() const { return 0.5 * (square(spread_) - 1.0 + log_precision_); }
  /// Uniform noise serves as well as normal, and costs less.
  Tensor noise() const {
    return when_training(spread_ * (std::sqrt(12.0) * (random_uniform(spread_.shape()) - 0.5)), 0.0);
  }

 private:
  Tensor log_precision_;
  Tensor spread_;
};

class CategoryEffect final : public LayerBase {
 public:
  explicit CategoryEffect(int codes) : LayerBase("category_effect"), codes_(codes) {}

  Outputs call(const std::vector<Tensor>& inputs) override {
    constexpr int width = category_effect_width - 2;
    const Tensor& rows = inputs[1];
    const Tensor known = rows > 0.0;
    const Tensor mean = (pace * known) * take(weight("means", {codes_, width}, initializers::normal(0.05)), inputs[0]);
    const Posterior posterior(rows, weight("information", {width}, initializers::zeros()));
    // The rows of a category share its cost.
    const Tensor cost = sum(0.5 * square(mean) + posterior.cost()) / maximum(rows, 1.0);
    // The last two outputs tell the network how little is known of the category, so that it can raise the spread.
    return concatenate({loudness * charge(mean + known * posterior.noise(), cost),
                        stack({2.0 * (1.0 - known), known / sqrt(rows + 1.0)})});
  }

 private:
  int codes_;
};

class CurveEffects final : public LayerBase {
 public:
  CurveEffects(std::vector<std::vector<double>> knots, double rows)
      : LayerBase("curves"), knots_(std::move(knots)), rows_(rows) {}

  Outputs call(const std::vector<Tensor>& inputs) override {
    const auto count = static_cast<int>(knots_.size());
    const auto most = static_cast<int>(std::ranges::max(knots_, {}, &std::vector<double>::size).size());
    std::vector<double> places;
    std::vector<double> paces;
    std::vector<double> own_bins;
    for (const std::vector<double>& knots : knots_) {
      own_bins.push_back(static_cast<double>(knots.size() - 1));
      for (int k = 0; k < most; ++k) {
        places.push_back(knots[std::min<std::size_t>(k, knots.size() - 1)]);
        // A curve is 0 at its first knot.
        paces.push_back(k > 0 && k < std::ssize(knots) ? pace : 0);
      }
    }
    const Tensor means = weight("means", {count, most, curve_width}, initializers::normal(0.1)) *
                         Tensor::shared({count, most, 1}, paces);
    const Tensor mean = interpolate(only(inputs), Tensor::shared({count, most}, places), means);
    const Tensor bins = cast(Tensor::shared({count, 1}, own_bins), float32);
    const Posterior posterior(rows_ / bins, weight("information", {count, curve_width}, initializers::zeros()));
    const Tensor cost = (0.5 * sum_all(square(means)) + sum_all(bins * posterior.cost())) / rows_;
    return loudness * flatten(charge(mean + posterior.noise(), cost));
  }

 private:
  std::vector<std::vector<double>> knots_;
  double rows_;
};

}  // namespace

TensorLayer category_effect(int codes) { return make_layer<CategoryEffect>(codes); }

TensorLayer curves(std::vector<std::vector<double>> knots, double rows) {
  return make_layer<CurveEffects>(std::move(knots), rows);
}

}  // namespace mixden::detail
