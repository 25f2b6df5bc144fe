#include "estimator/features.hpp"

#include "graph/operations/input.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {
namespace {

/// An unseen category gives zeros, which stand for the average one.
Tensor standardised_indicators(const ColumnCode& column, const Tensor& code) {
  std::vector<double> codes;
  std::vector<double> on;
  std::vector<double> off;
  for (const double share : column.shares) {
    const double deviation = share < 1 ? std::sqrt(share * (1 - share)) : 1;
    codes.push_back(static_cast<double>(codes.size()));
    on.push_back((1 - share) / deviation);
    off.push_back(-share / deviation);
  }
  const auto count = static_cast<int>(codes.size());
  const Tensor others = Tensor::shared({count}, off);
  return where(equal(code, Tensor::shared({count}, codes)), Tensor::shared({count}, on),
               column.pools_rare() ? others : (code < count) * others);
}

}  // namespace

Tensor encoded_input(const Encoder& encoder) {
  return make_node<ops::Input>({}, float64, Shape{encoder.width()},
                               InputOptions{.name = "features", .is_sealed = encoder.is_sealed});
}

Features typed_features(const Encoder& encoder, const Tensor& input, const Scaling& scaling) {
  Features features;
  std::vector<Tensor> parts;
  // The inputs that are standardised, and each kind's places among those.
  std::vector<int> continuous;
  Scaling own;
  std::vector<int> numbers;
  std::vector<int> gaps;
  std::vector<int> cycles;
  for (int at = 0; const ColumnCode& column : encoder.features) {
    if (column.kind == ColumnCode::Kind::category) {
      const Tensor code = cast(select(input, at++), float32);
      features.categories.push_back({column.name, code, static_cast<int>(column.labels.size()) + 1});
      parts.push_back(standardised_indicators(column, code));
      continue;
    }
    features.number_names.push_back(column.name);
    for (int k = 0; k < column.width(); ++k, ++at) {
      const bool is_gap = column.has_indicator && k == column.width() - 1;
      (k == 0 ? numbers : is_gap ? gaps : cycles).push_back(static_cast<int>(continuous.size()));
      continuous.push_back(at);
      own.mean.push_back(scaling.mean[at]);
      own.stddev.push_back(scaling.stddev[at]);
    }
  }
  if (!continuous.empty()) {
    const Tensor values = Standardize(own)(std::ssize(continuous) == input.size() ? input : gather(input, continuous));
    const auto those = [&](const std::vector<int>& places) {
      return places.empty() ? Tensor() : gather(values, places);
    };
    features.numbers = those(numbers);
    features.gaps = those(gaps);
    features.cycles = those(cycles);
    parts.insert(parts.begin(), values);
  }
  features.flat = parts.size() == 1 ? parts[0] : concatenate(parts);
  return features;
}

}  // namespace mixden::detail
