#include "estimator/study.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace mixden::detail {
namespace {

using Kind = ColumnCode::Kind;

/// The correlation ratio of a target's rank with the bins that a feature's values fall in, less what chance would give.
/// Unlike a correlation, it sees an effect that rises and falls.
double dependence(const Examples& sample, int input, const std::function<double(double)>& bin_of, int target,
                  const ValueProfile& profile) {
  constexpr std::size_t most_rows = 4096;
  std::map<double, Moments> bins;
  const Rows x(sample.x);
  for (std::size_t row = 0; row < sample.rows(); row += 1 + sample.rows() / most_rows) {
    const double y = sample.observed(row, target);
    if (x(row, input) == gap_mark || !std::isfinite(y)) continue;
    const auto [low, high] = std::ranges::equal_range(profile.values, y);
    bins[bin_of(x(row, input))].add(
        static_cast<double>((low - profile.values.begin()) + (high - profile.values.begin())));
  }
  Moments all;
  long double within = 0;
  for (const auto& [key, bin] : bins) {
    all.add(bin);
    within += bin.squares;
  }
  if (!(all.squares > 0)) return 0;
  return std::sqrt(std::max(0.0, static_cast<double>(1 - within / all.squares - bins.size() / all.weight)));
}

/// A function that gives a number's bin. The bins are cut at quantiles, and a value that many rows share gets its own.
std::function<double(double)> binning(const ValueProfile& profile, std::size_t rows) {
  const std::size_t count = std::clamp<std::size_t>(rows / 20, 2, 8);
  std::vector<double> edges;
  for (std::size_t k = 1; k < count; ++k)
    edges.push_back(profile.quantile(static_cast<double>(k) / static_cast<double>(count)));
  return [edges](double value) {
    const auto [first, end] = std::ranges::equal_range(edges, value);
    return static_cast<double>(first - edges.begin()) + (end - first > 1 ? 0.5 : 0);
  };
}

void warn_of(std::vector<std::string>& lines, const std::string& name, const ValueProfile& profile, bool is_target) {
  const std::string which = fmt::format("{}\"{}\"", is_target ? "the target " : "", printable(name));
  if (const auto& marker = profile.marker) {
    lines.push_back(fmt::format(
        "{0} is {1} in {2} row(s), apart from its other values; if that marks a missing cell, say --missing {1}", which,
        marker->value, marker->rows));
  }
  if (const auto& wild = profile.wild; wild && !(profile.marker && profile.marker->value == wild->value)) {
    lines.push_back(fmt::format("{} has {} wild value(s), such as {}; training kept to its range of {:.6g} to {:.6g}",
                                which, wild->rows, wild->value, profile.least, profile.most));
  }
}

}  // namespace

std::vector<std::string> Study::warnings(const Encoder& encoder) const {
  std::vector<std::string> lines;
  for (std::size_t k = 0; k < encoder.targets.size(); ++k) {
    if (encoder.targets[k].kind == Kind::number)
      warn_of(lines, encoder.targets[k].name, facts.targets[k].profile, true);
  }
  for (const Number& number : numbers) {
    const ColumnCode& code = encoder.features[number.feature];
    if (code.kind == Kind::number) warn_of(lines, code.name, number.profile, false);
  }
  return lines;
}

StudyBuilder::StudyBuilder(const Encoder& encoder, const EstimatorOptions& options)
    : targets_(encoder.targets.size(), ValueSketch(16'384)) {
  const std::size_t capacity = std::clamp<std::size_t>((std::size_t{1} << 19U) / encoder.features.size(), 256, 8192);
  if (!options.exposure.empty()) exposure_input_ = encoder.input_of(options.exposure);
  int input = 0;
  for (std::size_t k = 0; k < encoder.features.size(); input += encoder.features[k++].width()) {
    if (encoder.features[k].kind == Kind::category) category_inputs_.push_back(input);
    if (encoder.features[k].kind != Kind::category && input != exposure_input_)
      numbers_.push_back({k, input, ValueSketch(capacity)});
  }
}

void StudyBuilder::add(const Examples& examples, std::size_t row) {
  const Rows x(examples.x);
  ++rows_;
  if (exposure_input_) exposure_.add(x(row, *exposure_input_));
  for (Number& number : numbers_) {
    if (const double value = x(row, number.input); value != gap_mark) number.sketch.add(value);
  }
  for (int k = 0; k < examples.targets; ++k) {
    if (const double value = examples.observed(row, k); std::isfinite(value)) targets_[k].add(value);
  }
}

Study StudyBuilder::finish(TargetFacts facts, const Examples& sample, double independent_rows) const {
  Study study{{}, std::move(facts), independent_rows};
  if (exposure_input_) study.mean_exposure = static_cast<double>(exposure_.mean);
  for (std::size_t k = 0; k < targets_.size(); ++k) study.facts.targets[k].profile = targets_[k].profile();
  const auto strongest = [&](int input, const std::function<double(double)>& bin_of) {
    double most = 0;
    for (int k = 0; k < sample.targets; ++k)
      most = std::max(most, dependence(sample, input, bin_of, k, study.facts.targets[k].profile));
    return most;
  };
  for (const Number& seen : numbers_) {
    Study::Number& number = study.numbers.emplace_back(Study::Number{seen.feature, seen.input, seen.sketch.profile()});
    number.is_often_missing = rows_ - number.profile.count >= std::max<std::size_t>(20, rows_ / 200);
    number.slope = strongest(number.input, binning(number.profile, sample.rows()));
  }
  for (const int input : category_inputs_) study.category_effects[input] = strongest(input, std::identity());
  return study;
}

CategoryCounts::CategoryCounts(const Encoder& encoder) {
  for (int input = 0; const ColumnCode& code : encoder.features) {
    if (code.kind == Kind::category && !code.is_one_hot) counts_[input].resize(code.labels.size() + 1);
    input += code.width();
  }
}

CategoryCounts::CategoryCounts(const Encoder& encoder, const Examples& examples) : CategoryCounts(encoder) {
  for (std::size_t row = 0; row < examples.rows(); ++row) add(examples, row);
}

void CategoryCounts::add(const Examples& examples, std::size_t row) {
  const Rows x(examples.x);
  for (auto& [input, counts] : counts_) ++counts[static_cast<std::size_t>(x(row, input))];
}

}  // namespace mixden::detail
