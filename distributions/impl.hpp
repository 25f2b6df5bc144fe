#pragma once

#include <map>
#include <memory>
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
};

/// A kind of distribution, in tensor operations. The constructor takes a Spec, which may come from a file.
/// Parameters and values may be concrete or traced; `Distribution` sees to computing the results.
class DistributionImpl {
 public:
  explicit DistributionImpl(Spec spec);
  virtual ~DistributionImpl() = default;

  const Spec& spec() const { return spec_; }
  const Shape& batch_shape() const { return batch_shape_; }
  const Shape& event_shape() const { return event_shape_; }
  DType dtype() const { return dtype_; }
  /// How many of a parameter's last axes are not batch axes.
  int parameter_rank(const std::string& name) const { return ranks_.at(name); }
  /// How many batch axes a part has after those of this distribution.
  virtual int part_axes(std::size_t /*part*/) const { return 0; }

  virtual Tensor log_prob(const Tensor& value) const = 0;
  /// A traced draw of shape `batch` + event, where the batch shape broadcasts to `batch`.
  virtual Tensor sample(const Shape& batch) const = 0;

  /// If not, `mean` and `variance` are not called, and Monte Carlo takes their place.
  virtual bool has_exact_moments() const;
  /// These broadcast to batch + event.
  virtual Tensor mean() const = 0;
  virtual Tensor variance() const = 0;

  /// Whether a coordinate of the flattened event has masses, not a density.
  virtual bool is_discrete(int /*coordinate*/) const { return false; }

  /// For scalar events.
  virtual Tensor cdf(const Tensor& value) const;
  virtual PackedLaw law() const;

  /// For other events.
  virtual Distribution marginal(int coordinate) const;

  /// A family's fused form of `plain`, the log-density of a mixture of its own members. The batch shape ends in the
  /// components' axis and then `event_axes` axes that count as part of the event.
  virtual Tensor fuse_mixture(const Tensor& logits, const Tensor& value, int event_axes, const Tensor& plain) const;

 protected:
  /// Checks a parameter whose last `rank` axes belong to one distribution, and broadcasts the batch shape with it.
  Tensor take(const std::string& name, const Domain& domain, int rank = 0);
  const DistributionImpl& part(std::size_t index) const;
  int option(const std::string& name) const;
  /// A value in this distribution's element type.
  Tensor suit(const Tensor& value) const { return literal_ ? value : cast(value, dtype_); }
  void compute_in_float64();
  [[noreturn]] void refuse(std::string_view query) const;

  Shape batch_shape_;
  Shape event_shape_;

 private:
  Spec spec_;
  std::map<std::string, int> ranks_;
  DType dtype_ = float32;
  /// Whether all parameters are literals, which take on the type of the value.
  bool literal_ = true;
};

template <class Impl>
Distribution make(Spec spec) {
  return Distribution(std::make_shared<const Impl>(std::move(spec)));
}

/// Sums the last `axes` axes.
Tensor sum_last(const Tensor& x, int axes);
/// Inserts `count` axes of extent 1 before the last `rank` axes.
Tensor insert_axes(const Tensor& x, int count, int rank = 0);
/// 0, 1, … `count` − 1.
Tensor counting(int count);

}  // namespace mixden::detail
