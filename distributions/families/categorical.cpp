#include "distributions/families/categorical.hpp"

#include <algorithm>

#include "distributions/numerics/formulas.hpp"
#include "distributions/registry.hpp"
#include "mixden/families.hpp"

namespace mixden::detail {
namespace {

/// Parameters: the probabilities.
class CategoricalLaw final : public Law {
 public:
  explicit CategoricalLaw(int classes) : classes_(classes) {}

  std::string name() const override { return fmt::format("categorical {}", classes_); }
  int arity() const override { return classes_; }
  Measure measure() const override { return Measure::masses; }
  Interval support(const double* p) const override {
    Interval ends{0, classes_ - 1.0};
    while (ends.low < ends.high && p[static_cast<int>(ends.low)] == 0) ++ends.low;
    while (ends.low < ends.high && p[static_cast<int>(ends.high)] == 0) --ends.high;
    return ends;
  }

  bool accepts(const double* p) const override {
    return std::all_of(p, p + classes_, [](double x) { return domains::probability.contains(x); });
  }

  double log_prob(const double* p, double x, Part part) const override {
    const bool is_class = part == Part::mass && x >= 0 && x < classes_ && x == std::floor(x);
    return is_class ? std::log(p[static_cast<int>(x)]) : -INFINITY;
  }

  double log_tail(const double* p, double x, Tail tail) const override {
    const double last = formulas::last_count(x, tail);
    double total = 0;
    for (int k = 0; k < classes_; ++k) total += (k > last) == is_upper(tail) ? p[k] : 0;
    return std::log(std::min(total, 1.0));
  }

  double guess(const double*, Level) const override { return 0; }

  void add_atoms(const double* p, Interval window, std::vector<Atom>& atoms) const override {
    for (int k = 0; k < classes_; ++k) {
      if (window.low <= k && k <= window.high) atoms.push_back({static_cast<double>(k), std::log(p[k])});
    }
  }

 private:
  int classes_;
};

}  // namespace

CategoricalImpl::CategoricalImpl(Spec spec) : DistributionImpl(std::move(spec)) {
  expect_parts(0);
  if (this->spec().parameters.contains("probs")) {
    probs_ = take("probs", domains::probability, 1);
    check_derived(
        {probs_}, [](const auto& x) { return sum(x[0]); }, {1 - 1e-5, 1 + 1e-5, true, true, "1"},
        "categorical: the sum of probs");
    logits_ = log(probs_);
  } else {
    logits_ = take("logits", domains::logit, 1);
    check_derived(
        {logits_}, [](const auto& x) { return max(x[0]); }, domains::finite, "categorical: the largest of the logits");
  }
}

Tensor CategoricalImpl::probs(DType dtype) const {
  if (!probs_.defined()) return softmax(cast(logits_, dtype));
  const Tensor given = cast(probs_, dtype);
  return given / expand_dims(sum(given), -1);
}

Likelihood CategoricalImpl::likelihood(const Observation& observation) const {
  const Tensor is_class = equal(expand_dims(suit(observation.low), -1), counting(classes()));
  return scalar_likelihood(observation,
                           {where(sum(is_class), sum(where(is_class, log_softmax(logits_), 0.0)), -INFINITY), 1.0});
}

// The largest logit after adding Gumbel noise. The noise is float64, so that rare classes get their share.
Tensor CategoricalImpl::sample(const Shape& batch) const {
  const Tensor noisy = cast(logits_, float64) - log(-log(random_uniform(join(batch, {classes()}), float64)));
  const Tensor drawn = max(where(equal(noisy, expand_dims(max(noisy), -1)), counting(classes()), 0.0));
  // A comparison passes no gradient, so the logits are brought in for the refusal to be noticed.
  return refuse_gradient(cast(drawn, dtype()) + where(0.0, select(logits_, 0), 0.0), "a categorical draw is discrete");
}

Tensor CategoricalImpl::sample_one_hot(const Shape& batch) const {
  return equal(expand_dims(sample(batch), -1), counting(classes()));
}

Tensor CategoricalImpl::mean() const { return sum(probs(dtype()) * counting(classes())); }

Tensor CategoricalImpl::variance() const {
  return sum(probs(dtype()) * square(counting(classes()) - expand_dims(mean(), -1)));
}

Tensor CategoricalImpl::entropy() const { return 0.0 - sum(formulas::times(softmax(logits_), log_softmax(logits_))); }

Tensor CategoricalImpl::divergence(const DistributionImpl& other) const {
  const auto* alike = dynamic_cast<const CategoricalImpl*>(&other);
  if (!alike || alike->classes() != classes()) return {};
  return sum(formulas::times(softmax(logits_), log_softmax(logits_) - log_softmax(alike->logits_)));
}

Tensor CategoricalImpl::log_tail(const Tensor& value, Tail tail) const {
  const Tensor last = expand_dims(formulas::last_count(suit(value), tail), -1);
  const Tensor counted = is_upper(tail) ? counting(classes()) > last : counting(classes()) <= last;
  return minimum(logsumexp(where(counted, logits_, -INFINITY)) - logsumexp(logits_), 0.0);
}

Distribution CategoricalImpl::widened(const Tensor& factor, const Tensor&) const {
  return Categorical::from_logits(logits_ / factor);
}

PackedLaw CategoricalImpl::law() const { return {std::make_shared<CategoricalLaw>(classes()), probs(float64)}; }

Distribution make_categorical(Spec spec) { return make<CategoricalImpl>(std::move(spec)); }
LawPointer read_categorical_law(Words& words) { return std::make_shared<CategoricalLaw>(words.count()); }

}  // namespace mixden::detail

namespace mixden {

Categorical Categorical::from_logits(const Tensor& logits) {
  return Categorical(detail::make_categorical({"categorical", {{"logits", logits}}}));
}
Categorical Categorical::from_probs(const Tensor& probs) {
  return Categorical(detail::make_categorical({"categorical", {{"probs", probs}}}));
}

}  // namespace mixden
