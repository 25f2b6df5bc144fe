#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

namespace mixden::detail {

/// How the values of one column lie.
struct ValueProfile {
  struct Oddity {
    double value;
    std::size_t rows;
  };

  std::size_t count = 0;
  /// All the values, or a random sample of them, in ascending order. A wild one stands as the nearer end of the range.
  std::vector<double> values{};
  /// The range of the values that are not wild.
  double least = 0;
  double most = 0;
  /// The farthest of a few values that lie so far from the rest that they are likely to be errors; and how many do.
  std::optional<Oddity> wild{};
  /// A value such as −99, apart from the rest, that is likely to mark a missing cell.
  std::optional<Oddity> marker{};

  /// 0 if there are no values.
  double quantile(double probability) const;
};

/// Sees any number of values in bounded memory. It keeps a sample, and the extremes that a sample would miss.
class ValueSketch {
 public:
  explicit ValueSketch(std::size_t capacity) : capacity_(capacity) {}

  void add(double value);
  /// The sampled values, in ascending order.
  std::vector<double> sample() const;
  ValueProfile profile() const;

 private:
  std::size_t capacity_;
  std::size_t count_ = 0;
  std::vector<double> sample_;
  /// How often each of the highest values came, and each of the negatives of the lowest.
  std::map<double, std::size_t> highest_;
  std::map<double, std::size_t> lowest_;
};

}  // namespace mixden::detail
