#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "distributions/words.hpp"
#include "mixden/distribution.hpp"

namespace mixden::detail {

enum class Measure { density, masses, mixed };
inline Measure combine(Measure a, Measure b) { return a == b ? a : Measure::mixed; }

/// The events Y ≤ x, Y < x, Y > x and Y ≥ x.
enum class Tail { at_most, below, above, at_least };
inline bool is_upper(Tail tail) { return tail == Tail::above || tail == Tail::at_least; }
/// Whether the cut between the event and its complement lies just above x, so that a mass at x is on the lower side.
inline bool cuts_above(Tail tail) { return tail == Tail::at_most || tail == Tail::above; }
/// The complementary event.
inline Tail opposite(Tail tail) { return static_cast<Tail>(static_cast<unsigned>(tail) ^ 2U); }
/// The same event for −Y and −x.
inline Tail mirrored(Tail tail) { return static_cast<Tail>(3 - static_cast<int>(tail)); }

/// A value of the cdf, as the logarithms of both tails, so that neither loses digits.
template <class T>
struct LevelOf {
  T below;
  T above;
};
using Level = LevelOf<double>;
inline Level level_of(double probability) { return {std::log(probability), std::log1p(-probability)}; }

struct Atom {
  double value;
  double log_mass;
};

/// A scalar distribution as plain float64 functions of its packed parameters `p`, for queries that iterate.
class Law {
 public:
  /// Which part of the law `log_prob` gives. `wrapped` is `density`, except that an angle's repeats in every period.
  enum class Part { mass, density, wrapped };

  virtual ~Law() = default;
  /// In prefix form, such as "mixture 5 normal". `read_law` turns it back into the law.
  virtual std::string name() const = 0;
  /// The number of packed parameters.
  virtual int arity() const = 0;
  virtual Measure measure() const = 0;
  /// Whether the parameters are valid. The other functions may be called only with valid ones.
  virtual bool accepts(const double* p) const = 0;
  virtual Interval support(const double* p) const = 0;
  /// Whether every value is known to be a whole number.
  virtual bool is_whole(const double* /*p*/) const { return measure() == Measure::masses; }
  /// 0 unless the value is an angle.
  virtual double period(const double* /*p*/) const { return 0; }

  virtual double log_prob(const double* p, double x, Part part) const = 0;
  virtual double log_tail(const double* p, double x, Tail tail) const = 0;

  /// Where the search for a quantile starts.
  virtual double guess(const double* p, Level level) const = 0;
  virtual double quantile(const double* p, Level level) const;
  virtual double draw(const double* p, Generator& generator) const;

  /// Adds points between which the density is smooth and simple: the ends of the support, and the quantiles of
  /// every component at the levels.
  virtual void add_knots(const double* p, std::span<const Level> levels, std::vector<double>& knots) const;
  /// Adds the point masses within a window, in any order, and may leave out negligible ones. The default suits a family
  /// of counts.
  virtual void add_atoms(const double* p, Interval window, std::vector<Atom>& atoms) const;

  /// The mean of a smooth function.
  virtual double average(const double* p, const std::function<double(double)>& function) const;
  /// The mean of max(Y − x, 0) on the upper side, and of max(x − Y, 0) on the lower.
  virtual double excess(const double* p, double x, Side side) const;
};

using LawPointer = std::shared_ptr<const Law>;

struct PackedLaw {
  LawPointer law;
  /// The law's `p`, in float64, along the last axis.
  Tensor parameters;
};

/// All point masses that matter, from left to right, each once.
std::vector<Atom> atoms_of(const Law& law, const double* p);

/// The finite knots, from left to right. Coarse ones serve quadrature; fine ones are a quarter of a deviation apart.
enum class Spacing { coarse, fine };
std::vector<double> knots_of(const Law& law, const double* p, Spacing spacing);

}  // namespace mixden::detail
