#include "distributions/queries/from_draws.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "distributions/combinators/joint.hpp"
#include "distributions/combinators/mixture.hpp"
#include "distributions/families/sampled.hpp"
#include "distributions/queries/row_program.hpp"
#include "distributions/registry.hpp"
#include "distributions/structure.hpp"
#include "graph/node.hpp"
#include "mixden/combinators.hpp"
#include "runtime/jobs.hpp"

namespace mixden::detail {
namespace {

/// A distribution with the same supports and families, whose marginals have closed forms.
Distribution uncoupled(const Distribution& distribution) {
  if (distribution.kind() == "coupling") return uncoupled(distribution.parts()[0]);
  if (distribution.kind() == "bounded") {
    const Tensor centre = 0.0 * distribution.parts()[0].parameter("loc");
    return Independent(TruncatedNormal(centre, 1.0, distribution.parameter("low"), distribution.parameter("high")));
  }
  const auto* joint = dynamic_cast<const JointImpl*>(&distribution.impl());
  Spec spec = (joint && joint->is_dependent() ? joint->at_a_draw() : distribution).impl().spec();
  for (Distribution& part : spec.parts) part = uncoupled(part);
  return make_distribution(std::move(spec));
}

/// The law of each coordinate, given one draw of the coordinates that it depends on. That law suggests the marginal's
/// measure and support.
class Outline {
 public:
  explicit Outline(const Distribution& deferred) {
    const Distribution free = uncoupled(deferred);
    std::vector<Tensor> parameters;
    for (int i = 0; i < free.impl().event_size(); ++i) {
      Distribution family = free.marginal(i);
      const PackedLaw packed = family.impl().law();
      parameters.push_back(packed.parameters);
      // The innermost family. The last part is taken, since a mixture's first part is its weights.
      while (!family.parts().empty()) family = Distribution(family.parts().back());
      const auto* classes = dynamic_cast<const CategoricalImpl*>(&family.impl());
      const bool has_classes = classes && packed.law->name().find("transformed") == std::string::npos;
      coordinates.push_back({packed.law, has_classes ? classes->classes() : 0, family.kind() == "von_mises"});
    }
    parameters_.emplace(parameters);
  }

  std::vector<std::vector<double>> parameters(std::size_t row) const { return (*parameters_)(row, 1, 0); }

  struct Coordinate {
    LawPointer law;
    /// 0 unless it is categorical.
    int classes;
    bool is_angle;
  };
  std::vector<Coordinate> coordinates;

 private:
  std::optional<RowProgram> parameters_;
};

/// Draws for one row at a time.
class Drawer {
 public:
  explicit Drawer(const DrawPlan& plan) : count_(plan.count) {
    for (const Tensor& sample : plan.samples) programs_.emplace_back(std::vector{sample});
  }

  std::vector<double> operator()(std::size_t row) const {
    std::vector<double> draws;
    for (std::uint64_t key = 0; const RowProgram& program : programs_) {
      const std::vector<double> own = program(row, count_, key++)[0];
      draws.insert(draws.end(), own.begin(), own.end());
    }
    if (!std::ranges::all_of(draws, [](double x) { return std::isfinite(x); }))
      fail<NumericError>("a draw is not finite at row {}", row);
    return draws;
  }

 private:
  std::size_t count_;
  std::deque<RowProgram> programs_;
};

/// The marginal of one coordinate, estimated from its draws in each row. The outline suggests whether it has classes,
/// whole numbers or any values. It saw only one draw of the earlier coordinates, so the draws have the last word.
class Column {
 public:
  Column(const Outline::Coordinate& coordinate, const double* first_row, std::size_t rows)
      : coordinate_(coordinate),
        // Masses that may lie off the whole numbers become jumps of the cdf.
        measure_(coordinate.law->measure() == Measure::masses && !coordinate.law->is_whole(first_row)
                     ? Measure::mixed
                     : coordinate.law->measure()),
        values_(rows * sampled_points),
        cdf_(rows * sampled_points),
        moments_(rows * 4),
        shares_(rows * coordinate.classes),
        misfits_(rows) {}

  void set(std::size_t row, std::vector<double>& draws, const double* parameters) {
    misfits_[row] = !std::ranges::all_of(draws, [&](double draw) { return can_hold(draw); });
    if (misfits_[row]) return;
    PowerSums sums;
    for (const double draw : draws) sums.add(draw);
    std::ranges::copy(sums.estimates(), &moments_[row * 4]);
    std::ranges::sort(draws);
    trace_cdf(draws, measure_, coordinate_.law->support(parameters), &values_[row * sampled_points],
              &cdf_[row * sampled_points]);
    // All classes share one more draw, so that none is impossible.
    for (int k = 0; k < coordinate_.classes; ++k) {
      const auto count = static_cast<double>(std::ranges::equal_range(draws, static_cast<double>(k)).size());
      shares_[row * coordinate_.classes + k] =
          (count + 1.0 / coordinate_.classes) / static_cast<double>(draws.size() + 1);
    }
  }

  /// If some row's draws did not fit, goes from classes to numbers, or from whole numbers to any, and returns true.
  /// Every row must then be set again.
  bool generalise() {
    if (std::ranges::count(misfits_, 1) == 0) return false;
    if (std::exchange(coordinate_.classes, 0) == 0) measure_ = Measure::mixed;
    return true;
  }

  Tensor moments(bool per_row) const { return tensor(moments_, 4, per_row); }

  Distribution marginal(bool per_row) const {
    if (coordinate_.is_angle) return {};
    if (coordinate_.classes > 0) return Categorical::from_probs(tensor(shares_, coordinate_.classes, per_row));
    return sampled(tensor(values_, sampled_points, per_row), tensor(cdf_, sampled_points, per_row), moments(per_row),
                   measure_);
  }

 private:
  bool can_hold(double draw) const {
    if (coordinate_.classes > 0) return domains::count.contains(draw) && draw < coordinate_.classes;
    return measure_ != Measure::masses || draw == std::floor(draw);
  }

  static Tensor tensor(const std::vector<double>& values, int width, bool per_row) {
    return per_row ? Tensor::per_row(Rows(values, width)) : Tensor::shared({width}, values);
  }

  Outline::Coordinate coordinate_;
  Measure measure_;
  std::vector<double> values_;
  std::vector<double> cdf_;
  std::vector<double> moments_;
  std::vector<double> shares_;
  /// 1 for each row with a draw that `can_hold` refused. Threads set rows at once, which rules out `vector<bool>`.
  std::vector<char> misfits_;
};

SampleMoments moments_from(const Tensor& packed) {
  return {{select(packed, 0), select(packed, 2)}, {select(packed, 1), select(packed, 3)}};
}

DrawSummary summarise(const Distribution& distribution) {
  const Distribution deferred = snapshot(distribution, "an answer from draws");
  const Outline outline(deferred);
  const Drawer drawer(draw_plan(deferred));
  const std::size_t rows = distribution.rows();
  const std::size_t size = outline.coordinates.size();
  std::vector<std::vector<double>> first_row(size);
  if (rows > 0) first_row = outline.parameters(0);
  std::vector<Column> columns;
  columns.reserve(size);
  for (std::size_t i = 0; i < size; ++i) {
    first_row[i].resize(outline.coordinates[i].law->arity());
    columns.emplace_back(outline.coordinates[i], first_row[i].data(), rows);
  }
  const auto summarise_row = [&](std::size_t row) {
    const std::vector<double> draws = drawer(row);
    const std::vector<std::vector<double>> parameters = outline.parameters(row);
    std::vector<double> own(draws.size() / size);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t k = 0; k < own.size(); ++k) own[k] = draws[k * size + i];
      columns[i].set(row, own, parameters[i].data());
    }
  };
  for (bool again = true; again;) {
    run_jobs(rows, 0, summarise_row);
    again = false;
    for (Column& column : columns) again |= column.generalise();
  }
  DrawSummary summary;
  std::vector<Tensor> moments;
  const bool per_row = has_rows(distribution);
  for (const Column& column : columns) {
    summary.marginals.push_back(column.marginal(per_row));
    moments.push_back(column.moments(per_row));
  }
  summary.moments = moments_from(reshape(stack(moments, 0), join(distribution.event_shape(), {4})));
  return summary;
}

std::shared_ptr<const DrawSummary> summary_of(const Distribution& distribution) {
  KeptSummary& kept = distribution.impl().kept_summary();
  if (const std::lock_guard lock(kept.mutex); kept.summary) return kept.summary;
  auto summary = std::make_shared<const DrawSummary>(summarise(distribution));
  // Trainable parameters may change before the next query, so only a summary of constants is kept.
  if (std::ranges::all_of(free_tensors(distribution), is_checkable)) {
    const std::lock_guard lock(kept.mutex);
    kept.summary = summary;
  }
  return summary;
}

}  // namespace

DrawPlan draw_plan(const Distribution& traced) {
  std::vector<Distribution> members{traced};
  if (const auto* mixture = dynamic_cast<const MixtureImpl*>(&traced.impl())) {
    const Tensor& logits = mixture->weights().logits();
    if (is_literal(logits) && logits.size() <= 64 && max(logits).item() == -max(-logits).item())
      members = mixture->components();
  }
  DrawPlan plan{{}, (summary_draws - 1) / members.size() + 1};
  for (const Distribution& member : members) plan.samples.push_back(member.sample());
  return plan;
}

bool is_dear_to_draw(const Distribution& distribution) {
  const std::string& kind = distribution.kind();
  return kind == "autoregressive" || kind == "coupling" || kind == "bounded" ||
         std::ranges::any_of(distribution.parts(), is_dear_to_draw);
}

bool needs_draws(const Distribution& distribution, int coordinate) {
  if (distribution.event_shape().empty()) return false;
  if (distribution.kind() == "coupling") return true;
  if (distribution.kind() == "bounded") return coordinate > 0;
  if (const auto* joint = dynamic_cast<const JointImpl*>(&distribution.impl())) {
    if (joint->is_dependent(coordinate)) return true;
    for (const Distribution& block : joint->blocks()) {
      if (coordinate < block.impl().event_size()) return needs_draws(block, coordinate);
      coordinate -= block.impl().event_size();
    }
  }
  return std::ranges::any_of(distribution.parts(), [&](const Distribution& part) {
    return needs_draws(part, coordinate % part.impl().event_size());
  });
}

bool uses_draws(const Distribution& distribution) {
  return is_answered_from_draws(distribution) && distribution.batch_shape().empty() && !is_traced(distribution);
}

Distribution drawn_marginal(const Distribution& distribution, int coordinate) {
  Distribution marginal = summary_of(distribution)->marginals.at(coordinate);
  if (!marginal.defined())
    fail<ArgumentError>("coordinate {} is an angle, whose marginal is not estimated from draws", coordinate);
  return marginal;
}

Distribution drawn_marginals(const Distribution& distribution) {
  if (distribution.event_shape().size() != 1)
    fail<ArgumentError>("this query needs draws, and so a flat vector; make one with Blockwise");
  std::vector<Distribution> marginals = summary_of(distribution)->marginals;
  for (int i = 0; i < std::ssize(marginals); ++i) {
    if (!marginals[i].defined()) marginals[i] = drawn_marginal(distribution, i);
  }
  return Blockwise::batched(marginals);
}

Distribution marginal_as_scored(const Distribution& distribution, int coordinate) {
  return uses_draws(distribution) ? drawn_marginal(distribution, coordinate) : distribution.marginal(coordinate);
}

std::vector<std::vector<Interval>> supports_of(const Distribution& distribution) {
  const Outline outline(snapshot(distribution, "an answer from draws"));
  std::vector<std::vector<Interval>> supports(distribution.rows());
  run_jobs(supports.size(), 0, [&](std::size_t row) {
    for (std::size_t i = 0; const std::vector<double>& parameters : outline.parameters(row))
      supports[row].push_back(outline.coordinates[i++].law->support(parameters.data()));
  });
  return supports;
}

std::optional<SampleMoments> drawn_moments(const Distribution& distribution) {
  if (distribution.kind() == "sampled") return moments_from(distribution.parameter("moments"));
  if (!is_dear_to_draw(distribution) || !uses_draws(distribution)) return std::nullopt;
  return summary_of(distribution)->moments;
}

}  // namespace mixden::detail

bool mixden::is_answered_from_draws(const Distribution& distribution) {
  // Exact moments rule out dependent coordinates, which spares the usual kinds the loop below.
  if (distribution.impl().has_exact_moments()) return false;
  return std::ranges::any_of(detail::iota(distribution.impl().event_size()),
                             [&](int i) { return detail::needs_draws(distribution, i); });
}
