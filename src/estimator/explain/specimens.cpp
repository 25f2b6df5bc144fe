#include "estimator/explain/specimens.hpp"

#include <algorithm>

#include "estimator/scorer.hpp"

namespace mixden::detail {
namespace {

std::vector<double> row_of(const Tensor& tensor, std::size_t row) {
  if (!tensor.defined()) return {};
  const Rows table(tensor);
  std::vector<double> values(table.width());
  for (int k = 0; k < table.width(); ++k) values[k] = table(row, k);
  return values;
}

}  // namespace

Specimens::Specimens(const Schema& schema, std::uint64_t seed)
    : schema_(schema), sample_(std::clamp((1 << 21) / schema.encoder().width(), 256, 20'000), mix(seed, "explain")) {}

Tensor Specimens::add(const Table& block, Tally& tally) {
  source_ = block.source();
  Tensor x = schema_.inputs(block, &tally);
  if (block.rows() == 0) return x;
  const auto is_there = [&](const std::string& name) { return block.has_column(name); };
  if (std::ranges::any_of(schema_.options().targets, is_there)) {
    add(x, schema_.observations(block, &tally), schema_.observed_rows(block), scoring_weights(schema_, block));
  } else {
    add(x, {}, {}, scoring_weights(schema_, block));
  }
  return x;
}

void Specimens::add(const Tensor& x, const Observations& targets, const std::vector<std::size_t>& observed,
                    const std::vector<double>& weights) {
  has_rows_ = true;
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] == 0) continue;
    sample_.offer([&] {
      if (!std::ranges::binary_search(observed, row)) return Specimen{.x = row_of(x, row), .weight = weights[row]};
      return Specimen{row_of(x, row), row_of(targets.values, row), row_of(targets.bounds, row), weights[row]};
    });
  }
}

std::vector<const Specimen*> Specimens::rows() const {
  if (!has_rows_) refuse_no_rows(source_, 0);
  if (sample_.seen() == 0) refuse_no_weight(source_);
  std::vector<const Specimen*> all;
  for (const auto& [key, row] : sample_.rows()) all.push_back(&row);
  return all;
}

Tensor stacked(std::span<const Specimen* const> rows, std::vector<double> Specimen::* list) {
  const auto width = static_cast<int>((rows[0]->*list).size());
  if (width == 0) return {};
  std::vector<double> values;
  for (const Specimen* row : rows) values.insert(values.end(), (row->*list).begin(), (row->*list).end());
  return Tensor::per_row(Rows(values, width), {width});
}

}  // namespace mixden::detail
