#pragma once

#include <cfloat>
#include <string>
#include <vector>

#include "distributions/numerics/formulas.hpp"
#include "distributions/registry.hpp"

namespace mixden::detail {

/// What holds for a bijector whatever its parameters are.
struct BijectorTraits {
  /// The values of y = forward(x), and those of x.
  Interval range{-INFINITY, INFINITY};
  Interval domain{-INFINITY, INFINITY};
  bool decreases = false;
  /// Whether it is a straight line, so that moments follow from the base's.
  bool is_straight = false;
  /// Whether it computes in float64 even over a float32 base.
  bool is_precise = false;
};

/// A strictly monotone function of one number, for tensors and for doubles. It holds no values: `p` points to the
/// elements of all its parameters, in order. See scalar_bijector.hpp to add one.
class BijectorImpl {
 public:
  struct Slot {
    /// Its key in the Spec.
    std::string name;
    Domain domain;
    /// How many last axes belong to one coordinate, and how many elements they hold.
    int rank = 0;
    int size = 1;
  };

  BijectorImpl(std::string name, const BijectorTraits& traits, std::vector<Slot> slots);
  virtual ~BijectorImpl() = default;

  /// The name as a file holds it, such as "exp" or "spline 8". `read_bijector` turns it back into the bijector.
  const std::string& name() const { return name_; }
  const BijectorTraits& traits() const { return traits_; }
  const std::vector<Slot>& slots() const { return slots_; }
  /// The number of elements of all parameters.
  int arity() const { return arity_; }
  Tail tail_of_base(Tail tail) const { return traits_.decreases ? mirrored(tail) : tail; }

  /// Whether the parameters are valid. The other functions of doubles may be called only with valid ones.
  virtual bool accepts(const double* p) const;
  /// Adds the values of y at which the formula changes.
  virtual void add_knots(const double* /*p*/, std::vector<double>& /*knots*/) const {}

  /// Gives y. An x at or beyond an end of the domain gives the matching end of the range.
  template <class T>
  T forward(const T* p, const T& x) const {
    const auto inside = [&] { return apply(Function::forward, p, x); };
    if (traits_.is_straight) return inside();
    const Interval ends = matched(traits_.range);
    return formulas::choose<T>(x <= traits_.domain.low, ends.low,
                               [&] { return formulas::choose<T>(x >= traits_.domain.high, ends.high, inside); });
  }

  /// Gives x, which is infinite for a y beyond the range. With `snap`, the image of a whole number leads back to
  /// exactly that number, where a mass may lie.
  template <class T>
  T inverse(const T* p, const T& y, bool snap) const {
    using formulas::abs, formulas::floor, formulas::where;
    T x = plain_inverse(p, y);
    if (!snap) return x;
    const T whole = floor(x + 0.5);
    // The second case allows for the rounding of bijectors further out in a chain.
    const T miss = abs(forward<T>(p, whole) - y);
    return where(miss <= where(abs(x - whole) < 1e-9, 1e-12, 2 * DBL_EPSILON) * abs(y), whole, x);
  }

  /// log |dx / dy|, inside the range.
  template <class T>
  T log_jacobian(const T* p, const T& y) const {
    return apply(Function::log_jacobian, p, y);
  }

  /// |dy / dx| of a straight bijector.
  template <class T>
  T stretch(const T* p) const {
    return apply(Function::stretch, p, T(0.0));
  }

 protected:
  enum class Function { forward, inverse, log_jacobian, stretch };
  /// The result matters only strictly inside the domain or the range.
  virtual Tensor apply(Function function, const Tensor* p, const Tensor& argument) const = 0;
  virtual double apply(Function function, const double* p, double argument) const = 0;

 private:
  /// The ends of the domain or the range, in the order of the other's ends that they correspond to.
  Interval matched(Interval ends) const { return traits_.decreases ? Interval{ends.high, ends.low} : ends; }

  template <class T>
  T plain_inverse(const T* p, const T& y) const {
    using formulas::choose, formulas::equal, formulas::where;
    const auto inside = [&] { return apply(Function::inverse, p, y); };
    if (traits_.is_straight) return inside();
    // The end of the domain itself may hold a mass, which values beyond the range must miss.
    const auto outside = [&](double y_end, double x_end, double beyond) -> T {
      if (std::isinf(y_end) || std::isinf(x_end)) return beyond;
      return where(equal(y, y_end), x_end, beyond);
    };
    const Interval range = traits_.range;
    const Interval ends = matched(traits_.domain);
    const Interval far = matched({-INFINITY, INFINITY});
    return choose<T>(y <= range.low, outside(range.low, ends.low, far.low),
                     [&] { return choose<T>(y >= range.high, outside(range.high, ends.high, far.high), inside); });
  }

  std::string name_;
  BijectorTraits traits_;
  std::vector<Slot> slots_;
  int arity_ = 0;
};

/// How many elements the last `rank` axes of a parameter hold; 1 if the Spec lacks it.
int parameter_size(const Spec& spec, const std::string& name, int rank);

}  // namespace mixden::detail
