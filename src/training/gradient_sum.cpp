#include "training/gradient_sum.hpp"

#include <algorithm>
#include <cstring>

#include "core/digest.hpp"
#include "core/fail.hpp"
#include "graph/node.hpp"

namespace mixden::detail {

GradientSum::GradientSum(GradientProgram::Items own, std::size_t extras) : own_(std::move(own)) {
  std::vector<GradientProgram::Item> items = *own_;
  if (std::ranges::any_of(items, [](const auto& item) { return item.parameter.dtype() == float64; }))
    extras_type_ = float64;
  places_.resize(items.size());
  for (const DType dtype : {float32, float64}) {
    // Each gradient starts at a whole vector, as in a Buffer of its own.
    const std::size_t lanes = vector_bytes / bytes_of(dtype);
    std::vector<std::size_t> starts{dtype == extras_type_ ? round_up(extras, lanes) : 0};
    for (const auto& item : items)
      starts.push_back(starts.back() + (item.parameter.dtype() == dtype ? round_up(item.parameter.size(), lanes) : 0));
    message(dtype) = Buffer(dtype, starts.back());
    for (std::size_t k = 0; k < items.size(); ++k) {
      if (items[k].parameter.dtype() == dtype) items[k].gradient = places_[k] = message(dtype).data(starts[k]);
    }
  }
  for (GradientProgram::Item& item : items) {
    item.squares = nullptr;
    if (item.sparse)
      item.sparse = &sparse_.emplace_back(item.parameter.dtype(), item.parameter.size(), item.sparse->width());
  }
  items_ = std::make_shared<const std::vector<GradientProgram::Item>>(std::move(items));
}

void GradientSum::add_up(Cluster& cluster, std::span<double> extras) {
  for (std::size_t k = 0; k < places_.size(); ++k) {
    const GradientProgram::Item& item = (*own_)[k];
    std::memcpy(places_[k], item.gradient, item.parameter.size() * bytes_of(item.parameter.dtype()));
  }
  for (std::size_t k = 0; k < extras.size(); ++k) message(extras_type_).set(k, extras[k]);
  for (Buffer& each : messages_) {
    if (each.size() == 0) continue;
    with_type(each.dtype(),
              [&](auto type) { cluster.sum(std::span(static_cast<decltype(type)*>(each.data()), each.size())); });
  }
  for (std::size_t k = 0; k < extras.size(); ++k) extras[k] = message(extras_type_)[k];
  for (auto rows = sparse_.begin(); const GradientProgram::Item& item : *items_) {
    if (item.sparse) rows++->read(item.gradient);
  }
}

void expect_same_start(Cluster& cluster, const Module& module, const std::string& settings) {
  std::uint64_t hash = 0;
  for (const auto& [path, parameter] : module.parameters()) {
    const Buffer& values = parameter.variable().values;
    hash = digest(values.data(), values.bytes(), hash);
  }
  const std::vector<std::string> all = cluster.gather(fmt::format("parameters {}, {}", to_hex(hash), settings));
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    if (all[rank] == all[0]) continue;
    fail<ArgumentError>(
        "every rank must have the same model, weights and options, but rank 0 has ({}) and rank {} has ({})", all[0],
        rank, all[rank]);
  }
}

}  // namespace mixden::detail
