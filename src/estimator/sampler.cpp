#include "estimator/sampler.hpp"

#include <algorithm>

#include "core/hash.hpp"

namespace mixden::detail {

Sampler::Sampler(std::size_t rows, std::size_t most, std::uint64_t key)
    : chance_(rows <= most ? 1 : static_cast<double>(most) / static_cast<double>(rows)),
      expected_(std::min(rows, most + most / 16)),
      key_(key) {}

void Sampler::offer(const Examples& block, std::size_t row, std::size_t number) {
  if (unit_interval(mix(key_, number)) > chance_) return;
  for (const auto& [tensor, values] : {std::pair{&block.x, &x_}, {&block.y, &y_}, {&block.weights, &weights_}}) {
    if (!tensor->defined()) continue;
    const Rows table(*tensor);
    values->reserve(expected_ * table.width());
    for (int column = 0; column < table.width(); ++column) values->push_back(table(row, column));
  }
  places_.push_back(block.places[row]);
}

Examples Sampler::take(Examples form) {
  for (const auto& [tensor, values] : {std::pair{&form.x, &x_}, {&form.y, &y_}, {&form.weights, &weights_}}) {
    if (tensor->defined()) *tensor = Tensor::per_row(Rows(*values, tensor->size()), tensor->shape());
    std::vector<double>().swap(*values);
  }
  form.places = std::move(places_);
  return form;
}

}  // namespace mixden::detail
