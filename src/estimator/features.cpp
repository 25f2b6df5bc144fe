#include "estimator/features.hpp"

#include <algorithm>
#include <numbers>

#include "distributions/impl.hpp"
#include "estimator/effects.hpp"
#include "graph/operations/input.hpp"
#include "mixden/tracker.hpp"

namespace mixden::detail {
namespace {

using Kind = ColumnCode::Kind;
using Numbers = std::vector<Study::Number>;

/// A feature with at most this many codes gets an indicator for each, and one with more a learnt vector.
constexpr int most_indicators = 16;
/// How far beyond its range a network is trusted to carry a feature's trend on, in the feature's deviations.
constexpr double range_margin = 0.5;

template <class Field>
Tensor vector_of(const Numbers& numbers, Field field, DType dtype = float64) {
  std::vector<double> values(numbers.size());
  std::ranges::transform(numbers, values.begin(), field);
  return cast(Tensor::shared({static_cast<int>(values.size())}, values), dtype);
}

Tensor clamp(const Tensor& x, const Tensor& low, const Tensor& high) { return minimum(maximum(x, low), high); }

/// In float64 until the centre is taken off, so that times and map coordinates keep their digits.
Tensor standardised(const Tensor& x, const Tensor& centre, const Tensor& unit) {
  return cast(clamp((x - centre) / unit, -1e15, 1e15), float32);
}

/// Gives three vectors: the numbers in their warped form and in their straight form, both clamped near the range of
/// training; and how far each lies beyond that range.
class Warps final : public LayerBase {
 public:
  explicit Warps(Numbers numbers)
      : LayerBase("warps"),
        numbers_(std::move(numbers)),
        least_(Parameter::buffer(vector_of(numbers_, [](const auto& n) { return n.profile.least; }), float64)),
        most_(Parameter::buffer(vector_of(numbers_, [](const auto& n) { return n.profile.most; }), float64)) {}

  Outputs call(const std::vector<Tensor>& inputs) override {
    const auto [straight_value, value] = forms(only(inputs));
    const auto [straight_low, low] = forms(least_);
    const auto [straight_high, high] = forms(most_);
    // A feature that never varied gets no margin, since its weights are as random as they began.
    const Tensor room = range_margin * (low < high);
    const Tensor beyond = clamp(maximum(low - value, value - high), 0.0, 1e4);
    return stack({clamp(value, low - room, high + room),
                  clamp(straight_value, straight_low - room, straight_high + room), beyond},
                 0);
  }

  void track(Tracker& tracker) override {
    tracker("least", least_);
    tracker("most", most_);
  }

 private:
  /// The straight form of `x`, and the warped form.
  std::pair<Tensor, Tensor> forms(const Tensor& x) const {
    const Tensor straight = standardised(x, vector_of(numbers_, [](const auto& n) { return n.warp.centre; }),
                                         vector_of(numbers_, [](const auto& n) { return n.warp.unit; }));
    Numbers bent;
    std::vector<int> places;
    std::vector<int> sources = iota(x.size());
    for (int k = 0; k < x.size(); ++k) {
      if (!numbers_[k].warp.is_bent) continue;
      sources[k] = x.size() + static_cast<int>(bent.size());
      bent.push_back(numbers_[k]);
      places.push_back(k);
    }
    if (bent.empty()) return {straight, straight};
    const auto each = [&](double Warp::* field, DType dtype) {
      return vector_of(bent, [=](const auto& n) { return n.warp.*field; }, dtype);
    };
    const Tensor z = standardised(gather(x, places), each(&Warp::origin, float64), each(&Warp::knee, float64));
    const Tensor size = log(abs(z) + sqrt(square(z) + 1.0));
    const Tensor curved = (where(z < 0.0, -size, size) - each(&Warp::shift, float32)) / each(&Warp::spread, float32);
    return {straight, gather(concatenate({straight, curved}), sources)};
  }

  Numbers numbers_;
  Parameter least_;
  Parameter most_;
};

/// The knots of a number's curves, at its distinct quantiles and in its warped form.
std::vector<double> knots_of(const Study::Number& number, double rows) {
  const auto bins = static_cast<int>(std::clamp(std::sqrt(rows), 2.0, 48.0));
  // A value that many rows share takes up many quantiles, so the knots are picked from finer ones.
  std::vector<double> fine;
  for (int k = 0; k <= 4 * bins; ++k) {
    // Rounded as the network sees it, so that two knots cannot become one.
    const auto place =
        static_cast<float>(std::clamp(number.warp(number.profile.quantile(0.25 * k / bins)), -1e15, 1e15));
    if (fine.empty() || place > fine.back() + 1e-4) fine.push_back(place);
  }
  if (std::ssize(fine) <= bins) return fine;
  std::vector<double> knots;
  for (int k = 0; k <= bins; ++k) knots.push_back(fine[(fine.size() - 1) * k / bins]);
  return knots;
}

/// The chance that a cell of this row is hidden in training. One row in ten hides about one cell, and some of those
/// many, as real rows lack many at once. A short run hides in up to one row in four, to meet each feature unknown often
/// enough.
Tensor hiding_chance(const Blueprint& blueprint) {
  const auto features = static_cast<double>(blueprint.encoder.features.size());
  const double rows_seen = blueprint.study.independent_rows * blueprint.settings.epochs;
  const Tensor draw = random_uniform({}) / std::clamp(1000 * features / rows_seen, 0.1, 0.25);
  return (draw < 1.0) * (std::min(0.5, 1 / features) + 0.5 * square(square(square(draw))));
}

/// Gives a category's code as the network is to see it, and how many training rows had that. The last code, with 0
/// rows, is for an unknown one.
class KnownCode final : public LayerBase {
 public:
  explicit KnownCode(const std::vector<std::size_t>& counts) : LayerBase("category") {
    std::vector<double> rows(counts.begin(), counts.end());
    rows.back() = 0;
    rows_ = Parameter::buffer(Tensor::shared({static_cast<int>(rows.size())}, rows));
  }

  /// Takes the code and the chance of hiding it.
  Outputs call(const std::vector<Tensor>& inputs) override {
    const Tensor rows = take(rows_, inputs[0]);
    // Rare categories are hidden most often, since they are the best guide to what a new one is like.
    const Tensor hidden = when_training(random_uniform({}) < 0.5 / (0.5 + rows) + inputs[1], equal(rows, 0.0));
    return stack({where(hidden, rows_.size() - 1.0, inputs[0]), where(hidden, 0.0, rows)});
  }

  void track(Tracker& tracker) override { tracker("rows", rows_); }

 private:
  Parameter rows_;
};

/// Builds the part of the graph that takes the encoded input apart.
class Reader {
 public:
  Reader(const Blueprint& blueprint, Tensor input)
      : blueprint_(blueprint), input_(std::move(input)), chance_(hiding_chance(blueprint)) {}

  Reading read() {
    for (int at = 0; const ColumnCode& column : blueprint_.encoder.features) {
      if (column.kind == Kind::category) read_category(column, at);
      at += column.width();
    }
    if (!blueprint_.study.numbers.empty()) read_numbers();
    // There are no parts if an exposure is the only feature.
    reading_.features.flat = parts_.empty() ? cast(0.0 * slice(input_, 0, 1), float32) : concatenate(parts_);
    if (!drifts_.empty()) reading_.doubt.drift = sqrt(sum(square(concatenate(drifts_))));
    return reading_;
  }

 private:
  void read_category(const ColumnCode& column, int at) {
    const auto count = static_cast<int>(column.labels.size()) + 1;
    const Tensor known = make_layer<KnownCode>(blueprint_.counts.of(at))(cast(select(input_, at), float32), chance_);
    // The fewer categories were seen, the likelier it is that a new one lies beyond them all.
    const double novelty = 1.2 * blueprint_.study.category_effects.at(at) / std::sqrt(count);
    drifts_.push_back(expand_dims(when_training(0.0, novelty * equal(known[1], 0.0)), 0));
    reading_.features.categories.push_back({column.name, known[0], count});
    parts_.push_back(count > most_indicators ? category_effect(count)(known[0], known[1])
                                             : 1.5 * equal(known[0], cast(counting(count), float32)));
  }

  void read_numbers() {
    const Numbers& numbers = blueprint_.study.numbers;
    Features& features = reading_.features;
    std::vector<int> places;
    const double rows = blueprint_.study.independent_rows;
    std::vector<int> bent;
    std::vector<int> curved;
    std::vector<std::vector<double>> knots;
    std::vector<int> cycles;
    std::vector<int> owners;
    for (int k = 0; k < std::ssize(numbers); ++k) {
      const ColumnCode& column = blueprint_.encoder.features[numbers[k].feature];
      features.number_names.push_back(column.name);
      if (std::vector<double> own = knots_of(numbers[k], rows); own.size() > 2) {
        curved.push_back(k);
        knots.push_back(std::move(own));
      }
      places.push_back(numbers[k].input);
      if (numbers[k].warp.is_bent) bent.push_back(k);
      for (int cycle = 1; cycle < column.width(); ++cycle) cycles.push_back(numbers[k].input + cycle);
      owners.resize(cycles.size(), k);
    }
    const Tensor x = gather(input_, places);
    const Tensor missing = cast(equal(x, gap_mark), float32);
    // A number that is often missing is never hidden: its real gaps may tell something, which random ones would drown.
    const Tensor may_hide = vector_of(numbers, [](const auto& n) { return n.is_often_missing ? 0 : 1; }, float32);
    features.gaps = when_training(maximum(missing, random_uniform(x.shape()) < chance_ * may_hide), missing);
    const Tensor known = 1.0 - features.gaps;
    const Tensor forms = make_layer<Warps>(numbers)(x) * known;
    features.numbers = forms[0];

    parts_.insert(parts_.end(), {features.numbers, 2.0 * features.gaps});
    // A bent feature may yet have a straight effect.
    if (!bent.empty()) parts_.push_back(gather(forms[1], bent));
    if (!curved.empty()) parts_.push_back(curves(knots, rows)(gather(features.numbers, curved)));
    if (!cycles.empty()) {
      features.cycles = cast(gather(input_, cycles), float32) * gather(known, owners);
      parts_.push_back(std::numbers::sqrt2 * features.cycles);
    }
    const Tensor beyond = forms[2];
    const Tensor slopes = vector_of(numbers, &Study::Number::slope, float32);
    // A missing cell adds some drift too, since no held-out row has checked what the network learnt from hidden cells.
    const Tensor reach = square(beyond) / (beyond + range_margin) + when_training(0.0, 0.1 * may_hide * missing);
    drifts_.push_back(slopes * reach);
    reading_.doubt.factor = 1.0 + 0.6 * log1p(sum(square(beyond)) / 16.0);
  }

  const Blueprint& blueprint_;
  Tensor input_;
  Tensor chance_;
  Reading reading_;
  std::vector<Tensor> parts_;
  std::vector<Tensor> drifts_;
};

}  // namespace

Tensor encoded_input(const Encoder& encoder) {
  return make_node<ops::Input>({}, float64, Shape{encoder.width()},
                               InputOptions{.name = "features", .is_sealed = encoder.is_sealed});
}

Reading read_features(const Blueprint& blueprint, const Tensor& input) { return Reader(blueprint, input).read(); }

int flat_width(const Encoder& encoder) {
  int width = 0;
  for (const ColumnCode& code : encoder.features) {
    const auto codes = static_cast<int>(code.labels.size()) + 1;
    width += code.kind != Kind::category ? code.width() + 1 + curve_width
             : codes > most_indicators   ? category_effect_width
                                         : codes;
  }
  return width;
}

void extend_ranges(const Model& model, const Study& study) {
  for (auto [path, parameter] : model.parameters()) {
    const bool is_least = path.ends_with("warps/least");
    if (!is_least && !path.ends_with("warps/most")) continue;
    std::vector<double> ends = parameter.values();
    for (std::size_t k = 0; k < std::min(ends.size(), study.numbers.size()); ++k) {
      const ValueProfile& profile = study.numbers[k].profile;
      if (profile.count > 0) ends[k] = is_least ? std::min(ends[k], profile.least) : std::max(ends[k], profile.most);
    }
    parameter.assign(ends);
  }
}

}  // namespace mixden::detail
