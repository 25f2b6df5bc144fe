// The queries that take a value or a probability.
#include <algorithm>

#include "distributions/flat/flat_form.hpp"
#include "distributions/queries/answer.hpp"
#include "distributions/queries/from_draws.hpp"
#include "distributions/queries/law_kernels.hpp"
#include "distributions/structure.hpp"

namespace mixden {

using namespace detail;

namespace {

using Arguments = const std::vector<Tensor>&;

/// Throws ShapeError unless the value suits the distribution. Returns the batch shape of a query's result.
Shape check_shape(const Distribution& distribution, const Tensor& value, std::string_view query) {
  const Shape& event = distribution.event_shape();
  if (value.shape().size() < event.size() || take_last(value.shape(), event.size()) != event) {
    fail<ShapeError>("{}: the value has shape {}, which must end in the event shape {}", query,
                     to_string(value.shape()), to_string(event));
  }
  return broadcast_shapes(drop_last(value.shape(), event.size()), distribution.batch_shape(),
                          fmt::format("{} (the value and the batch)", query));
}

Shape check_value(const Distribution& distribution, const Tensor& value, std::string_view query) {
  check_domain(value, domains::number, fmt::format("{}: the value", query));
  return check_shape(distribution, value, query);
}

/// `log_tail` for `Tail::at_most` or `Tail::above` where no gradient is needed, so that a flat mixture's law can serve.
Tensor log_tail_of_constants(const Distribution& distribution, const Tensor& value, Tail tail) {
  const FlatForm form = distribution.parts().empty() ? FlatForm() : flat_form(distribution.impl());
  if (!is_slow_as_tensors(form)) return distribution.impl().log_tail(value, tail);
  return cast(ask_law(law_of(form), is_upper(tail) ? "log_survival" : "log_cdf", value), distribution.dtype());
}

Tensor tail_of(const Distribution& distribution, const Tensor& value, std::string_view query, Tail tail,
               bool logarithm) {
  if (!distribution.event_shape().empty()) {
    fail<ShapeError>("{} needs a scalar event, but the event shape is {}; ask marginal(i) for it", query,
                     to_string(distribution.event_shape()));
  }
  const Shape shape = check_value(distribution, value, query);
  const bool is_constant = is_checkable(value) && std::ranges::all_of(free_tensors(distribution), is_checkable);
  return answer(distribution, {value}, query, [&](const Distribution& d, Arguments x) {
    const Tensor result = is_constant ? log_tail_of_constants(d, x[0], tail) : d.impl().log_tail(x[0], tail);
    return broadcast_to(logarithm ? result : exp(result), shape);
  });
}

/// The answers of the marginals, in the shape `batch` + event.
Tensor of_each_coordinate(const Distribution& distribution, const Shape& batch,
                          const std::function<Tensor(const DistributionImpl& marginal, int coordinate)>& ask) {
  std::vector<Tensor> answers(distribution.impl().event_size());
  for (int i = 0; i < std::ssize(answers); ++i)
    answers[i] = broadcast_to(ask(distribution.marginal(i).impl(), i), batch);
  return reshape(stack(answers), join(batch, distribution.event_shape()));
}

}  // namespace

Tensor Distribution::log_prob(const Value& value) const {
  const Tensor at = tensor_of(value);
  const Shape shape = check_value(*this, at, "log_prob");
  return answer(*this, {at}, "log_prob",
                [&](const Distribution& d, Arguments x) { return broadcast_to(d.impl().log_prob(x[0]), shape); });
}

Tensor Distribution::log_prob_observed(const Value& value) const {
  const Tensor at = tensor_of(value);
  const Shape shape = check_shape(*this, at, "log_prob_observed");
  return answer(*this, {at}, "log_prob_observed", [&](const Distribution& d, Arguments x) {
    const Tensor observed = equal(x[0], x[0]);
    return broadcast_to(d.impl().likelihood({where(observed, x[0], -INFINITY), where(observed, x[0], INFINITY)}).log,
                        shape);
  });
}

Tensor Distribution::log_prob_between(const Value& low, const Value& high) const {
  const Tensor lows = tensor_of(low);
  const Tensor highs = tensor_of(high);
  const Shape bounds = broadcast_shapes(lows.shape(), highs.shape(), "log_prob_between (the bounds)");
  check_domain(highs, domains::number, "log_prob_between: the value");
  const Shape shape = check_value(*this, broadcast_to(lows, bounds), "log_prob_between");
  check_derived(
      {lows, highs}, [](Arguments x) { return where(x[1] < x[0], x[1] - x[0], 0.0); }, domains::non_negative,
      "log_prob_between: high - low");
  return answer(*this, {lows, highs}, "log_prob_between", [&](const Distribution& d, Arguments x) {
    return broadcast_to(d.impl().likelihood({broadcast_to(x[0], bounds), broadcast_to(x[1], bounds), true}).log, shape);
  });
}

Tensor Distribution::cdf(const Value& value) const {
  return tail_of(*this, tensor_of(value), "cdf", Tail::at_most, false);
}
Tensor Distribution::survival(const Value& value) const {
  return tail_of(*this, tensor_of(value), "survival", Tail::above, false);
}
Tensor Distribution::log_cdf(const Value& value) const {
  return tail_of(*this, tensor_of(value), "log_cdf", Tail::at_most, true);
}
Tensor Distribution::log_survival(const Value& value) const {
  return tail_of(*this, tensor_of(value), "log_survival", Tail::above, true);
}

Tensor Distribution::quantile(const Tensor& probability) const {
  if (uses_draws(*this)) return drawn_marginals(*this).quantile(probability);
  check_domain(probability, domains::probability, "quantile: the probability");
  const Shape batch = broadcast_shapes(probability.shape(), batch_shape(), "quantile");
  return answer(*this, {probability}, "quantile", [&](const Distribution& d, Arguments x) {
    return of_each_coordinate(d, batch, [&](const DistributionImpl& marginal, int) { return marginal.quantile(x[0]); });
  });
}

Bounds Distribution::interval(double level) const {
  require(level > 0 && level < 1, "the level of an interval", level, "strictly between 0 and 1");
  return {quantile((1 - level) / 2), quantile((1 + level) / 2)};
}

Tensor Distribution::expected_shortfall(const Tensor& probability, Side side) const {
  if (uses_draws(*this)) return drawn_marginals(*this).expected_shortfall(probability, side);
  check_domain(probability, domains::open_probability, "expected_shortfall: the probability");
  const Shape batch = broadcast_shapes(probability.shape(), batch_shape(), "expected_shortfall");
  return answer(*this, {probability}, "expected_shortfall", [&](const Distribution& d, Arguments x) {
    return of_each_coordinate(d, batch, [&](const DistributionImpl& marginal, int) {
      return ask_law(marginal.law(), side == Side::upper ? "upper_shortfall" : "lower_shortfall", x[0]);
    });
  });
}

Tensor Distribution::crps(const Value& value) const {
  if (uses_draws(*this)) return drawn_marginals(*this).crps(value);
  const Tensor at = tensor_of(value);
  const Shape batch = check_value(*this, at, "crps");
  return answer(*this, {at}, "crps", [&](const Distribution& d, Arguments x) {
    const Tensor flat = flatten_last(x[0], event_shape());
    return of_each_coordinate(d, batch,
                              [&](const DistributionImpl& marginal, int i) { return marginal.crps(select(flat, i)); });
  });
}

Tensor Distribution::responsibilities(const Value& value) const {
  const Tensor at = tensor_of(value);
  check_value(*this, at, "responsibilities");
  return answer(*this, {at}, "no component can produce the value, so its share",
                [](const Distribution& d, Arguments x) { return d.impl().responsibilities(x[0]); });
}

}  // namespace mixden
