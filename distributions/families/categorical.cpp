#include "distributions/families/categorical.hpp"

#include "distributions/registry.hpp"
#include "graph/node.hpp"
#include "mixden/families.hpp"
#include "runtime/program.hpp"

namespace mixden::detail {
namespace {

/// Parameters: the probabilities.
class CategoricalLaw final : public Law {
 public:
  explicit CategoricalLaw(int classes) : classes_(classes) {}

  std::string name() const override { return fmt::format("categorical {}", classes_); }
  int arity() const override { return classes_; }
  bool has_atoms() const override { return true; }

  double cdf(const double* p, double x) const override {
    double total = 0;
    for (int k = 0; k < classes_ && k <= x; ++k) total += p[k];
    return total;
  }

  double survival(const double* p, double x) const override {
    double total = 0;
    for (int k = classes_ - 1; k >= 0 && k > x; --k) total += p[k];
    return total;
  }

  double quantile(const double* p, double probability) const override {
    int last_possible = 0;
    double total = 0;
    for (int k = 0; k < classes_; ++k) {
      if (p[k] == 0) continue;
      last_possible = k;
      total += p[k];
      if (total >= probability && probability < 1) break;
    }
    return last_possible;
  }

 private:
  int classes_;
};

/// Checks a reduction of a parameter, through the executor if there are many rows.
void check_reduced(const Tensor& parameter, Tensor (*reduce)(const Tensor&, int), const Domain& domain,
                   std::string_view what) {
  if (!is_checkable(parameter)) return;
  const Tensor reduced = reduce(defer(parameter), -1);
  check_domain(reduced.is_traced() ? compute({reduced})[0] : reduced, domain, what);
}

}  // namespace

CategoricalImpl::CategoricalImpl(Spec spec) : DistributionImpl(std::move(spec)) {
  if (this->spec().parameters.contains("probs")) {
    probs_ = take("probs", domains::probability, 1);
    check_reduced(probs_, sum, {1 - 1e-5, 1 + 1e-5, true, true, "1"}, "categorical: the sum of probs");
    logits_ = log(probs_);
  } else {
    logits_ = take("logits", domains::logit, 1);
    check_reduced(logits_, max, domains::finite, "categorical: the largest of the logits");
  }
}

Tensor CategoricalImpl::probs(DType dtype) const {
  if (!probs_.defined()) return softmax(cast(logits_, dtype));
  const Tensor given = cast(probs_, dtype);
  return given / expand_dims(sum(given), -1);
}

Tensor CategoricalImpl::log_prob(const Tensor& value) const {
  const Tensor is_class = equal(expand_dims(suit(value), -1), counting(classes()));
  return where(sum(is_class), sum(where(is_class, log_softmax(logits_), 0.0)), -INFINITY);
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

Tensor CategoricalImpl::cdf(const Tensor& value) const {
  return minimum(sum(where(counting(classes()) <= expand_dims(value, -1), probs(dtype()), 0.0)), 1.0);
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
