#include <algorithm>

#include "distributions/bijectors/bijector.hpp"
#include "distributions/combinators/transformed.hpp"
#include "distributions/families/tracer.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

void check_not_empty(Interval ends, std::string_view what, std::string_view subject) {
  if (!(ends.low < ends.high))
    fail<ArgumentError>("the {} of {} is {} to {}; it must not be empty", what, subject, ends.low, ends.high);
}

/// A user's bijector as it is saved.
struct Definition {
  static Definition read(Words& words) {
    BijectorTraits traits;
    traits.decreases = words.index(2) == 1;
    traits.domain = {words.number(), words.number()};
    traits.range = {words.number(), words.number()};
    Definition result{traits, Formula(words), Formula(words), Formula(words)};
    result.check("a saved bijector");
    return result;
  }

  std::string text() const {
    return fmt::format("{:d} {} {} {} {} {} {} {}", traits.decreases, traits.domain.low, traits.domain.high,
                       traits.range.low, traits.range.high, forward.text(), inverse.text(), log_jacobian.text());
  }

  void check(std::string_view subject) const {
    check_not_empty(traits.domain, "domain", subject);
    check_not_empty(traits.range, "range", subject);
    if (inverse.arity() != forward.arity() || log_jacobian.arity() != forward.arity())
      fail<DataError>("the formulas of {} take different arguments", subject);
  }

  /// The number of the parameters' elements.
  int arity() const { return forward.arity() - 1; }

  BijectorTraits traits;
  Formula forward;
  Formula inverse;
  Formula log_jacobian;
};

template <class T>
T value_of(const Formula& formula, const T* p, const T& argument) {
  std::vector<T> values(p, p + formula.arity() - 1);
  values.push_back(argument);
  return formula(std::move(values));
}

/// The point of an interval, whose ends may be infinite, at a share of the way along it.
double point_in(Interval ends, double share) {
  if (std::isfinite(ends.high - ends.low)) return std::lerp(ends.low, ends.high, share);
  const double odds = share / (1 - share);
  return std::isfinite(ends.low) ? ends.low + odds : std::isfinite(ends.high) ? ends.high - 1 / odds : std::log(odds);
}

class FormulaBijector final : public BijectorImpl {
 public:
  FormulaBijector(Definition definition, std::vector<Slot> slots)
      : BijectorImpl("custom " + definition.text(), definition.traits, std::move(slots)),
        definition_(std::move(definition)) {
    if (arity() != definition_.arity()) {
      fail<ShapeError>("the formulas of a bijector take {} numbers, but its parameters have {}", definition_.arity(),
                       arity());
    }
  }

  // Only the formulas know which parameters are valid.
  bool accepts(const double* p) const override {
    return !std::isnan(log_jacobian(p, forward(p, point_in(traits().domain, 0.5))));
  }

 private:
  const Formula& formula(Function function) const {
    if (function == Function::forward) return definition_.forward;
    return function == Function::inverse ? definition_.inverse : definition_.log_jacobian;
  }

  Tensor apply(Function function, const Tensor* p, const Tensor& x) const override {
    return value_of(formula(function), p, x);
  }
  double apply(Function function, const double* p, double x) const override {
    return value_of(formula(function), p, x);
  }

  Definition definition_;
};

/// Throws if the three formulas disagree near the point at a share of the way along the domain.
void check_agreement(const Definition& definition, const double* p, double share, std::string_view subject) {
  const BijectorTraits& traits = definition.traits;
  const double x = point_in(traits.domain, share);
  const double step = point_in(traits.domain, share + 1e-5) - x;
  const double y = value_of(definition.forward, p, x);
  if (!(traits.range.low <= y && y <= traits.range.high)) {
    fail<ArgumentError>("the forward of {} takes {} to {}, outside its range of {} to {}", subject, x, y,
                        traits.range.low, traits.range.high);
  }
  const double left = y - value_of(definition.forward, p, x - step);
  const double right = value_of(definition.forward, p, x + step) - y;
  // Where the function is nearly flat, or overflows, rounding leaves nothing to compare.
  if (!(std::min(std::abs(left), std::abs(right)) > 1e-9 * std::max(std::abs(y), 1.0))) return;
  if ((right < 0) != traits.decreases) {
    fail<ArgumentError>("the forward of {} {} at {}, but decreasing is {}", subject, right < 0 ? "falls" : "rises", x,
                        traits.decreases);
  }
  if (const double back = value_of(definition.inverse, p, y); !(std::abs(back - x) <= step))
    fail<ArgumentError>("the forward of {} takes {} to {}, but its inverse takes that to {}", subject, x, y, back);
  // At a kink, the slope of either side is right.
  const auto [least, most] = std::minmax({std::log(step / std::abs(left)), std::log(step / std::abs(right))});
  if (const double stated = value_of(definition.log_jacobian, p, y);
      !(least - 1e-3 <= stated && stated <= most + 1e-3)) {
    fail<ArgumentError>(
        "the inverse_log_det_jacobian of {} is {:.6g} at {}, but its forward gives log |dx / dy| = {:.6g}", subject,
        stated, y, (least + most) / 2);
  }
}

/// Runs `check_agreement` with the first row and coordinate of the parameters, if they are concrete.
void try_out(const Definition& definition, const std::vector<Tensor>& parameters, const std::vector<int>& ranks,
             std::string_view subject) {
  std::vector<double> p;
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (!is_checkable(parameters[k]) || parameters[k].rows() == 0) return;
    const int size = ranks.empty() ? 1 : size_of(take_last(parameters[k].shape(), ranks[k]));
    for (int i = 0; i < size; ++i) p.push_back(parameters[k].at(0, i));
  }
  for (const double share : {0.13, 0.38, 0.59, 0.86}) check_agreement(definition, p.data(), share, subject);
}

const std::string& text_in(const Spec& spec, const std::string& name) {
  const auto found = spec.texts.find(name);
  if (found == spec.texts.end()) fail<ArgumentError>("the bijector custom needs the text {}", name);
  return found->second;
}

}  // namespace

BijectorPointer make_custom_bijector(const Spec& spec) {
  Words words(text_in(spec, "definition"));
  std::vector<BijectorImpl::Slot> slots;
  for (Words ranks(text_in(spec, "ranks")); !ranks.done();) {
    const std::string key = Tracer::key(slots.size());
    const int rank = ranks.index(32);
    slots.push_back({key, domains::number, rank, parameter_size(spec, key, rank)});
  }
  return std::make_shared<FormulaBijector>(Definition::read(words), std::move(slots));
}

// A law sees only numbers, so one slot serves for all.
BijectorPointer read_custom_bijector(Words& words) {
  Definition definition = Definition::read(words);
  std::vector<BijectorImpl::Slot> slots;
  if (definition.arity() > 0) slots.push_back({Tracer::key(0), domains::number, 1, definition.arity()});
  return std::make_shared<FormulaBijector>(std::move(definition), std::move(slots));
}

}  // namespace mixden::detail

mixden::Bijector mixden::Bijector::custom(const CustomBijector& definition, const std::vector<Tensor>& parameters) {
  using namespace detail;
  const std::string subject = "the bijector " + definition.name;
  const Tracer tracer(subject, parameters, definition.parameter_ranks, {});
  const Definition traced{{.range = definition.range, .domain = definition.domain, .decreases = definition.decreasing},
                          tracer.trace(definition.forward, "forward"),
                          tracer.trace(definition.inverse, "inverse"),
                          tracer.trace(definition.inverse_log_det_jacobian, "inverse_log_det_jacobian")};
  traced.check(subject);
  try_out(traced, parameters, definition.parameter_ranks, subject);
  return Bijector(transforming("custom", tracer.parameters(),
                               {{"name", definition.name}, {"ranks", tracer.ranks()}, {"definition", traced.text()}}));
}
