#include "mixden/query.hpp"

#include <algorithm>
#include <map>

#include "distributions/impl.hpp"
#include "distributions/json_form.hpp"

namespace mixden::detail {
namespace {

Json reply(const Tensor& value) { return {{"value", tensor_to_json(value)}}; }

Json reply(const Estimate& estimate) {
  Json json = reply(static_cast<const Tensor&>(estimate));
  if (estimate.is_monte_carlo()) json["standard_error"] = tensor_to_json(estimate.standard_error);
  return json;
}

struct Request {
  const Json& json;
  Distribution distribution;

  const Json& field(const std::string& name) const { return member(json, name, "the request"); }
  Tensor at() const { return tensor_from_json(field("at"), "at"); }

  /// A vector of one coordinate, such as a conditional may leave, also serves as a scalar.
  Distribution scalar() const {
    return distribution.impl().event_size() == 1 ? distribution.marginal(0) : distribution;
  }
  Distribution suited_to(const Tensor& value) const { return value.rank() == 0 ? scalar() : distribution; }

  Json log_prob() const {
    const Json& value = field("at");
    const Tensor y = tensor_from_json(value, "at", value.is_array());
    const bool complete = !value.is_array() || std::ranges::none_of(value, &Json::is_null);
    return reply(complete ? suited_to(y).log_prob(y) : distribution.log_prob_observed(y));
  }

  Json shortfall() const {
    const std::string side = json.contains("side") ? as_string(field("side"), "side") : "upper";
    require(side == "upper" || side == "lower", "side", side, "upper or lower");
    return reply(distribution.expected_shortfall(at(), side == "upper" ? Side::upper : Side::lower));
  }

  Json modes() const {
    const Modes found = scalar().modes(json.contains("count") ? as_int(field("count"), "count") : 1024);
    Json list = tensor_to_json(found.locations);
    const std::vector<double> heights = found.log_prob.values();
    list.erase(list.end() - std::ranges::count(heights, -INFINITY), list.end());
    return {{"value", list}};
  }

  Json region() const {
    const auto regions = scalar().highest_density_region(as_number(field("at"), "at"));
    Json list = Json::array();
    for (const auto& [low, high] : regions[0]) list.push_back(Json::array({low, high}));
    return {{"value", list}};
  }

  Json sample() const {
    const std::uint64_t draws = json.contains("draws") ? as_unsigned(field("draws"), "draws") : 1;
    const std::uint64_t most = 100'000'000 / distribution.impl().event_size();
    require(draws > 0 && draws <= most, "draws", draws, fmt::format("between 1 and {}", most));
    Generator generator{json.contains("seed") ? as_unsigned(field("seed"), "seed") : 0};
    const Tensor values = distribution.sample(generator, draws);
    Json list = Json::array();
    for (std::size_t row = 0; row < draws; ++row) list.push_back(tensor_to_json(values, row));
    return {{"value", std::move(list)}};
  }
};

using R = const Request&;

const std::map<std::string, std::function<Json(R)>>& queries() {
  static const std::map<std::string, std::function<Json(R)>> table{
      {"log_prob", &Request::log_prob},
      {"cdf", [](R r) { return reply(r.scalar().cdf(r.at())); }},
      {"survival", [](R r) { return reply(r.scalar().survival(r.at())); }},
      {"log_cdf", [](R r) { return reply(r.scalar().log_cdf(r.at())); }},
      {"log_survival", [](R r) { return reply(r.scalar().log_survival(r.at())); }},
      {"quantile", [](R r) { return reply(r.distribution.quantile(r.at())); }},
      {"crps", [](R r) { return reply(r.suited_to(r.at()).crps(r.at())); }},
      {"expected_shortfall", &Request::shortfall},
      {"responsibilities", [](R r) { return reply(r.distribution.responsibilities(r.at())); }},
      {"mean", [](R r) { return reply(r.distribution.mean()); }},
      {"variance", [](R r) { return reply(r.distribution.variance()); }},
      {"stddev", [](R r) { return reply(r.distribution.stddev()); }},
      {"covariance", [](R r) { return reply(r.distribution.covariance()); }},
      {"entropy", [](R r) { return reply(r.distribution.entropy()); }},
      {"kl_divergence", [](R r) { return reply(kl_divergence(r.distribution, read_form(r.field("other")))); }},
      {"modes", &Request::modes},
      {"highest_density_region", &Request::region},
      {"sample", &Request::sample}};
  return table;
}

Json answer_request(const Json& request) {
  const std::string& name = as_string(member(request, "query", "the request"), "query");
  const auto found = queries().find(name);
  if (found != queries().end())
    return found->second({request, read_form(member(request, "distribution", "the request"))});
  std::string known;
  for (const auto& entry : queries()) known += (known.empty() ? "" : ", ") + entry.first;
  fail<DataError>("\"{}\" is not a known query; there are: {}", name, known);
}

}  // namespace
}  // namespace mixden::detail

std::string mixden::answer_query(const std::string& request) {
  return detail::dump_json(detail::answer_request(detail::parse_json(request, "the request")));
}
