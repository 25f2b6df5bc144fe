#include "distributions/queries/row_program.hpp"

#include <algorithm>

#include "graph/traversal.hpp"

namespace mixden::detail {
namespace {

std::vector<Tensor> inputs_of(const std::vector<Tensor>& outputs, const Tensor& point) {
  std::vector<Tensor> inputs = sorted(outputs);
  std::erase_if(inputs, [](const Tensor& tensor) { return !tensor.node().values || !tensor.is_per_row(); });
  if (point.defined()) inputs.push_back(point);
  return inputs;
}

std::vector<Tensor> each_with_rows(std::vector<Tensor> tensors) {
  std::ranges::transform(tensors, tensors.begin(), with_rows);
  return tensors;
}

}  // namespace

RowProgram::RowProgram(const std::vector<Tensor>& outputs, const Tensor& point)
    : inputs_(inputs_of(outputs, point)), program_(inputs_, each_with_rows(outputs), {.threads = 1}) {}

std::vector<std::vector<double>> RowProgram::operator()(std::size_t row, std::size_t count, std::uint64_t noise_key,
                                                        std::span<const double> points) const {
  std::vector<Feed> feeds(inputs_.size(), {.table = {}, .accept = Feed::Accept::anything});
  for (std::size_t k = 0; k < inputs_.size(); ++k) {
    const Node& node = inputs_[k].node();
    if (!node.values) {
      feeds[k].table = Rows(points.data(), count, node.size, node.size, 1);
      continue;
    }
    // A stride of 0 repeats the row.
    with_type(node.dtype, [&](auto type) {
      feeds[k].table =
          Rows(static_cast<const decltype(type)*>(node.values->data(row * node.size)), count, node.size, 0, 1);
    });
  }
  std::vector<std::vector<double>> results;
  for (const Tensor& result : program_({.feeds = feeds, .rows = count, .noise_key = noise_key}))
    results.push_back(result.values());
  return results;
}

}  // namespace mixden::detail
