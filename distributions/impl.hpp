#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "distributions/domain.hpp"
#include "distributions/law.hpp"
#include "mixden/distribution.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {

/// All that defines a distribution. Saving it and giving it other tensors work on this alone, for every kind.
struct Spec {
  std::string kind;
  std::map<std::string, Tensor> parameters{};
  std::vector<Distribution> parts{};
  std::map<std::string, int> options{};
  /// Inputs that the distribution fills in itself, such as the earlier values that a joint's part depends on.
  std::vector<Tensor> arguments{};
  std::map<std::string, std::string> texts{};
};

/// What is known of a value. Each coordinate lies between its bounds, which are equal if it was observed.
struct Observation {
  Tensor low;
  /// Empty if every coordinate was observed.
  Tensor high{};
  /// If false, a coordinate that was not observed is missing: its bounds are −∞ and ∞, so no cdf is needed.
  bool censored = false;

  bool is_complete() const { return !high.defined(); }
  /// 1 for each coordinate that was observed.
  Tensor observed() const { return is_complete() ? Tensor(1.0) : equal(low, high); }

  template <class Function>
  Observation map(Function function) const {
    return {function(low), is_complete() ? Tensor() : function(high), censored};
  }
};

struct Likelihood {
  Tensor log;
  /// 1 for each coordinate that adds a probability, not a density. It broadcasts to the shape of `log` + event.
  Tensor masses;
};

struct DrawSummary;

/// A cache: the first query that needs draws leaves their summary here, so that later queries need not draw again.
struct KeptSummary {
  std::mutex mutex;
  std::shared_ptr<const DrawSummary> summary;
};

/// A kind of distribution, in tensor operations. The constructor takes a Spec, which may come from a file.
/// Parameters and values may be concrete or traced; `Distribution` sees to computing the results, which need only
/// broadcast to their full shapes. For scalars, what a kind does not override is worked out from its `law`.
class DistributionImpl {
 public:
  explicit DistributionImpl(Spec spec);
  virtual ~DistributionImpl() = default;

  const Spec& spec() const { return spec_; }
  const Shape& batch_shape() const { return batch_shape_; }
  const Shape& event_shape() const { return event_shape_; }
  int event_rank() const { return static_cast<int>(event_shape_.size()); }
  int event_size() const { return size_of(event_shape_); }
  DType dtype() const { return dtype_; }
  /// How many of a parameter's last axes are not batch axes.
  int parameter_rank(const std::string& name) const { return ranks_.at(name); }
  /// How many batch axes a part has after those of this distribution.
  virtual int part_axes(std::size_t /*part*/) const { return 0; }
  /// Throws if the Spec has a parameter that the kind did not take.
  void check_all_taken() const;
  KeptSummary& kept_summary() const { return kept_summary_; }

  /// Whether a coordinate of the flattened event has a density, point masses or both.
  virtual Measure measure(int /*coordinate*/) const { return Measure::density; }
  bool is_discrete(int coordinate) const { return measure(coordinate) == Measure::masses; }

  virtual Likelihood likelihood(const Observation& observation) const = 0;
  Tensor log_prob(const Tensor& value) const { return likelihood({value}).log; }
  /// A traced draw of shape `batch` + event, where the batch shape broadcasts to `batch`.
  virtual Tensor sample(const Shape& batch) const;

  /// If false, `mean`, `variance` and `covariance` are not called, and Monte Carlo takes their place.
  virtual bool has_exact_moments() const;
  /// A moment that does not exist is NaN.
  virtual Tensor mean() const;
  virtual Tensor variance() const;
  /// The covariance and the entropy are empty if they need Monte Carlo.
  virtual Tensor covariance() const;
  virtual Tensor entropy() const;
  /// KL(this ‖ other), or empty unless there is a closed form.
  virtual Tensor divergence(const DistributionImpl& other) const;

  // For scalar events.
  virtual bool has_cdf() const;
  virtual Tensor log_tail(const Tensor& value, Tail tail) const;
  virtual PackedLaw law() const;
  virtual Tensor quantile(const Tensor& probability) const;
  virtual Tensor crps(const Tensor& value) const;

  // For other events. The coordinates ascend, and a conditional leaves at least one free.
  virtual Distribution marginal(int coordinate) const;
  virtual Distribution marginal_of(const std::vector<int>& coordinates) const;
  virtual Distribution conditional(const std::vector<int>& coordinates, const Tensor& values) const;

  virtual Tensor responsibilities(const Tensor& value) const;

  /// The member of this family that shift + scale · Y follows, or empty if there is none. The shapes of `shift` and
  /// `scale` end in the event shape, and the member gets the scale's element type.
  virtual Distribution moved(const Tensor& shift, const Tensor& scale) const;
  /// The member of this family with the same centre whose standard deviation is about `factor` times this one's, and
  /// at least about `floor`. Empty if no parameter sets the spread. The factor is a scalar,
  /// and the floor broadcasts to the value's shape. Widening, the scale floor and `tempered` all rest on this.
  virtual Distribution widened(const Tensor& factor, const Tensor& floor) const;
  /// For a scalar, what the floor of `widened` holds up: the scale, or else the standard deviation. Empty if unknown.
  virtual Tensor width() const;

  /// A family's fused form of `plain`, the log-density of a mixture of its own members. The batch shape ends in the
  /// components' axis and then `event_axes` axes that count as part of the event.
  virtual Tensor fuse_mixture(const Tensor& logits, const Tensor& value, int event_axes, const Tensor& plain) const;

 protected:
  /// Checks a parameter whose last `rank` axes belong to one distribution, and broadcasts the batch shape with it.
  Tensor take(const std::string& name, const Domain& domain, int rank = 0);
  const DistributionImpl& part(std::size_t index) const;
  void expect_parts(std::size_t count) const;
  int option(const std::string& name) const;
  const std::string& text(const std::string& name) const;
  /// A value in this distribution's element type.
  Tensor suit(const Tensor& value) const { return literal_ ? value : cast(value, dtype_); }
  void compute_in_float64();
  [[noreturn]] void refuse(std::string_view query) const;

  /// `Likelihood::masses`, if no coordinate is of mixed measure.
  Tensor fixed_masses(const Observation& observation) const;
  /// The likelihood for a scalar event, from `at_low`, the likelihood if it was observed.
  Likelihood scalar_likelihood(const Observation& observation, const Likelihood& at_low) const;
  /// Gives a scalar draw, or the quantile at `probability`, the gradient that keeps its cdf still (Figurnov, Mohamed
  /// and Mnih, 2018). Without a density and a cdf, the gradient is refused.
  Tensor with_implicit_gradient(const Tensor& value, const Tensor& probability = {}) const;
  /// One of the numerical queries of `law_kernel`, in float64.
  Tensor ask_law(std::string_view query, const Tensor& argument = 0.0) const;

  Shape batch_shape_;
  Shape event_shape_;

 private:
  Spec spec_;
  std::map<std::string, int> ranks_;
  DType dtype_ = float32;
  /// Whether all parameters are literals, which take on the type of the value.
  bool literal_ = true;
  mutable KeptSummary kept_summary_;
};

template <class Impl, class... More>
Distribution make(Spec spec, More... more) {
  auto impl = std::make_shared<const Impl>(std::move(spec), more...);
  impl->check_all_taken();
  return Distribution(std::move(impl));
}

inline Shape value_shape(const Distribution& distribution) {
  return join(distribution.batch_shape(), distribution.event_shape());
}

/// Sums the last `axes` axes.
Tensor sum_last(const Tensor& x, int axes);
/// Inserts `count` axes of extent 1 before the last `rank` axes.
Tensor insert_axes(const Tensor& x, int count, int rank = 0);
/// Broadcasts the last axes to `tail`.
Tensor fill_last(const Tensor& x, const Shape& tail);
/// Broadcasts the last axes to `tail`, and makes one axis of them.
Tensor flatten_last(const Tensor& x, const Shape& tail);
/// 0, 1, … `count` − 1.
Tensor counting(int count);
/// The numbers below `count` that are not in the ascending list.
std::vector<int> complement(const std::vector<int>& coordinates, int count);

}  // namespace mixden::detail
