#include "mixden/distribution.hpp"

#include <algorithm>

#include "distributions/queries/answer.hpp"
#include "distributions/queries/monte_carlo.hpp"
#include "distributions/structure.hpp"
#include "graph/node.hpp"
#include "runtime/program.hpp"

namespace mixden {

using namespace detail;

namespace {

Shape value_shape(const Distribution& distribution) {
  return join(distribution.batch_shape(), distribution.event_shape());
}

void check_value(const Distribution& distribution, const Tensor& value, std::string_view query) {
  const Shape& event = distribution.event_shape();
  if (value.shape().size() < event.size() || take_last(value.shape(), event.size()) != event) {
    fail<ShapeError>("{}: the value has shape {}, which must end in the event shape {}", query,
                     to_string(value.shape()), to_string(event));
  }
  broadcast_shapes(drop_last(value.shape(), event.size()), distribution.batch_shape(),
                   fmt::format("{} (the value and the batch)", query));
  check_domain(value, domains::number, fmt::format("{}: the value", query));
}

Tensor exact_moment(const Distribution& distribution, std::string_view what, Tensor (DistributionImpl::*moment)() const,
                    bool root = false) {
  return answer(distribution, 0.0, what, [&](const Distribution& d, const Tensor&) {
    const Tensor value = (d.impl().*moment)();
    return broadcast_to(root ? sqrt(value) : value, value_shape(d));
  });
}

Tensor scalar_quantile(const Distribution& distribution, const Tensor& probability) {
  const PackedLaw packed = distribution.impl().law();
  const Tensor levels =
      broadcast_to(probability, broadcast_shapes(probability.shape(), distribution.batch_shape(), "quantile"));
  return make_apply(quantile_kernel(packed.law),
                    concatenate({packed.parameters, expand_dims(cast(levels, float64), -1)}));
}

}  // namespace

const DistributionImpl& Distribution::impl() const {
  if (!impl_) fail<ArgumentError>("the distribution is empty: nothing has been assigned to it");
  return *impl_;
}

const std::string& Distribution::kind() const { return impl().spec().kind; }
const Shape& Distribution::batch_shape() const { return impl().batch_shape(); }
const Shape& Distribution::event_shape() const { return impl().event_shape(); }
DType Distribution::dtype() const { return impl().dtype(); }
const std::vector<Distribution>& Distribution::parts() const { return impl().spec().parts; }

std::size_t Distribution::rows() const {
  const std::vector<Tensor> tensors = free_tensors(*this);
  const auto found = std::ranges::find_if(tensors, &Tensor::is_per_row);
  return found == tensors.end() ? 1 : found->rows();
}

Tensor Distribution::parameter(const std::string& name) const {
  const auto& parameters = impl().spec().parameters;
  if (const auto found = parameters.find(name); found != parameters.end()) return found->second;
  std::string known;
  for (const auto& entry : parameters) known += (known.empty() ? "" : ", ") + entry.first;
  fail<ArgumentError>("{} has no parameter \"{}\"; it has {}", kind(), name, known.empty() ? "only parts" : known);
}

Tensor Distribution::as_values(const Rows& table) const {
  return Tensor::per_row(table, table.width() == size_of(event_shape()) ? event_shape() : value_shape(*this));
}

Tensor Distribution::log_prob(const Tensor& value) const {
  check_value(*this, value, "log_prob");
  return answer(*this, value, "log_prob", [](const Distribution& d, const Tensor& y) { return d.impl().log_prob(y); });
}

Tensor Distribution::cdf(const Tensor& value) const {
  if (!event_shape().empty()) {
    fail<ShapeError>("cdf needs a scalar event, but the event shape is {}; ask marginal(i) for it",
                     to_string(event_shape()));
  }
  check_value(*this, value, "cdf");
  return answer(*this, value, "cdf", [](const Distribution& d, const Tensor& y) { return d.impl().cdf(y); });
}

Tensor Distribution::quantile(const Tensor& probability) const {
  check_domain(probability, domains::probability, "quantile: the probability");
  return answer(*this, probability, "quantile", [](const Distribution& d, const Tensor& p) {
    std::vector<Tensor> coordinates(size_of(d.event_shape()));
    const Shape batch = broadcast_shapes(p.shape(), d.batch_shape(), "quantile");
    for (int i = 0; i < std::ssize(coordinates); ++i)
      coordinates[i] = broadcast_to(scalar_quantile(d.marginal(i), p), batch);
    return reshape(stack(coordinates), join(batch, d.event_shape()));
  });
}

Estimate Distribution::mean() const {
  if (!impl().has_exact_moments()) return sample_moments(*this).mean;
  return {exact_moment(*this, "the mean", &DistributionImpl::mean)};
}

Estimate Distribution::variance() const {
  if (!impl().has_exact_moments()) return sample_moments(*this).variance;
  return {exact_moment(*this, "the variance", &DistributionImpl::variance)};
}

Estimate Distribution::stddev() const {
  if (impl().has_exact_moments())
    return {exact_moment(*this, "the standard deviation", &DistributionImpl::variance, true)};
  const Estimate squared = variance();
  const Tensor root = sqrt(squared);
  return {root, where(root > 0.0, squared.standard_error / (2.0 * root), 0.0)};
}

Distribution Distribution::marginal(int coordinate) const {
  if (coordinate < 0 || coordinate >= size_of(event_shape())) {
    fail<ShapeError>("coordinate {} is outside the event shape {}", coordinate, to_string(event_shape()));
  }
  return event_shape().empty() ? *this : impl().marginal(coordinate);
}

Tensor Distribution::sample() const { return impl().sample(batch_shape()); }

Tensor Distribution::sample(Generator& generator, std::size_t draws) const {
  if (is_traced(*this)) fail<ArgumentError>("a traced distribution draws with sample(), which takes no generator");
  require(draws > 0 && draws <= (std::size_t{1} << 40U) / std::max<std::size_t>(rows(), 1), "draws", draws,
          "positive, and at most 2^40 over all rows");
  Tensor result = compute({with_rows(defer(*this).sample())}, {.count = draws, .noise_key = generator.next()})[0];
  check_no_nan(result, "a draw");
  return result;
}

std::string to_string(const Distribution& distribution) {
  std::string text = distribution.kind();
  const std::vector<Distribution>& parts = distribution.parts();
  if (parts.empty())
    return distribution.batch_shape().empty() && distribution.event_shape().empty()
               ? text
               : text + to_string(value_shape(distribution));
  std::vector<std::string> names(parts.size());
  std::ranges::transform(parts, names.begin(), [](const Distribution& part) { return to_string(part); });
  for (std::size_t first = 0, end = 0; first < names.size(); first = end) {
    while (end < names.size() && names[end] == names[first]) ++end;
    text += fmt::format("{}{}{}", first == 0 ? "(" : ", ", end - first > 1 ? fmt::format("{} x ", end - first) : "",
                        names[first]);
  }
  return text + ")";
}

}  // namespace mixden
