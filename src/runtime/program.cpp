#include "runtime/program.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/fail.hpp"
#include "graph/interpreter.hpp"
#include "graph/simplify.hpp"
#include "graph/traversal.hpp"
#include "kernels/reductions.hpp"

namespace mixden::detail {

Program::Program(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs, Execution execution)
    : outputs_(simplify(outputs, {.fusion = execution.fusion})),
      prototype_(Executor::create(inputs, outputs_, {.threads = execution.threads})) {}

std::vector<Tensor> Program::operator()(Batch batch) const {
  std::unique_ptr<Executor> executor;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    executor = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!executor) executor = prototype_->clone();

  std::vector<Tensor> results;
  std::vector<void*> addresses;
  results.reserve(outputs_.size());
  addresses.reserve(outputs_.size());
  const std::size_t result_rows = executor->result_rows(batch);
  for (const Tensor& output : outputs_) {
    const auto rows = output.is_per_row() ? std::optional(result_rows) : std::nullopt;
    Buffer buffer(output.dtype(), rows.value_or(1) * output.size(), Buffer::Uninitialized{});
    addresses.push_back(buffer.data());
    results.push_back(make_constant(std::move(buffer), output.shape(), rows));
  }
  batch.results = addresses;
  executor->run(batch);
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (!results[k].is_per_row())
      std::memcpy(addresses[k], executor->shared_output(k), results[k].node().values->bytes());
  }
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(executor));
  return results;
}

std::vector<Tensor> compute(const std::vector<Tensor>& outputs, const Draws& draws, Execution execution) {
  std::vector<Tensor> inputs;
  std::vector<Feed> feeds;
  std::vector<Tensor> roots = outputs;
  roots.insert(roots.end(), draws.tables.begin(), draws.tables.end());
  for (const Tensor& tensor : sorted(roots)) {
    const Node& node = tensor.node();
    if (!node.values || !node.per_row) continue;
    if (!inputs.empty() && node.rows != inputs[0].node().rows) {
      fail<ShapeError>("cannot combine tensors of {} and {} rows", inputs[0].node().rows, node.rows);
    }
    inputs.push_back(tensor);
    with_type(node.dtype, [&](auto type) {
      const Rows table(static_cast<const decltype(type)*>(node.values->data()), node.rows, node.size, node.size, 1);
      feeds.push_back({.table = table, .accept = Feed::Accept::anything});
    });
  }
  const std::size_t rows = (inputs.empty() ? 1 : inputs[0].node().rows) * draws.count;
  std::vector<std::size_t> order(draws.count > 1 && !inputs.empty() ? rows : 0);
  for (std::size_t row = 0; row < order.size(); ++row) order[row] = row / draws.count;
  return Program(inputs, outputs, execution)(
      {feeds, rows, order.empty() ? nullptr : order.data(), draws.noise_key, {}, draws.common ? draws.count : 0});
}

void check_no_nan(const Tensor& tensor, std::string_view what) {
  const Tensor constant = evaluate(tensor);
  const Buffer& values = *constant.node().values;
  if (reductions(values.dtype()).all_finite(values.data(), values.size())) return;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isnan(values[i])) continue;
    fail<NumericError>("{} is NaN{}", what, tensor.is_per_row() ? fmt::format(" at row {}", i / tensor.size()) : "");
  }
}

}  // namespace mixden::detail
