#include "mixden/objective.hpp"

#include <algorithm>
#include <cstring>

#include "graph/traversal.hpp"
#include "layers/model.hpp"
#include "training/gradient_program.hpp"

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
  if (feeds.rows() == 0) fail<DataError>("the batch has no rows");
  program_->run({.feeds = feeds.feeds(), .rows = feeds.rows(), .noise_key = generator.next()});
  return Gradients(program_);
}

Gradients Objective::operator()(const Feeds& batch) {
  if (program_->has_noise())
    fail<ArgumentError>("the loss draws noise, for dropout or samples, so each batch needs a Generator");
  Generator unused;
  return (*this)(batch, unused);
}

}  // namespace mixden
