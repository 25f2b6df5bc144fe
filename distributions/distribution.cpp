#include "mixden/distribution.hpp"

#include <algorithm>
#include <ostream>

#include "core/text.hpp"
#include "distributions/queries/answer.hpp"
#include "distributions/queries/from_draws.hpp"
#include "distributions/structure.hpp"
#include "graph/node.hpp"
#include "mixden/combinators.hpp"
#include "runtime/program.hpp"

namespace mixden {

using namespace detail;

namespace {

void check_coordinates(const Distribution& distribution, const std::vector<int>& coordinates) {
  for (std::size_t k = 0; k < coordinates.size(); ++k) {
    if (coordinates[k] < 0 || coordinates[k] >= distribution.impl().event_size()) {
      fail<ShapeError>("coordinate {} is outside the event shape {}", coordinates[k],
                       to_string(distribution.event_shape()));
    }
    if (k > 0 && coordinates[k] <= coordinates[k - 1])
      fail<ArgumentError>("the coordinates {} must ascend", to_string(coordinates));
  }
}

Distribution as_vector(const Distribution& distribution) {
  return distribution.event_shape().size() == 1 ? distribution : Blockwise::batched({distribution});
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
  fail<ArgumentError>("{} has no parameter \"{}\"; it has {}", kind(), name,
                      parameters.empty() ? "only parts" : list_keys(parameters));
}

Tensor Distribution::tensor_of(const Value& value) const {
  if (!value.table_) return value.tensor_;
  const Rows& table = *value.table_;
  return Tensor::per_row(table, table.width() == size_of(event_shape()) ? event_shape() : value_shape(*this));
}

Distribution Distribution::marginal(int coordinate) const {
  check_coordinates(*this, {coordinate});
  if (uses_draws(*this) && needs_draws(*this, coordinate)) return drawn_marginal(*this, coordinate);
  return event_shape().empty() ? *this : impl().marginal(coordinate);
}

Distribution Distribution::marginal_of(const std::vector<int>& coordinates) const {
  if (coordinates.empty()) fail<ArgumentError>("marginal_of needs at least one coordinate");
  check_coordinates(*this, coordinates);
  if (std::ssize(coordinates) == impl().event_size()) return as_vector(*this);
  return coordinates.size() == 1 ? as_vector(marginal(coordinates[0])) : impl().marginal_of(coordinates);
}

Distribution Distribution::conditional(const std::vector<int>& coordinates, const Tensor& values) const {
  check_coordinates(*this, coordinates);
  const int count = static_cast<int>(coordinates.size());
  require(count > 0 && count < impl().event_size(), "the number of given coordinates", count,
          fmt::format("at least 1, and less than the event's {}", impl().event_size()));
  const Tensor given = values.rank() == 0 && count == 1 ? reshape(values, {1}) : values;
  if (take_last(given.shape(), 1) != Shape{count}) {
    fail<ShapeError>("conditional: the values have shape {}, which must end in {}", to_string(values.shape()), count);
  }
  check_domain(given, domains::finite, "conditional: a given value");
  try {
    if (is_traced(*this) || given.is_traced()) return impl().conditional(coordinates, given);
    return settle(defer(*this).impl().conditional(coordinates, defer(given)));
  } catch (const ArgumentError& error) {
    // Weights of 0 / 0 are how an impossible value shows.
    if (!std::string_view(error.what()).starts_with("categorical: logits is NaN")) throw;
    fail<ArgumentError>("conditional: no component can produce the given values ({})", error.what());
  }
}

Tensor Distribution::sample() const { return broadcast_to(impl().sample(batch_shape()), value_shape(*this)); }

Tensor Distribution::sample(Generator& generator, std::size_t draws) const {
  if (is_traced(*this)) fail<ArgumentError>("a traced distribution draws with sample(), which takes no generator");
  require(draws > 0 && draws <= (std::size_t{1} << 40U) / std::max<std::size_t>(rows(), 1), "draws", draws,
          "positive, and at most 2^40 over all rows");
  const Distribution deferred = defer(*this);
  Tensor result = compute({with_rows(deferred.sample())}, {draws, generator.next(), false, free_tensors(deferred)})[0];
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

std::ostream& operator<<(std::ostream& out, const Distribution& distribution) {
  return out << (distribution.defined() ? to_string(distribution) : "empty distribution");
}

}  // namespace mixden
