#pragma once

#include "estimator/examples.hpp"

namespace mixden::detail {

/// Collects a random sample of rows as they pass, in their order. The choice depends only on the key and the rows'
/// numbers.
class Sampler {
 public:
  /// It will be offered `rows` rows, and keeps all of them, or about `most` if they are more.
  Sampler(std::size_t rows, std::size_t most, std::uint64_t key);

  /// Offers row `row` of the block, which is the table's row `number`.
  void offer(const Examples& block, std::size_t row, std::size_t number);
  /// Hands over the sample, with the shapes and the loss of `form`.
  Examples take(Examples form);

 private:
  double chance_;
  std::size_t expected_;
  std::uint64_t key_;
  std::vector<double> x_;
  std::vector<double> y_;
  std::vector<double> weights_;
  std::vector<double> places_;
};

}  // namespace mixden::detail
