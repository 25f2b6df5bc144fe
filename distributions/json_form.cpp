#include "distributions/json_form.hpp"

#include <algorithm>
#include <set>

#include "distributions/families/categorical.hpp"
#include "distributions/plain_form.hpp"
#include "distributions/queries/answer.hpp"
#include "distributions/registry.hpp"
#include "graph/node.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

/// Writes a plain form's outline, and notes where each tensor belongs.
class Outline {
 public:
  using Place = Json::json_pointer;

  void describe(const Distribution& distribution, const Place& place) {
    const Spec& spec = distribution.impl().spec();
    if (spec.texts.contains("definition") || !spec.arguments.empty()) {
      fail<ArgumentError>("the distribution has no JSON form, since it holds a subgraph: {}",
                          spec.kind == "custom"        ? "a user's family"
                          : spec.kind == "transformed" ? "a user's bijector"
                                                       : "a joint with dependent parts");
    }
    if (spec.kind == "sampled") fail<ArgumentError>("a marginal from draws has no JSON form");
    json[place]["family"] = spec.kind == "multivariate_normal_tril" ? "multivariate_normal" : spec.kind;
    if (spec.kind == "categorical") return add(place / "probs", probs_of(distribution));
    for (const auto& [name, tensor] : spec.parameters) {
      add(place / (name == "logits" ? "prob" : name), name == "logits" ? sigmoid(cast(tensor, float64)) : tensor);
    }
    if (spec.kind == "transformed") json[place]["bijector"] = spec.texts.at("bijector");
    if (spec.kind == "mixture") add(place / "weights", probs_of(spec.parts[0]));
    for (std::size_t k = spec.kind == "mixture" ? 1 : 0; k < spec.parts.size(); ++k) {
      describe(spec.parts[k], spec.kind == "mixture"     ? place / "components" / (k - 1)
                              : spec.kind == "blockwise" ? place / "parts" / k
                                                         : place / "base");
    }
  }

  Json json = Json::object();
  std::vector<Place> places;
  std::vector<Tensor> tensors;

 private:
  static Tensor probs_of(const Distribution& categorical) {
    return static_cast<const CategoricalImpl&>(categorical.impl()).probs(float64);
  }

  void add(const Place& place, const Tensor& tensor) {
    places.push_back(place);
    tensors.push_back(tensor);
  }
};

Json nest(const Buffer& values, std::size_t& next, std::span<const int> shape) {
  if (shape.empty()) return number_to_json(values[next++]);
  Json list = Json::array();
  for (int i = 0; i < shape[0]; ++i) list.push_back(nest(values, next, shape.subspan(1)));
  return list;
}

void unnest(const Json& json, std::span<const int> shape, std::string_view what, bool missing,
            std::vector<double>& values) {
  if (shape.empty()) return values.push_back(missing && json.is_null() ? NAN : as_number(json, what));
  if (std::ssize(as_array(json, what)) != shape[0])
    fail<DataError>("{} has rows of {} and {} numbers", what, shape[0], json.size());
  for (const Json& element : json) unnest(element, shape.subspan(1), what, missing, values);
}

/// The fields of one object, each of which must be used.
class Fields {
 public:
  explicit Fields(const Json& form)
      : form_(form), family_(as_string(member(form, "family", "a distribution"), "family")) {}

  Distribution read() {
    Distribution result = build();
    for (const auto& item : form_.items()) {
      if (!used_.contains(item.key())) fail<DataError>("{} has no field \"{}\"", family_, item.key());
    }
    if (!result.batch_shape().empty()) {
      fail<DataError>("{}: a parameter has a list of shape {} where a number belongs", family_,
                      to_string(result.batch_shape()));
    }
    return result;
  }

 private:
  const Json& field(const std::string& name) {
    used_.insert(name);
    return member(form_, name, family_);
  }

  Tensor tensor(const std::string& name, bool missing = false) {
    return tensor_from_json(field(name), fmt::format("{}: {}", family_, name), missing);
  }
  Tensor bound(const std::string& name, double otherwise) { return form_.contains(name) ? tensor(name) : otherwise; }
  Distribution base() { return read_form(field("base")); }

  std::vector<Distribution> list(const std::string& name) {
    std::vector<Distribution> result;
    for (const Json& form : as_array(field(name), name)) result.push_back(read_form(form));
    return result;
  }

  Bernoulli chance() {
    return form_.contains("logits") ? Bernoulli::from_logits(tensor("logits")) : Bernoulli::from_probs(tensor("prob"));
  }

  Distribution mixture() {
    const bool logits = form_.contains("logits");
    const Tensor weights = tensor(logits ? "logits" : "weights");
    if (!logits) check_domain(weights, domains::probability, "mixture: weights");
    return Mixture(logits ? Categorical::from_logits(weights) : Categorical::from_probs(weights), list("components"));
  }

  Distribution conditional() {
    const Distribution whole = base();
    const std::vector<double> given = tensor("given", true).values();
    if (std::ssize(given) != whole.impl().event_size()) {
      fail<DataError>("conditional: given has {} entries, but the base has {} coordinates", given.size(),
                      whole.impl().event_size());
    }
    std::vector<int> coordinates = iota(static_cast<int>(given.size()));
    std::erase_if(coordinates, [&](int i) { return std::isnan(given[i]); });
    return coordinates.empty() ? whole
                               : whole.conditional(coordinates, gather(flatten(tensor("given", true)), coordinates));
  }

  Distribution build() {
    if (family_ == "mixture") return mixture();
    if (family_ == "conditional") return conditional();
    if (family_ == "blockwise") return Blockwise(list("parts"));
    if (family_ == "marginal") return base().marginal_of(as_ints(field("coordinates"), "coordinates"));
    if (family_ == "truncated") return Truncated(base(), bound("low", -INFINITY), bound("high", INFINITY));
    if (family_ == "zero_inflated") return ZeroInflated(chance(), base());
    if (family_ == "hurdle") return Hurdle(chance(), base());
    if (family_ == "affine") return Transformed(base(), Bijector::affine(tensor("shift"), tensor("scale")));
    if (family_ == "bernoulli") return chance();
    if (family_ == "binomial" && !form_.contains("logits"))
      return Binomial::from_probs(tensor("trials"), tensor("prob"));
    Spec spec{family_ == "multivariate_normal" ? "multivariate_normal_tril" : family_};
    if (family_ == "bounded") spec.parts = {base()};
    if (family_ == "transformed") {
      spec.parts = {base()};
      spec.texts = {{"bijector", as_string(field("bijector"), "bijector")}};
    }
    for (const auto& item : form_.items()) {
      if (!used_.contains(item.key())) spec.parameters[item.key()] = tensor(item.key());
    }
    return make_distribution(std::move(spec));
  }

  const Json& form_;
  std::string family_;
  std::set<std::string> used_{"family"};
};

}  // namespace

std::function<Json(std::size_t)> form_writer(const Distribution& distribution) {
  if (!distribution.batch_shape().empty()) {
    fail<ShapeError>("the JSON form is of one distribution, not a batch of shape {}; join them with Independent",
                     to_string(distribution.batch_shape()));
  }
  Outline outline;
  outline.describe(plain_form(snapshot(distribution, "the JSON form")), Outline::Place());
  outline.tensors = settle(outline.tensors);
  return [outline](std::size_t row) {
    Json json = outline.json;
    for (std::size_t k = 0; k < outline.places.size(); ++k)
      json[outline.places[k]] = tensor_to_json(outline.tensors[k], row);
    return json;
  };
}

Distribution read_form(const Json& form) { return Fields(form).read(); }

Json tensor_to_json(const Tensor& tensor, std::size_t row) {
  std::size_t next = tensor.is_per_row() ? row * tensor.size() : 0;
  return nest(*tensor.node().values, next, tensor.shape());
}

Tensor tensor_from_json(const Json& json, std::string_view what, bool missing) {
  Shape shape;
  for (const Json* first = &json; first->is_array(); first = &first->front()) {
    if (first->empty()) fail<DataError>("{} is an empty list", what);
    shape.push_back(static_cast<int>(first->size()));
  }
  std::vector<double> values;
  unnest(json, shape, what, missing, values);
  return Tensor::shared(shape, values);
}

}  // namespace mixden::detail

namespace mixden {

std::vector<std::string> to_json(const Distribution& distribution) {
  const auto write = detail::form_writer(distribution);
  std::vector<std::string> lines(distribution.rows());
  for (std::size_t row = 0; row < lines.size(); ++row) lines[row] = detail::dump_json(write(row));
  return lines;
}

Distribution distribution_from_json(std::string_view text) {
  return detail::read_form(detail::parse_json(text, "the distribution"));
}

}  // namespace mixden
