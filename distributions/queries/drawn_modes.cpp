#include "distributions/queries/drawn_modes.hpp"

#include <algorithm>
#include <numeric>

#include "distributions/queries/from_draws.hpp"
#include "distributions/queries/row_program.hpp"
#include "graph/gradient.hpp"
#include "graph/simplify.hpp"

namespace mixden::detail {
namespace {

using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

/// An ascent by BFGS within a box. It offers a `trial` point, and `tell` gives it the log-density and gradient there,
/// so that one run of the program can serve many climbers.
class Climber {
 public:
  /// `units` has the spread of each coordinate.
  Climber(Vector start, const Vector& units, const std::vector<Interval>& box)
      : units_(&units), box_(&box), top_{start, -INFINITY}, trial_(std::move(start)) {
    forget();
  }

  const Mode& top() const { return top_; }
  const Vector& trial() const { return trial_; }
  bool is_done() const { return is_done_; }

  void tell(double height, Vector slope) {
    const bool is_first = slope_.empty();
    if (height > top_.log_prob && std::isfinite(dot(slope, slope))) {
      // A coordinate that is pressed against a bound takes no part.
      for (std::size_t i = 0; i < size(); ++i) {
        if (slope[i] > 0 ? trial_[i] >= (*box_)[i].high : trial_[i] <= (*box_)[i].low) slope[i] = 0;
      }
      if (!is_first) learn(slope);
      top_ = {trial_, height};
      slope_ = std::move(slope);
      stride_ = std::min(1.0, 4 * stride_);
    } else if (is_first) {
      is_done_ = true;
      return;
    } else {
      stride_ /= 4;
    }
    if (aim()) return;
    // The estimate of the curvature may mislead at a kink or a bound, so the climb ends only after a plain step fails.
    is_done_ = !(top_.log_prob > height_when_stuck_ + 1e-6);
    height_when_stuck_ = top_.log_prob;
    forget();
    is_done_ = is_done_ || !aim();
  }

 private:
  std::size_t size() const { return units_->size(); }

  void forget() {
    stride_ = 1;
    inverse_.assign(size(), Vector(size()));
    for (std::size_t i = 0; i < size(); ++i) inverse_[i][i] = 0.01 * (*units_)[i] * (*units_)[i];
  }

  void learn(const Vector& slope) {
    Vector step(size());
    Vector change(size());
    for (std::size_t i = 0; i < size(); ++i) {
      step[i] = trial_[i] - top_.value[i];
      change[i] = slope[i] == 0 ? 0 : slope_[i] - slope[i];
    }
    const double curvature = dot(step, change);
    Vector image(size());
    for (std::size_t i = 0; i < size(); ++i) image[i] = dot(inverse_[i], change);
    const double gain = 1 + dot(change, image) / curvature;
    for (std::size_t i = 0; i < size(); ++i) {
      for (std::size_t j = 0; j < size(); ++j) {
        // Where the hill is not concave, longer steps get it across.
        inverse_[i][j] += curvature > 0
                              ? (gain * step[i] * step[j] - step[i] * image[j] - image[i] * step[j]) / curvature
                              : inverse_[i][j];
      }
    }
  }

  /// Sets the next trial, of at most one unit from here. False if that would hardly be a move.
  bool aim() {
    Vector direction(size());
    double length = 1;
    for (std::size_t i = 0; i < size(); ++i) {
      direction[i] = slope_[i] == 0 ? 0 : dot(inverse_[i], slope_);
      length = std::max(length, std::abs(direction[i]) / (*units_)[i]);
    }
    bool moves = false;
    for (std::size_t i = 0; i < size(); ++i) {
      trial_[i] = std::clamp(top_.value[i] + stride_ * direction[i] / length, (*box_)[i].low, (*box_)[i].high);
      moves = moves || std::abs(trial_[i] - top_.value[i]) > 1e-6 * (*units_)[i];
    }
    return moves;
  }

  const Vector* units_;
  const std::vector<Interval>* box_;
  Mode top_;
  Vector slope_;
  Vector trial_;
  /// An estimate of the inverse of the curvature.
  std::vector<Vector> inverse_;
  double stride_ = 1;
  double height_when_stuck_ = -INFINITY;
  bool is_done_ = false;
};

std::vector<Tensor> draw_and_height(const Distribution& distribution) {
  const Tensor draw = distribution.sample();
  return {draw, distribution.impl().log_prob(draw)};
}

std::vector<Tensor> height_and_slope(const Distribution& distribution, const Tensor& point) {
  const Tensor height = simplify({distribution.impl().log_prob(point)}, {})[0];
  const Tensor slope = gradients(sum_rows(height), {point})[0];
  return {height, slope.defined() ? slope : 0.0 * point};
}

class Search {
 public:
  Search(const Distribution& distribution, const Distribution& deferred, const Tensor& point, int count)
      : size_(distribution.impl().event_size()),
        climbers_(std::clamp<std::size_t>(std::size_t{4} * count, 16, 64)),
        supports_(supports_of(distribution)),
        draws_(draw_and_height(deferred)),
        slopes_(height_and_slope(deferred, point), point) {}

  std::vector<Mode> operator()(std::size_t row) const {
    constexpr std::size_t draws = 256;
    const std::vector<Vector> drawn = draws_(row, draws, 0);
    Vector units(size_);
    std::vector<Interval> box = supports_[row];
    for (std::size_t i = 0; i < size_; ++i) {
      PowerSums sums;
      for (std::size_t k = 0; k < draws; ++k) {
        const double draw = drawn[0][k * size_ + i];
        sums.add(draw);
        // An end that a draw passes moves with the earlier coordinates, and so bounds nothing.
        if (draw < box[i].low) box[i].low = -INFINITY;
        if (draw > box[i].high) box[i].high = INFINITY;
      }
      units[i] = std::sqrt(sums.estimates()[1]);
    }
    // Four climbers start from the highest draws, and the rest from arbitrary ones, so that lower peaks are found too.
    std::vector<int> order = iota(draws);
    const auto depth = [&](int k) { return std::isnan(drawn[1][k]) ? INFINITY : -drawn[1][k]; };
    std::ranges::partial_sort(order, order.begin() + 4, {}, depth);
    std::sort(order.begin() + 4, order.end());
    std::vector<Climber> climbers;
    climbers.reserve(climbers_);
    for (const int k : std::span(order).first(climbers_)) climbers.emplace_back(entry(drawn[0], k), units, box);
    climb(row, climbers);
    return distinct(row, climbers);
  }

 private:
  Vector entry(const Vector& all, std::size_t k) const { return {&all[k * size_], all.data() + (k + 1) * size_}; }

  void climb(std::size_t row, std::vector<Climber>& climbers) const {
    constexpr int most_steps = 200;
    for (int step = 0; step < most_steps; ++step) {
      Vector points;
      for (const Climber& climber : climbers) {
        if (!climber.is_done()) points.insert(points.end(), climber.trial().begin(), climber.trial().end());
      }
      if (points.empty()) return;
      const std::vector<Vector> found = slopes_(row, points.size() / size_, 0, points);
      for (std::size_t k = 0; Climber & climber : climbers) {
        if (climber.is_done()) continue;
        climber.tell(found[0][k], entry(found[1], k));
        ++k;
      }
    }
  }

  /// Two tops are one mode unless the density dips on the line between them.
  std::vector<Mode> distinct(std::size_t row, const std::vector<Climber>& climbers) const {
    std::vector<Mode> tops;
    for (const Climber& climber : climbers) {
      if (climber.top().log_prob > -INFINITY) tops.push_back(climber.top());
    }
    rank(tops);
    std::vector<Mode> modes;
    for (const Mode& top : tops) {
      const auto is_joined_to = [&](const Mode& higher) {
        Vector points;
        for (const double share : {0.03, 0.1, 0.25, 0.5, 0.75}) {
          for (std::size_t i = 0; i < size_; ++i) points.push_back(std::lerp(top.value[i], higher.value[i], share));
        }
        return std::ranges::min(slopes_(row, points.size() / size_, 0, points)[0]) > top.log_prob - 1e-4;
      };
      if (std::ranges::none_of(modes, is_joined_to)) modes.push_back(top);
    }
    return modes;
  }

  std::size_t size_;
  std::size_t climbers_;
  std::vector<std::vector<Interval>> supports_;
  RowProgram draws_;
  RowProgram slopes_;
};

}  // namespace

std::function<std::vector<Mode>(std::size_t)> drawn_modes(const Distribution& distribution, int count) {
  for (int i = 0; i < distribution.impl().event_size(); ++i) {
    if (distribution.impl().measure(i) != Measure::density)
      fail<ArgumentError>("modes are not available for a dependent joint whose coordinate {} has point masses", i);
  }
  const auto search = std::make_shared<const Search>(distribution, snapshot(distribution, "modes"),
                                                     Input(distribution.event_shape(), float64), count);
  return [search](std::size_t row) { return (*search)(row); };
}

}  // namespace mixden::detail
