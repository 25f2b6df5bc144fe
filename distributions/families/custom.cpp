#include "mixden/custom.hpp"

#include "distributions/families/scalar_family.hpp"
#include "distributions/families/tracer.hpp"

namespace mixden::detail {
namespace {

/// A user's family as it is saved. The formulas take the parameters' elements, and then the value's.
struct Definition {
  explicit Definition(Words& words)
      : measure(words.index(2) == 1 ? Measure::masses : Measure::density),
        support{words.number(), words.number()},
        log_density(words) {
    if (words.index(2) == 1) cdf.emplace(words);
    if (!(support.low < support.high))
      fail<ArgumentError>("a family's support is {} to {}; it must not be empty", support.low, support.high);
    if (cdf && cdf->arity() != log_density.arity()) fail<DataError>("a family's formulas take different arguments");
  }

  static std::string text(bool discrete, Interval support, const Formula& log_density,
                          const std::optional<Formula>& cdf) {
    return fmt::format("{:d} {} {} {} {}", discrete, support.low, support.high, log_density.text(),
                       cdf ? "1 " + cdf->text() : "0");
  }

  template <class T>
  T is_outside(const T& x) const {
    return formulas::is_outside<T>(x, support.low, support.high, measure);
  }

  template <class T>
  T log_tail(std::vector<T> parameters, const T& value, Tail tail) const {
    return formulas::whole_tail<T>(value, tail, support.low, support.high, measure, [&](const T& x, Side side) {
      using formulas::log, formulas::log1p, formulas::maximum, formulas::minimum;
      parameters.push_back(x);
      const T below = minimum(maximum((*cdf)(parameters), 0.0), 1.0);
      return side == Side::lower ? log(below) : log1p(-below);
    });
  }

  Measure measure;
  Interval support;
  Formula log_density;
  std::optional<Formula> cdf;
};

class CustomLaw final : public Law {
 public:
  explicit CustomLaw(Definition definition) : definition_(std::move(definition)) {
    if (!definition_.cdf) fail<DataError>("a family without a cdf has no law");
  }

  std::string name() const override {
    return "custom " + Definition::text(measure() == Measure::masses, definition_.support, definition_.log_density,
                                        definition_.cdf);
  }

  int arity() const override { return definition_.log_density.arity() - 1; }
  Measure measure() const override { return definition_.measure; }
  bool accepts(const double* p) const override { return !std::isnan(log_tail(p, guess(p, {}), Tail::at_most)); }
  Interval support(const double*) const override { return definition_.support; }

  double log_prob(const double* p, double x, Part part) const override {
    if ((part == Part::mass) != (measure() == Measure::masses) || definition_.is_outside(x) != 0) return -INFINITY;
    std::vector<double> values(p, p + arity());
    values.push_back(x);
    const double result = definition_.log_density(std::move(values));
    // A formula often gives 0 · ∞ at the very end of its support.
    return std::isnan(result) && (x == support(p).low || x == support(p).high) ? -INFINITY : result;
  }

  double log_tail(const double* p, double x, Tail tail) const override {
    return definition_.log_tail<double>({p, p + arity()}, x, tail);
  }

  double guess(const double* p, Level) const override {
    const auto [low, high] = support(p);
    return std::isfinite(high - low) ? (low + high) / 2 : std::min(std::max(0.0, low + 1), high - 1);
  }

  // The survival function is 1 − cdf, which has no digits beyond this.
  double quantile(const double* p, Level level) const override {
    return Law::quantile(p, level.above < -34 && level.above > -INFINITY ? Level{-std::exp(-34), -34} : level);
  }

 private:
  Definition definition_;
};

Definition read_definition(const std::string& text) {
  Words words(text);
  return Definition(words);
}

class CustomImpl final : public DistributionImpl {
 public:
  explicit CustomImpl(Spec spec) : DistributionImpl(std::move(spec)), definition_(read_definition(text("definition"))) {
    expect_parts(0);
    Words shapes(text("shapes"));
    for (int left = shapes.index(32); left > 0; --left) event_shape_.push_back(shapes.count());
    long long arguments = event_size();
    for (std::size_t k = 0; !shapes.done(); ++k) {
      const int rank = shapes.index(32);
      const Tensor parameter = take(Tracer::key(k), domains::number, rank);
      parameters_.push_back(flatten_last(parameter, take_last(parameter.shape(), rank)));
      arguments += parameters_.back().shape().back();
    }
    if (arguments != definition_.log_density.arity() || (definition_.cdf && !event_shape_.empty())) {
      fail<ShapeError>("the formulas of the family {} do not fit its parameters and event", text("name"));
    }
  }

  Measure measure(int) const override { return definition_.measure; }
  bool has_cdf() const override { return definition_.cdf.has_value(); }

  Likelihood likelihood(const Observation& observation) const override {
    if (!event_shape_.empty() && !observation.is_complete()) refuse("an incomplete value");
    const Tensor x = flatten_last(suit(observation.low), event_shape_);
    std::vector<Tensor> values = elements();
    for (int i = 0; i < event_size(); ++i) values.push_back(select(x, i));
    const Tensor result = where(sum(definition_.is_outside(x)), -INFINITY, definition_.log_density(values));
    return scalar_likelihood(observation, {result, is_discrete(0) ? 1.0 : 0.0});
  }

  Tensor log_tail(const Tensor& value, Tail tail) const override {
    need_cdf();
    return definition_.log_tail(elements(), suit(value), tail);
  }

  PackedLaw law() const override {
    need_cdf();
    return {std::make_shared<CustomLaw>(definition_), cast(concatenate(parameters_), float64)};
  }

 private:
  void need_cdf() const {
    if (!has_cdf())
      fail<ArgumentError>("the family {} has only log_prob; give it a cdf for draws and other queries", text("name"));
  }

  std::vector<Tensor> elements() const {
    std::vector<Tensor> result;
    for (const Tensor& parameter : parameters_) {
      for (int i = 0; i < parameter.shape().back(); ++i) result.push_back(select(parameter, i));
    }
    return result;
  }

  Definition definition_;
  std::vector<Tensor> parameters_;
};

Spec trace(const CustomFamily& family, const std::vector<Tensor>& parameters) {
  const Tracer tracer("the family " + family.name, parameters, family.parameter_ranks, family.event_shape);
  if (parameters.empty()) fail<ArgumentError>("the family {} got 0 parameters; it needs at least 1", family.name);
  std::string shapes = std::to_string(family.event_shape.size());
  for (const int extent : family.event_shape) shapes += fmt::format(" {}", extent);
  const Formula log_density = tracer.trace(family.log_prob, "log_prob");
  const std::optional<Formula> cdf = family.cdf ? std::optional(tracer.trace(family.cdf, "cdf")) : std::nullopt;
  return {.kind = "custom",
          .parameters = tracer.parameters(),
          .texts = {{"name", family.name},
                    {"shapes", shapes + " " + tracer.ranks()},
                    {"definition", Definition::text(family.discrete, family.support, log_density, cdf)}}};
}

}  // namespace

Distribution make_custom(Spec spec) { return make<CustomImpl>(std::move(spec)); }
LawPointer read_custom_law(Words& words) { return std::make_shared<CustomLaw>(Definition(words)); }

}  // namespace mixden::detail

mixden::Custom::Custom(const CustomFamily& family, const std::vector<Tensor>& parameters)
    : Distribution(detail::make_custom(detail::trace(family, parameters))) {}
