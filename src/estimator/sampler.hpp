#pragma once

#include "estimator/examples.hpp"

namespace mixden::detail {

/// Collects a random sample of rows as they pass, in their order. It depends on the rows' numbers alone.
class Sampler {
 public:
  /// Of `rows` rows it keeps all, or about `most`.
  Sampler(std::size_t rows, std::size_t most, std::uint64_t key);

  /// Offers row `row` of the block, which is the table's row `number`.
  void offer(const Examples& block, std::size_t row, std::size_t number);
  /// In the shapes, and with the loss, of `form`.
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
