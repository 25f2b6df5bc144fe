#include "mixden/objective.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/digest.hpp"
#include "graph/traversal.hpp"
#include "layers/model.hpp"
#include "training/dataset.hpp"
#include "training/gradient_sum.hpp"

namespace mixden {

using namespace detail;

double Gradients::loss() const { return program_->loss(); }

Tensor Gradients::operator[](const std::string& path) const {
  const Parameter parameter = program_->module().parameter(path);
  Buffer values(parameter.dtype(), parameter.size());
  for (const GradientProgram::Item& item : *program_->items()) {
    if (&item.parameter.variable() == &parameter.variable()) std::memcpy(values.data(), item.gradient, values.bytes());
  }
  return make_constant(std::move(values), parameter.shape());
}

Objective::Objective(const Module& module, const std::vector<Tensor>& inputs, const Tensor& loss, Execution execution) {
  check_leaves(inputs, sorted({loss}));
  program_ = std::make_shared<GradientProgram>(module, inputs, std::vector<Tensor>(1, loss), execution);
}

Gradients Objective::operator()(const Feeds& batch, Generator& generator) {
  NamedFeeds feeds;
  feeds.add(program_->inputs(), batch, "input");
  const Share share = Share::of(feeds.rows(), program_->cluster());
  if (share.total == 0) fail<DataError>("the batch has no rows");
  std::vector<std::size_t> positions(share.first > 0 ? share.count : 0);
  std::iota(positions.begin(), positions.end(), share.first);
  const std::size_t* const places = positions.empty() ? nullptr : positions.data();
  program_->run({.feeds = feeds.feeds(),
                 .rows = share.count,
                 .noise_key = generator.next(),
                 .positions = places,
                 .numbers = places},
                share.total);
  return Gradients(program_);
}

Gradients Objective::operator()(const Feeds& batch) {
  if (program_->has_noise())
    fail<ArgumentError>("the loss draws noise, for dropout or samples, so each batch needs a Generator");
  Generator unused;
  return (*this)(batch, unused);
}

void Objective::distribute(Cluster& cluster) {
  expect_same_start(cluster, program_->module(), fmt::format("loss {}", to_hex(program_->fingerprint())));
  program_->distribute(cluster);
}

}  // namespace mixden
