#pragma once

#include <optional>

#include "core/json.hpp"
#include "evaluation/marginal.hpp"

namespace mixden::detail {

/// Where a model gives one target point masses, and where a density. Another prediction's NLL can be compared with the
/// model's only if it has masses and a density in the same places.
struct Footing {
  /// Finds the footing from the first rows of a prediction that has `rows` rows.
  static Footing of(const Marginal& marginal, std::size_t rows);

  /// The values that have point masses, in ascending order.
  std::vector<double> masses{};
  /// What the other values are. A whole number has the mass of the stretch of width 1 around it.
  enum class Rest { none, density, whole, angle };
  Rest rest = Rest::density;
  Interval support{-INFINITY, INFINITY};
};

/// What a row says of one target: a value if the ends are equal, and nothing if both are infinite.
struct Sighting {
  double low;
  double high;
  double weight;

  bool is_exact() const { return low == high; }
  bool is_missing() const { return std::isinf(low) && std::isinf(high); }
};

/// `y` has the targets, with NaN for a missing one, or their lower bounds and then the upper ones.
Sighting sighting_of(const Rows& y, std::size_t row, int target, int targets, double weight);

/// One distribution for all rows, learnt from a target's values alone: point masses, and bins that each hold several
/// rows. The outer two bins have tails that fall off as a power, so that no new value is very surprising.
class Histogram {
 public:
  /// Absent if there are too few values.
  static std::optional<Histogram> learn(Footing footing, std::vector<Sighting> sightings);

  /// The log-density or log-mass of a value, or the log-probability between a censored value's bounds. It is 0 for a
  /// missing value.
  double log_prob(const Sighting& sighting) const;
  double crps(double value) const;

  Json to_json() const;
  /// Throws DataError if the JSON is damaged.
  static Histogram from_json(const Json& json);

 private:
  struct Bin {
    /// The lower end. That of the first bin is the support's.
    double start;
    double mean;
    /// For the CRPS, the bin's values are taken to lie evenly within this distance of their mean.
    double reach;
  };

  void cut_bins(const std::vector<Sighting>& sightings);
  void add_bins_for_censored(const std::vector<Sighting>& sightings);
  void learn_shares(const std::vector<Sighting>& sightings);
  void sum_distances();

  /// The number of parts, which are the masses and then the bins.
  std::size_t parts() const { return footing_.masses.size() + bins_.size(); }
  double end_of(std::size_t bin) const { return bin + 1 < bins_.size() ? bins_[bin + 1].start : footing_.support.high; }
  /// The probability of the sighting, or its density, if the value comes from this part.
  double likelihood(std::size_t part, const Sighting& sighting) const;
  double within_bin(std::size_t bin, Interval range) const;
  double mean_distance(double value) const;

  Footing footing_;
  /// None, or at least two.
  std::vector<Bin> bins_;
  /// The probability of each part.
  std::vector<double> shares_;
  /// The mean distance between two draws.
  double mutual_distance_ = 0;
};

}  // namespace mixden::detail
