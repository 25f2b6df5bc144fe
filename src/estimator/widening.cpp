#include "estimator/widening.hpp"

#include <algorithm>

#include "estimator/row_statistics.hpp"

namespace mixden::detail {
namespace {

/// From 0.5 to 4. The nearest to 1 come first, so that they win a tie.
const std::vector<double> factors{1, 1.1, 0.9, 1.2, 0.8, 1.35, 0.7, 1.5, 0.6, 1.7, 0.5, 2, 2.3, 2.7, 3.3, 4};

}  // namespace

void set_widening(const Model& model, double factor) {
  for (auto [path, parameter] : model.parameters()) {
    if (path.ends_with(widening_name)) parameter.assign({factor});
  }
}

WideningScores::WideningScores() : losses_(factors.size()) {}

WideningScores::WideningScores(const Model& model, const Examples& held_out) {
  for (const double factor : factors) {
    set_widening(model, factor);
    losses_.push_back(held_out.losses(model));
  }
}

void WideningScores::append(const WideningScores& more) {
  for (std::size_t k = 0; k < factors.size(); ++k)
    losses_[k].insert(losses_[k].end(), more.losses_[k].begin(), more.losses_[k].end());
}

WideningScores::Best WideningScores::best() const {
  const auto least = std::ranges::min_element(losses_, {}, mean_of);
  return {factors[least - losses_.begin()], mean_of(*least), *least};
}

double WideningScores::clearly_best() const {
  const Best lowest = best();
  const std::vector<double>& unwidened = losses_[0];
  return mean_of(unwidened) - lowest.mean > 2 * difference_error(unwidened, lowest.losses) ? lowest.factor : 1;
}

}  // namespace mixden::detail
