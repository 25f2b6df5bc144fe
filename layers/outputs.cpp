#include "mixden/outputs.hpp"

#include <algorithm>
#include <set>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace mixden {

using detail::fail;

namespace {

std::string names_of(const Outputs& outputs) {
  std::vector<std::string> names(outputs.items().size());
  std::ranges::transform(outputs.items(), names.begin(), &Outputs::Named::name);
  return detail::list_names(names);
}

}  // namespace

Tensor Output::tensor() const {
  if (!is_distribution()) return std::get<Tensor>(value_);
  fail<ArgumentError>("the output is a distribution, {}, where a tensor is needed; take its mean() or sample()",
                      to_string(distribution()));
}

Distribution Output::distribution() const {
  if (is_distribution()) return std::get<Distribution>(value_);
  fail<ArgumentError>(
      "the output is a tensor of shape {} where a distribution is needed; end the model in a "
      "DistributionLayer, or use run() and a loss that takes tensors",
      to_string(tensor().shape()));
}

Outputs::Outputs(std::vector<Named> items) : items_(std::move(items)) {
  if (items_.empty()) fail<ArgumentError>("there must be at least one output");
  std::set<std::string_view> names;
  for (const Named& item : items_) {
    if (!names.insert(item.name).second) fail<ArgumentError>("two outputs are named \"{}\"", item.name);
  }
}

Output Outputs::operator[](const std::string& name) const {
  const auto found = std::ranges::find(items_, name, &Named::name);
  if (found == items_.end())
    fail<ArgumentError>("there is no output \"{}\"; the outputs are {}", name, names_of(*this));
  return found->value;
}

Output Outputs::only() const {
  if (items_.size() != 1)
    fail<ArgumentError>("there are {} outputs ({}); choose one by name", items_.size(), names_of(*this));
  return items_[0].value;
}

}  // namespace mixden
