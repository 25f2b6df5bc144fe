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

  /// Encodes a block, which need not have the targets, and offers its rows to the sample. Returns the encoded features.
  Tensor add(const Table& block, Tally& tally);
  /// Offers rows that are already encoded. `observed` lists those that have a target, in ascending order. Rows of
  /// weight 0 are left out.
  void add(const Tensor& x, const Observations& targets, const std::vector<std::size_t>& observed,
           const std::vector<double>& weights);

  /// The sample in a random order, so that its first few rows are a sample too. Throws DataError if it is empty.
  std::vector<const Specimen*> rows() const;

 private:
  const Schema& schema_;
  RowSample<Specimen> sample_;
  std::string source_ = Table().source();
  bool has_rows_ = false;
};

/// One member of all the rows, such as `&Specimen::x`, as a per-row tensor. Undefined if that member is empty.
Tensor stacked(std::span<const Specimen* const> rows, std::vector<double> Specimen::* list);

}  // namespace mixden::detail
