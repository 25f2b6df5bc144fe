#include "estimator/widening.hpp"

#include <algorithm>

#include "distributions/impl.hpp"
#include "distributions/numerics/formulas.hpp"
#include "estimator/row_statistics.hpp"

namespace mixden::detail {
namespace {

/// The factors are the powers of √2 from 0.5 to 32.
constexpr std::size_t steps = 13;
double factor_at(double step) { return std::exp2(step / 2 - 1); }

/// A row's loss is capped at this many nats above the upper quartile, so that one wild row cannot widen all the others.
constexpr double most_surprise = 12;

bool has_angles(const Distribution& distribution) {
  return distribution.kind() == "von_mises" || std::ranges::any_of(distribution.parts(), has_angles);
}

}  // namespace

void set_widening(const Model& model, double factor) {
  for (auto [path, parameter] : model.parameters()) {
    if (path.ends_with(widening_name)) parameter.assign({factor});
  }
}

WideningScores::WideningScores() : losses_(steps), places_(steps) {}

WideningScores::WideningScores(const Model& model, const Examples& held_out)
    : places_(steps), weights_(held_out.row_weights()) {
  const Distribution output = model.outputs().distribution();
  const bool has_places = output.event_shape().empty() && held_out.y.size() == 1 && output.impl().has_cdf() &&
                          output.impl().measure(0) == Measure::density && !has_angles(output);
  for (std::size_t step = 0; step < steps; ++step) {
    set_widening(model, factor_at(static_cast<double>(step)));
    if (!has_places) {
      losses_.push_back(held_out.losses(model));
      continue;
    }
    // One pass through the network gives both the losses and the cdf.
    const Distribution prediction = model.predict(held_out.x);
    const Tensor y = reshape(held_out.y, {});
    losses_.push_back((-prediction.log_prob(y)).values());
    places_[step] = prediction.cdf(y).values();
  }
}

void WideningScores::append(const WideningScores& more) {
  for (std::size_t k = 0; k < steps; ++k) {
    std::ranges::copy(more.losses_[k], std::back_inserter(losses_[k]));
    std::ranges::copy(more.places_[k], std::back_inserter(places_[k]));
  }
  std::ranges::copy(more.weights_, std::back_inserter(weights_));
}

WideningScores WideningScores::mixed_with(const WideningScores& other) const {
  WideningScores mixed = *this;
  for (std::size_t k = 0; k < steps; ++k) {
    std::ranges::transform(losses_[k], other.losses_[k], mixed.losses_[k].begin(),
                           [](double a, double b) { return std::log(2) - formulas::log_add(-a, -b); });
    std::ranges::transform(places_[k], other.places_[k], mixed.places_[k].begin(),
                           [](double a, double b) { return (a + b) / 2; });
  }
  return mixed;
}

WideningScores::Best WideningScores::best() const {
  // One limit for all factors, from the one whose upper quartile of losses is the least.
  double limit = INFINITY;
  for (std::vector<double> losses : losses_) {
    const auto quartile = losses.begin() + std::ssize(losses) * 3 / 4;
    std::ranges::nth_element(losses, quartile);
    limit = std::min(limit, *quartile + most_surprise);
  }
  const double usual_weight = mean_of(weights_);
  std::vector<std::vector<double>> limited = losses_;
  std::vector<double> means;
  for (std::vector<double>& losses : limited) {
    std::ranges::transform(losses, weights_, losses.begin(), [&](double loss, double weight) {
      return weight > 0 ? std::min(loss, limit) * weight / usual_weight : 0;
    });
    means.push_back(mean_of(losses));
  }
  // A factor of 1 wins a tie, as it has with a family that has no spread.
  std::size_t least = 2;
  for (std::size_t k = 0; k < steps; ++k) least = means[k] < means[least] - 1e-9 ? k : least;
  Best best{factor_at(static_cast<double>(least)), means[least], limited[least]};
  if (least == 0 || least == steps - 1) return best;
  // Refines the factor to the lowest point of the parabola through the best step and its neighbours.
  const double slope = (means[least + 1] - means[least - 1]) / 2;
  const double curvature = means[least + 1] + means[least - 1] - 2 * means[least];
  if (!(curvature > 1e-9 && std::isfinite(curvature))) return best;
  best.factor = factor_at(static_cast<double>(least) - slope / curvature);
  best.mean -= slope * slope / curvature / 2;
  return best;
}

double WideningScores::factor() const {
  const double likeliest = best().factor;
  // Fewer rows cannot show whether a tenth of the values lie outside their intervals.
  if (places_[0].size() < 100) return likeliest;
  double before = 0;
  for (std::size_t step = 0; step < steps; ++step) {
    std::vector<double> inside(weights_.size());
    std::ranges::transform(places_[step], weights_, inside.begin(),
                           [](double place, double weight) { return std::abs(place - 0.5) <= 0.45 ? weight : 0; });
    const double coverage = mean_of(inside) / mean_of(weights_);
    if (coverage >= 0.9) {
      const double covering =
          factor_at(static_cast<double>(step) - (step > 0 ? (coverage - 0.9) / (coverage - before) : 0));
      return std::sqrt(likeliest * std::clamp(covering, likeliest / 1.5, likeliest * 2));
    }
    before = coverage;
  }
  return likeliest;
}

double widening_for(int members, double for_one, double for_two) {
  // The ratio is clamped, since chance can make the two factors differ by much, and in either direction.
  return for_two * std::pow(std::clamp(for_two / for_one, 0.75, 1.0), 1 - 2.0 / members);
}

}  // namespace mixden::detail
