#pragma once

#include "core/row_sample.hpp"
#include "estimator/schema.hpp"

namespace mixden::detail {

/// One encoded row.
struct Specimen {
  std::vector<double> x;
  /// As in Observations. Both are empty if the row has no target.
  std::vector<double> y{};
  std::vector<double> bounds{};
  double weight = 1;
};

/// The random rows of a table that an explanation works on.
class Specimens {
 public:
  Specimens(const Schema& schema, std::uint64_t seed);

  /// Encodes a block, which need not have the targets. It gives the inputs.
  Tensor add(const Table& block, Tally& tally);
  /// Only the `observed` rows have a target. Rows of weight 0 are left out.
  void add(const Tensor& x, const Observations& targets, const std::vector<std::size_t>& observed,
           const std::vector<double>& weights);

  /// In a random order, so that the first few are a sample too. Throws DataError if there are none.
  std::vector<const Specimen*> rows() const;

 private:
  const Schema& schema_;
  RowSample<Specimen> sample_;
  std::string source_ = Table().source();
  bool has_rows_ = false;
};

/// One of the lists of all the rows, as a per-row tensor. It is undefined if they are empty.
Tensor stacked(std::span<const Specimen* const> rows, std::vector<double> Specimen::* list);

}  // namespace mixden::detail
