#include "onnx/columns.hpp"

#include <fmt/core.h>

#include <numbers>

#include "data/cells.hpp"
#include "data/label_index.hpp"
#include "estimator/target_checks.hpp"
#include "graph/operations/input.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail::onnx {
namespace {

using Kind = ColumnCode::Kind;

/// Every text that `is_missing_mark` accepts: the usual marks, in each mix of upper and lower case.
std::vector<std::string> usual_marks() {
  std::vector<std::string> marks;
  for (const std::string_view lower : usual_missing_marks) {
    for (unsigned capitals = 0; capitals < 1U << lower.size(); ++capitals) {
      std::string mark(lower);
      for (std::size_t k = 0; k < mark.size(); ++k) {
        if ((capitals >> k & 1U) != 0 && is_letter(mark[k])) mark[k] += 'A' - 'a';
      }
      if (is_missing_mark(mark)) marks.push_back(mark);
    }
  }
  return marks;
}

/// How programs spell a number: pandas turns 20 into 20.0 as soon as a column has a gap.
std::vector<std::string> spellings_of(double number) {
  const std::string shortest = fmt::format("{}", number);
  if (number != std::floor(number)) return {shortest};
  return {shortest, shortest + ".0"};
}

/// Lists every spelling of each category, since ONNX can only compare whole strings. Where two rules below claim a
/// spelling, the first wins.
Labels labels_of(const ColumnCode& code, const std::vector<std::string>& own_marks) {
  const LabelIndex index(code);
  Labels labels{.otherwise = static_cast<int>(code.labels.size())};
  const auto add = [&](const std::string& text, std::optional<std::size_t> position) {
    labels.codes.emplace(text, position.value_or(labels.otherwise));
  };
  for (const std::string& mark : own_marks) {
    add(mark, index.index_of(""));
    if (const std::optional<double> number = parse_number(mark, '.')) {
      for (const std::string& text : spellings_of(*number)) add(text, index.index_of(""));
    }
  }
  for (const std::string& label : code.labels) add(label, index.index_of(label));
  for (const char* truth : {"true", "True", "TRUE", "false", "False", "FALSE"}) add(truth, index.index_of(truth));
  for (const std::string& mark : usual_marks()) add(mark, index.index_of(""));
  for (const std::string& label : code.labels) {
    const std::optional<double> number = truth_of(label) ? *truth_of(label) : parse_number(label, '.');
    if (!number || std::abs(*number) >= first_inexact) continue;
    const auto [first, end] = index.indices_of(*number);
    if (std::distance(first, end) != 1) continue;
    for (const std::string& text : spellings_of(*number)) add(text, first->second);
  }
  return labels;
}

Tensor encoded_category(const ColumnCode& code, const Tensor& position) {
  if (!code.is_one_hot) return flatten(position);
  const auto count = static_cast<int>(code.labels.size()) + 1;
  std::vector<double> table(count * code.width());
  for (int k = 0; k < count; ++k) code.write_category(k, &table[k * code.width()]);
  return take(Tensor::shared({count, code.width()}, table), position);
}

/// The local time that `ZoneClock::read` gives for an instant, in days.
Tensor local_time(const ZoneClock& clock, const Tensor& universal) {
  const auto& [instants, offsets] = clock;
  if (instants.empty()) return universal;
  constexpr double year = ZoneClock::year_days;
  Tensor instant = universal;
  if (instants.back() - instants.front() >= year) {
    const auto years_in = [](const Tensor& days) { return -floor(-relu(days) / year); };
    instant = instant + year * (years_in(instants.front() - instant) - years_in(instant - instants.back()));
  }
  const Shape shape{static_cast<int>(instants.size())};
  const Tensor period = relu(sum(Tensor::shared(shape, instants) <= instant) - 1.0);
  return universal + take(Tensor::shared(shape, offsets), period) / (24 * 60);
}

/// The numbers of a cell that is not missing, without the indicator.
Tensors numbers_of(const ColumnCode& code, const Tensor& cell) {
  if (code.kind == Kind::number) return {cell};
  Tensors numbers{cell / (24 * 60 * 60)};
  const Tensor local = code.clock ? local_time(*code.clock, numbers[0]) : numbers[0];
  for (const double period : code.periods) {
    const Tensor angle = (2 * std::numbers::pi / period) * (local - period * floor(local / period));
    numbers.insert(numbers.end(), {sin(angle), cos(angle)});
  }
  return numbers;
}

Tensor is_gap(const ColumnCode& code, const Schema& schema, const Tensor& cell) {
  Tensor gap = 1.0 - equal(cell, cell);
  if (code.kind != Kind::number) return gap;
  for (const std::string& text : schema.options().missing) {
    const double mark = number_of_mark(text, schema.encoder().told.decimal);
    for (const double value : {mark, static_cast<double>(static_cast<float>(mark))}) {
      if (holds_mark(value, mark)) gap = maximum(gap, equal(cell, value));
    }
  }
  return gap;
}

Tensor is_within(const Domain& domain, const Tensor& x) {
  return (domain.includes_low ? x >= domain.low : x > domain.low) *
         (domain.includes_high ? x <= domain.high : x < domain.high) * (domain.whole ? equal(x, floor(x)) : 1.0);
}

}  // namespace

Columns::Columns(const Schema& schema) {
  const Encoder& encoder = schema.encoder();
  Tensors parts;
  for (const ColumnCode& code : encoder.features) {
    const Tensor cell = inputs.emplace_back(code.name, Input(Shape{}, float64)).tensor;
    if (code.kind == Kind::category) {
      inputs.back().labels = labels_of(code, schema.options().missing);
      parts.push_back(encoded_category(code, cell));
      continue;
    }
    const Tensor gap = is_gap(code, schema, cell);
    Tensors numbers = numbers_of(code, cell);
    if (code.has_indicator) numbers.emplace_back(0.0);
    std::vector<double> for_gap(code.width());
    code.write_gap(for_gap.data());
    parts.push_back(where(gap, Tensor::shared({code.width()}, for_gap), stack(numbers)));
  }
  if (encoder.is_sealed) parts.push_back({seal});
  encoded = concatenate(parts);
  for (const Size& size : sizes_of(schema.options()))
    is_valid = is_valid * is_within(size.domain, select(encoded, encoder.input_of(size.column)));
}

}  // namespace mixden::detail::onnx
